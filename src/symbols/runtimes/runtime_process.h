/*
 * The runtimes of one process, and the names of the code that they have generated: from a runtime itself, from a
 * jitdump, or from a perf map. It belongs to the thread that has the process's maps, and must not move.
 */
#pragma once

#include "src/symbols/maps.h"
#include "src/symbols/runtimes/jitdump.h"
#include "src/symbols/runtimes/perf_map.h"
#include "src/symbols/runtimes/runtime.h"

struct runtime_process {
	struct maps *maps;
	struct perf_map perf_map;
	struct jitdump jitdump;
	size_t mappings_seen; /* How many of the maps' mappings have been searched for runtimes. */
	bool is_present[RUNTIME_COUNT];
	void *states[RUNTIME_COUNT];
};

/* Call once the maps are open. `seen_at` is as in perf_map_locate(). */
void runtime_process_open(struct runtime_process *process, struct maps *maps, double seen_at);
void runtime_process_close(struct runtime_process *process);

/* What the runtime's open_process() has made; NULL if the process has not mapped that runtime. */
void *runtime_process_state(struct runtime_process *process, const struct runtime *runtime);

/*
 * Whether a value in a call chain is no address, but a runtime's token for a frame. An interpreter runs all functions
 * at the same addresses, so those would not tell which one a frame is of.
 */
#define RUNTIME_TOKEN (UINT64_C(1) << 62)
static inline bool runtime_process_is_token(uint64_t address)
{
	return address >> 62 == 1;
}

/* Calls the step() of the process's runtimes. Accepts NULL. */
enum runtime_step runtime_process_step(struct runtime_process *process, uint64_t address, bool is_innermost,
                                       struct unwind_frame *frame, uint64_t *shown);

/* Calls the find_frames() of the process's runtimes. */
size_t runtime_process_find_frames(struct runtime_process *process, uint64_t address,
                                   struct runtime_frame frames[MAX_INLINE_DEPTH]);

/* What reads the frames of all processes of a profile in the background. Set `watch`, and zero the rest. */
struct runtime_watchers {
	struct runtime_watch watch;
	void *shared[RUNTIME_COUNT];
	bool has_ended;
};

/* Whether the process has a runtime with add_frames(). Unless `watchers` is NULL, they begin to read its frames. */
bool runtime_process_has_own_frames(struct runtime_process *process, struct runtime_watchers *watchers);
void runtime_process_end_watch(struct runtime_watchers *watchers);
/* These call the operations of that runtime. */
enum runtime_outcome runtime_process_add_frames(struct runtime_process *process, const struct runtime_stack *stack);
bool runtime_process_describe_frames(struct runtime_process *process, const struct runtime_memory *memory,
                                     struct runtime_frame_list *list);
pid_t runtime_process_find_lock_holder(struct runtime_process *process, const struct runtime_memory *memory);

/* Looks for what has been added to the perf map and the jitdump. Returns whether the perf map has new names. */
bool runtime_process_update(struct runtime_process *process);
/*
 * Looks an address up in the perf map, and in the jitdump as far as that has been advanced. The frame points into
 * `name`. False if neither has a name for it.
 */
bool runtime_process_find_listed(const struct runtime_process *process, uint64_t address, struct runtime_name *name,
                                 struct runtime_frame *frame);
/* Says why the process's generated code lacks names or, if it has those, lines; and the remedy. */
void runtime_process_explain(struct runtime_process *process, bool has_names, struct error *why);
