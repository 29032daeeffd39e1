/* The kernel's functions, and those of its modules. Zeroed means not read yet. */
#pragma once

#include "src/symbols/elf/symtab.h"

struct kallsyms {
	char *text; /* Holds the names. */
	struct symtab functions; /* Empty if their addresses are hidden from us. */
	uint64_t scheduler_start, scheduler_end; /* The functions through which every wait goes. */
};

enum kernel_role {
	ROLE_OTHER,
	ROLE_IDLE, /* The idle task's loop. */
	ROLE_INTERRUPT, /* A way into the handlers of interrupts, hard or soft. */
};

/* Once. */
void kallsyms_load(struct kallsyms *kallsyms);
void kallsyms_free(struct kallsyms *kallsyms);
enum kernel_role kallsyms_role(const struct kallsyms *kallsyms, uint64_t address);
/* As in [ext4]; NULL for a function of the kernel itself. */
const char *kallsyms_module_of(const struct elf_symbol *function);
