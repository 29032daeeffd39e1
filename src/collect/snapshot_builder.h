/* One run's measuring: the followed tasks, how new ones are found, and the making of snapshots. */
#pragma once

#include "src/collect/cpus/cpu_engine.h"
#include "src/collect/live.h"
#include "src/collect/sessions/machine_totals.h"
#include "src/collect/sessions/tree_totals.h"
#include "src/collect/tasks/discovery.h"

struct snapshot_builder {
	struct process_table roster;
	struct discovery *finder; /* NULL for a target of CPUs, whose roster stays empty. */
	struct tree_totals *family; /* For a named target. */
	struct machine_totals *remainder; /* For the whole machine, or a cgroup. */
	struct cpu_engine *cpus; /* For a target of CPUs. */
	uint64_t totals_begin_ns, counted_since_ns[EVENT_LIMIT];
	uint64_t own_cpu_ns;
	size_t idle_turn; /* For run_queue_find_woken(). */
	bool told_of_descriptors, told_of_budget, told_of_locked_memory, told_of_denial, told_of_split;
	bool checked_kernel;
	unsigned told_of_event; /* The newest whose refusal was told. */
};

/*
 * Attaches to the target, which begins the first interval. Close the survey even if this fails. Reset the watch's
 * `awaiting_exec` before a command is released.
 */
bool snapshot_builder_open(struct snapshot_builder *survey, const struct live_setup *setup, int epoll_fd,
                           struct error *err);
void snapshot_builder_close(struct snapshot_builder *survey);

/* Drops all that was measured so far. */
void snapshot_builder_restart(struct snapshot_builder *survey);
/* Ends the interval at `now_ns`. `reaped` is the final accounting of a command that has exited, or NULL. */
struct snapshot *snapshot_builder_snapshot(struct snapshot_builder *survey, uint64_t now_ns,
                                           const struct task_acct *reaped);

/* Takes all that costs the target off it before pfmtop stops, or puts it back afterwards. */
void snapshot_builder_suspend(struct snapshot_builder *survey, bool is_suspended);

/* Both right after a snapshot. A switch that fails changes nothing. */
void snapshot_builder_zero(struct snapshot_builder *survey);
bool snapshot_builder_switch(struct snapshot_builder *survey, struct event_list *events, struct error *err);

/* A shortage that the user has not been told of yet, for the caller to free; or NULL. */
char *snapshot_builder_next_notice(struct snapshot_builder *survey);
/* What the run has cost the target so far, for the caller to free; NULL if that is too little to matter. */
char *snapshot_builder_describe_cost(const struct snapshot_builder *survey);
/* Whether the tasks that were named by id have all ended, with no name to match later ones. */
bool snapshot_builder_is_over(const struct snapshot_builder *survey);
