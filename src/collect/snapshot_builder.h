/*
 * Joins the parts of a live run: the engine that counts, the process table, and any profile, probes or waits. At the
 * end of each interval it has them fill in a snapshot.
 */
#pragma once

#include "src/collect/live_source.h"
#include "src/collect/probing.h"
#include "src/collect/profiling.h"
#include "src/collect/tasks/quota_watch.h"
#include "src/collect/waiting.h"
#include "src/os/machine_stat.h"
#include "src/perf/tracepoint_hold.h"

struct snapshot_builder {
	struct context context;
	struct process_table table;
	struct engine *engine;
	struct profiling profiling;
	struct probing probing;
	struct waiting waiting;
	struct tracepoint_hold tracepoints;
	struct machine_reader machine;
	struct quota_watch quotas;
	bool reads_machine;
	uint64_t totals_begin_ns, counted_since_ns[EVENT_LIMIT]; /* As in a snapshot. */
	uint64_t own_cpu_ns; /* pfmtop's CPU clock at the end of the last interval. */
};

/*
 * Attaches to the target, which begins the first interval. Close the builder even if this fails. Reset the context's
 * `awaiting_exec` before a started command is released.
 */
bool snapshot_builder_open(struct snapshot_builder *builder, const struct live_setup *setup, int epoll_fd,
                           struct error *err);
void snapshot_builder_close(struct snapshot_builder *builder);

/* Drops all that was measured so far. */
void snapshot_builder_restart(struct snapshot_builder *builder);
/* Ends the interval at `now_ns`. `reaped` is the final accounting of a started command that has exited, or NULL. */
struct snapshot *snapshot_builder_end_interval(struct snapshot_builder *builder, uint64_t now_ns,
                                               const struct task_acct *reaped);
/* Does what is due between the ends of intervals. Returns when to call it again, or NEVER. */
uint64_t snapshot_builder_run_timers(struct snapshot_builder *builder);
/* Takes all overhead off the target before pfmtop is stopped as a job, or resumes measuring afterwards. */
void snapshot_builder_suspend(struct snapshot_builder *builder, bool is_suspended);

/* Call these two right after the end of an interval. A switch that fails changes nothing. */
void snapshot_builder_zero_totals(struct snapshot_builder *builder);
bool snapshot_builder_switch_events(struct snapshot_builder *builder, struct event_list *events, struct error *err);

/* Whether the tasks that were named by id have all ended, and the target has no name that later ones could match. */
bool snapshot_builder_target_has_ended(const struct snapshot_builder *builder);
