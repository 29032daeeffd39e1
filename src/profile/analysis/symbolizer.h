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

/* Set the three pointers; the rest starts as zeros. */
struct symbolizer {
	struct call_tree *tree;
	struct dso_cache *dso_cache;
	struct kallsyms *kallsyms;
	struct key_map by_address, by_symbol;
};

void symbolizer_free(struct symbolizer *symbolizer);

uint32_t symbolizer_user_frame(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address);
uint32_t symbolizer_kernel_frame(struct symbolizer *symbolizer, uint64_t address);
/* A frame that is only a name, such as a system call's, in a pseudo-module called `label`. */
uint32_t symbolizer_named_frame(struct symbolizer *symbolizer, const char *name, const char *label);
/* The frame that stands for unknown callers; `name` gives the reason. This one and the next two always have room. */
uint32_t symbolizer_gap(struct symbolizer *symbolizer, const char *name);
/* The frame for code of which nothing is known. */
uint32_t symbolizer_unknown_frame(struct symbolizer *symbolizer);
/* The frame for code inside a virtual machine. */
uint32_t symbolizer_guest_frame(struct symbolizer *symbolizer);

/* Whether a frame is where a goroutine's stack, or the Go scheduler's, begins. Go's unwind rules do not mark that. */
bool symbolizer_is_go_stack_base(const struct symbolizer *symbolizer, uint32_t frame);

/* Names the frames of JIT code that the runtime has added to its perf map since they were sampled. */
void symbolizer_name_jit_frames(struct symbolizer *symbolizer, struct process_entry *process);
