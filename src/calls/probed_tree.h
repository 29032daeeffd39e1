/*
 * The threads and forked processes that have inherited one process's probes, and so have had them from their first
 * instruction. They are known from the probes' own records, so even the shortest is measured.
 */
#pragma once

#include "src/calls/probe_windows.h"
#include "src/perf/probes/inherited_probes.h"

enum {
	REMEMBERED_EXITS = 1024
};

struct probed_tree {
	struct probed_process host; /* Has all the threads, whichever process each is of. Their tasks are its own. */
	struct probe_windows *windows;
	const struct id_map *known_strands; /* The threads that the prober has been told of, by id. */
	struct inherited_probes *probes;
	uint64_t image; /* As probe_group_exec_id() gives it for the program. */
	struct id_map strands_by_id;
	pid_t exited[REMEMBERED_EXITS]; /* A thread may be found by other means just before its exit. */
	size_t exit_count;
	struct id_map stranger_by_id; /* The processes that have gone on to other programs, and their children. */
	struct vector strangers;
	struct id_list new_programs; /* The processes that have called exec, for the prober to take. */
};

/* For a process with one thread that is not running. NULL if the kernel cannot do it for this trigger. */
struct probed_tree *probed_tree_open(struct probe_windows *windows, const struct probed_process *founder,
                                     const struct id_map *known_strands);
/* The known threads take over their own totals. The calls under way count as abandoned, or else stay open. */
void probed_tree_close(struct probed_tree *lineage, bool abandons);

void probed_tree_drain(struct probed_tree *lineage);
/* Whether a process has these probes. Drain it first. */
bool probed_tree_covers(const struct probed_tree *lineage, pid_t pid, pid_t tid);
/* Also true for one that has just exited. */
bool probed_tree_has_thread(const struct probed_tree *lineage, pid_t tid);
/* Whether its threads' copies of the events take too much of the kernel's memory. */
bool probed_tree_is_too_large(const struct probed_tree *lineage);
