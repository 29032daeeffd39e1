/*
 * Measures one run of a command as a whole, with as little disturbance as there can be: nothing watches it while it
 * runs. What the kernel accounts anyway comes from wait4(), and other events from counters that all its tasks inherit.
 */
#pragma once

#include "src/model/run_totals.h"
#include "src/os/launch.h"
#include "src/perf/counters.h"

struct counted_run {
	struct launch launch; /* Wait for the end with launch_has_exited(). */
	const struct event_list *events;
	struct counters counters;
	uint64_t switches; /* Set by counted_run_finish(). */
};

/* Whether wait4() gives the event, so that it needs no counter. */
bool counted_run_is_accounted(const struct event *event);

/*
 * Starts the command, with the descriptors of launch_fork_timed(). It opens a counter for each event that has
 * `via_perf`. After a success, call counted_run_close().
 */
bool counted_run_start(struct counted_run *run, const struct launch_setup *setup, const int standard_fds[3],
                       const struct event_list *events, struct error *err);
/* Reads the totals of a command that was seen to have exited at `end_ns`. False if its exec has failed. */
bool counted_run_finish(struct counted_run *run, uint64_t end_ns, struct run_totals *totals, struct error *err);
/* Leaves a command that is still running alone. */
void counted_run_close(struct counted_run *run);
