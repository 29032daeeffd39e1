/*
 * Turns code addresses into the profile's frames, with their function, source line and inlined callers. It handles
 * binaries, JIT code and the kernel, and looks each address up only once. The functions return a frame's index, or 0 if
 * the frame is new and the call tree has no room. It belongs to one thread.
 */
#pragma once

#include "src/profile/analysis/call_tree.h"
#include "src/profile/analysis/task_table.h"
#include "src/symbols/kallsyms.h"

#define CALLERS_NOT_FOUND_NAME "[callers not found]"
#define NOT_KEPT_NAME "[callers not kept]"
#define UNKNOWN_NAME "[unknown]"

/* Whose source files a runtime's frames name. They are read with that user's rights, and under that root directory. */
struct source_origin {
	uid_t uid;
	dev_t device; /* This and `inode` are those of the root directory, or 0 if that is pfmtop's own. */
	ino_t inode;
	int root_fd;
	double born_at; /* When the youngest such process started, in Unix seconds. */
};

/* Set the three pointers; the rest starts as zeros. */
struct symbolizer {
	struct call_tree *tree;
	struct dso_cache *dso_cache;
	struct kallsyms *kallsyms;
	struct key_map by_address, by_symbol;
	struct key_map runtime_symbols, runtime_frames, origins_by_symbol;
	ARRAY(struct source_origin) origins;
};

void symbolizer_free(struct symbolizer *symbolizer);

uint32_t symbolizer_user_frame(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address);
/* Looks up a frame of a binary again, after its dso has got more names or lines. Leaves any other frame alone. */
void symbolizer_name_again(struct symbolizer *symbolizer, uint32_t frame);
uint32_t symbolizer_kernel_frame(struct symbolizer *symbolizer, uint64_t address);
/* Interns a frame that a runtime has described. One without a function stands for all nameless code of its module. */
uint32_t symbolizer_runtime_frame(struct symbolizer *symbolizer, struct process_entry *process,
                                  const struct runtime_frame *frame, uint32_t inlined_into);
/* Sets why the module of such a frame lacks names or lines, and the remedy. */
void symbolizer_remark(struct symbolizer *symbolizer, uint32_t frame, const char *remark);
/* NULL unless the symbol is that of such a frame. */
const struct source_origin *symbolizer_origin(const struct symbolizer *symbolizer, uint32_t symbol);
/* A frame that is only a name, such as a system call's, in a pseudo-module called `label`. */
uint32_t symbolizer_named_frame(struct symbolizer *symbolizer, const char *name, const char *label);
/* The frame that stands for unknown callers; `name` gives the reason. This one and the next two always have room. */
uint32_t symbolizer_gap(struct symbolizer *symbolizer, const char *name);
/* The frame for code of which nothing is known. */
uint32_t symbolizer_unknown_frame(struct symbolizer *symbolizer);
/* The frame for code inside a virtual machine. */
uint32_t symbolizer_guest_frame(struct symbolizer *symbolizer);
