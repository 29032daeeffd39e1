/* The inside of a prober, which only the files of this folder include. */
#pragma once

#include "src/calls/function_status.h"
#include "src/calls/probed_tree.h"
#include "src/calls/prober.h"

#define NEVER UINT64_MAX

struct prober {
	struct call_request request;
	struct prober_setup setup;
	struct probe_context context;
	struct probe_overhead overhead;
	struct probe_opener opener;
	struct probe_windows windows;
	struct call_stats_builder stats;
	struct call_notices notices;
	struct function_status functions;

	struct id_map processes, threads; /* By pid and by tid. Owned. */
	struct vector trees; /* Owned. */
	bool has_begun;
	size_t initial_left; /* How many of the processes that existed at the start have not been searched yet. */
	uint64_t search_count;
	ino_t searched_program; /* The first executable, launchers aside, in which all functions were found; or 0. */
	uint64_t begin_ns;
	uint64_t next_round_ns; /* When next to review every process and post the single calls. */
	uint64_t next_check_ns; /* When the maps of some process are next due to be checked. */
	uint64_t next_review_ns; /* When the budget of some process is next due to be reviewed. */
	uint64_t last_poll_ns, next_poll_ns, polls_quickly_until_ns; /* For stack_poll. */
	struct error failure;
	/* A started command that has not yet run or forked any program but launchers; or 0. */
	pid_t unjudged_command;
	pid_t refused_command; /* That command, if `failure` was found in it while it was held; or 0. */
};
