/*
 * The functions of the kernel and of its modules, from /proc/kallsyms. The table is read when it is first needed, and
 * belongs to the analyser thread. Zeroed means not read yet.
 */
#pragma once

#include "src/symbols/elf/symtab.h"

struct kallsyms {
	char *text; /* The text of the file, which holds the names. */
	struct symtab functions; /* Empty if the kernel hides its addresses from us. */
	/* The addresses of the scheduler's functions, through which every wait goes. */
	uint64_t scheduler_start, scheduler_end;
};

enum kernel_role {
	ROLE_OTHER,
	ROLE_IDLE, /* The idle task's loop. */
	ROLE_INTERRUPT, /* An entry point of the handlers of hard or soft interrupts. */
};

/* Reads the table, unless that has been done. */
void kallsyms_load(struct kallsyms *kallsyms);
void kallsyms_free(struct kallsyms *kallsyms);
enum kernel_role kallsyms_role(const struct kallsyms *kallsyms, uint64_t address);
/* The kernel module of a function, such as "[ext4]"; NULL for a function of the kernel itself. */
const char *kallsyms_module_of(const struct elf_symbol *function);
