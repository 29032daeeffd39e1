/* From addresses of code to the profile's frames. All give 0 for a new frame once the tree has no room. */
#pragma once

#include "src/analysis/tasks.h"
#include "src/analysis/tree.h"
#include "src/symbols/kallsyms.h"

#define KERNEL_NAME "[kernel]"
#define UNKNOWN_NAME "[unknown]"

/* Set the pointers; the rest starts as zeros. */
struct namer {
	struct tree *tree;
	struct library *library;
	struct kallsyms *kallsyms;
	struct key_map by_address, by_symbol;
};

void namer_free(struct namer *namer);

uint32_t namer_user_frame(struct namer *namer, struct known_process *process, uint64_t address);
uint32_t namer_kernel_frame(struct namer *namer, uint64_t address);
/* Stands for callers that are not known, for the reason in its name. Always has room. */
uint32_t namer_gap(struct namer *namer, const char *name);
/* For code of which nothing is known. Likewise. */
uint32_t namer_unknown_frame(struct namer *namer);
/* For code inside a virtual machine. Likewise. */
uint32_t namer_guest_frame(struct namer *namer);

/* Names generated code whose runtime has listed it since it was sampled. */
void namer_catch_up(struct namer *namer, struct known_process *process);
