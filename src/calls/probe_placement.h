/* The part of a prober that keeps each process's probes where its code is. It is for prober.c alone. */
#pragma once

#include "src/calls/probed_tree.h"
#include "src/calls/prober.h"

#define NEVER UINT64_MAX

struct prober {
	struct call_request request;
	struct call_stats_builder book;
	struct probe_opener arming;
	struct call_notices herald;
	struct probe_windows windows;
	struct vector hosts, lineages;
	struct id_map hosts_by_id, strands_by_id;
	size_t initial_left;
	struct prober_setup setup;
	bool has_begun;
	ino_t searched_program; /* The first one, but for launchers, in which all the functions were found; or 0. */
	uint64_t questions, begin_ns, round_ns, check_ns, review_ns;
	struct error failure;
};

/* Asks where a process's probes go, unless it has the same code as at the last time. */
void probe_placement_check(struct prober *prober, struct probed_process *host);
/* For a process that has left its code for other code, or is about to. */
void probe_placement_doubt(struct prober *prober, struct probed_process *host);
/* Closes a process's probes and forgets where they were. */
void probe_placement_forget(struct prober *prober, struct probed_process *host);
/* Once all the processes that the prober began with are known, each function must be in one of them. */
void probe_placement_pass_initial(struct prober *prober, struct probed_process *host);

/* Gives a process probes of its own at its sites. The second is for after a gap, in which its code may have changed. */
bool probe_placement_open_window(struct prober *prober, struct probed_process *host, bool at_exec, struct error *why);
void probe_placement_reopen_window(struct prober *prober, struct probed_process *host);

/* `held_pid` is a process whose exec has not gone unnoticed; or 0. */
void probe_placement_drain_lineage(struct prober *prober, struct probed_tree *lineage, pid_t held_pid);
void probe_placement_drain_lineages(struct prober *prober, pid_t held_pid);
/* Its processes get probes of their own, after a short gap. */
void probe_placement_end_lineage(struct prober *prober, struct probed_tree *lineage);

/* Both say once that first calls may be missing. */
void probe_placement_tell_of_late_threads(struct prober *prober);
void probe_placement_tell_of_late_programs(struct prober *prober);
