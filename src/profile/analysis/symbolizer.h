/* From addresses of code to the profile's frames. All give 0 for a new frame once the tree has no room. */
#pragma once

#include "src/profile/analysis/call_tree.h"
#include "src/profile/analysis/task_table.h"
#include "src/symbols/kallsyms.h"

#define KERNEL_NAME "[kernel]"
#define UNKNOWN_NAME "[unknown]"

/* Set the pointers; the rest starts as zeros. */
struct symbolizer {
	struct call_tree *tree;
	struct dso_cache *dso_cache;
	struct kallsyms *kallsyms;
	struct key_map by_address, by_symbol;
};

void symbolizer_free(struct symbolizer *symbolizer);

uint32_t symbolizer_user_frame(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address);
uint32_t symbolizer_kernel_frame(struct symbolizer *symbolizer, uint64_t address);
/* Stands for callers that are not known, for the reason in its name. Always has room. */
uint32_t symbolizer_gap(struct symbolizer *symbolizer, const char *name);
/* For code of which nothing is known. Likewise. */
uint32_t symbolizer_unknown_frame(struct symbolizer *symbolizer);
/* For code inside a virtual machine. Likewise. */
uint32_t symbolizer_guest_frame(struct symbolizer *symbolizer);

/* Names generated code whose runtime has listed it since it was sampled. */
void symbolizer_name_jit_frames(struct symbolizer *symbolizer, struct process_entry *process);
