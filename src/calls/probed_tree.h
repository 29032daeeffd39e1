/*
 * The threads and forked processes that have inherited one process's breakpoints, and so have had probes from their
 * first instruction. They are known from the probes' own records, so even the shortest is measured. The prober owns it.
 */
#pragma once

#include "src/calls/probe_windows.h"
#include "src/perf/probes/inherited_probes.h"

enum {
	REMEMBERED_EXITS = 1024
};

struct probed_tree {
	struct probed_process process; /* Has all the tree's threads, whichever process each belongs to. */
	struct probe_windows *windows;
	const struct id_map *known_threads; /* The prober's own `struct probed_thread`s, by tid. */
	struct inherited_probes *probes;
	uint64_t exec_id; /* probe_group_exec_id() of the program. */
	struct copy_queue copies;
	struct id_map threads; /* The threads of `process`, by tid. */
	pid_t exited[REMEMBERED_EXITS]; /* The latest threads to exit, which discovery may still report as new. */
	size_t exit_count;
	struct id_map departed; /* The processes that have lost the probes by calling exec, and their children. */
	struct id_list new_execs; /* The processes that have called exec since the prober last emptied this list. */
};

/* Opens inherited probes on `root`, which must have one thread, stopped. NULL if the kernel cannot pass them on. */
struct probed_tree *probed_tree_open(struct probe_windows *windows, const struct probed_process *root,
                                     const struct id_map *known_threads);
/*
 * Closes the probes, and hands each thread's statistics to the prober's own record of that thread. Open calls are
 * counted as abandoned if `abandons`, and otherwise stay open.
 */
void probed_tree_close(struct probed_tree *tree, bool abandons);

/* Takes the hits, forks, execs and exits that wait in the rings. */
void probed_tree_drain(struct probed_tree *tree);
/* Whether a process has the tree's probes. `tid` is any of its threads. Drain the tree first. */
bool probed_tree_covers(const struct probed_tree *tree, pid_t pid, pid_t tid);
/* Whether the thread is in the tree, or was until it exited a moment ago. */
bool probed_tree_has_thread(const struct probed_tree *tree, pid_t tid);
/* Whether the threads' copies of the perf events take too much of the kernel's memory. */
bool probed_tree_is_too_large(const struct probed_tree *tree);
