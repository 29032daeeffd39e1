#include "src/perf/counted_run.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/base/u64.h"
#include "src/os/task_acct.h"

/* The kernel counts a process's pages in batches, so two readings of one size can differ by up to this. */
static const uint64_t size_error_bytes = 512 << 10;

bool counted_run_is_accounted(const struct event *event)
{
	struct task_acct accounted = { 0 };

	task_acct_set_usage(&accounted, &(struct rusage){ 0 });
	return task_acct_has(&accounted, event->figure);
}

static bool open_counters(struct counted_run *run, struct error *err)
{
	if (!counters_in_a_session(run->events))
		return true;
	int refusal = counters_open_clock(&run->counters);

	if (!refusal && !counters_start(&run->counters, run->events))
		refusal = EMFILE;
	return !refusal || error_set(err, "cannot open the counters of %s (%s); %s", run->launch.name,
	                             strerror(refusal), refusal == EMFILE ? "raise ulimit -n" : "run pfmtop doctor");
}

bool counted_run_start(struct counted_run *run, const struct launch_setup *setup, const int standard_fds[3],
                       const struct event_list *events, struct error *err)
{
	*run = (struct counted_run){ .events = events };
	if (!launch_fork_timed(&run->launch, setup, standard_fds, err))
		return false;
	run->counters = (struct counters){ perf_on_thread(run->launch.pid), .at_exec = true, .inherit = true,
		                           .inherits_all = true };
	if (!open_counters(run, err)) {
		counters_close(&run->counters);
		launch_abandon(&run->launch);
		return false;
	}
	launch_release(&run->launch);
	return true;
}

/* The kernel's peak includes the time before exec, so it hides the peak of a command that is smaller than that. */
static struct count peak_size(const struct task_acct *before, const struct task_acct *after)
{
	struct count peak = count_exact((double)after->amounts[FIGURE_RSS], 0);

	if (after->amounts[FIGURE_RSS] <= before->amounts[FIGURE_RSS] + size_error_bytes)
		peak.state = VALUE_NOT_COUNTED;
	return peak;
}

bool counted_run_finish(struct counted_run *run, uint64_t end_ns, struct run_totals *totals, struct error *err)
{
	struct launch_start start = { .ns = end_ns };
	struct task_acct before = { 0 };
	struct task_acct after = { 0 };

	launch_read_start(&run->launch, &start);
	if (!launch_confirm(&run->launch, err))
		return false;
	task_acct_set_usage(&before, &start.usage);
	task_acct_set_usage(&after, &run->launch.usage);
	*totals = (struct run_totals){ (double)delta_u64(start.ns, end_ns),
		                       .cpu = task_acct_between(&before, &after, FIGURE_CPU_NS, 0) };
	run->switches = delta_u64(before.amounts[FIGURE_SWITCHES], after.amounts[FIGURE_SWITCHES]);
	if (run->counters.count)
		counters_read(&run->counters, run->events, totals->counts);
	for (size_t i = 0; i < run->events->count; i++) {
		const struct event *event = &run->events->events[i];

		if (!event->via_perf)
			totals->counts[i] = event->figure == FIGURE_RSS
			                            ? peak_size(&before, &after)
			                            : task_acct_between(&before, &after, event->figure, 0);
	}
	return true;
}

void counted_run_close(struct counted_run *run)
{
	counters_close(&run->counters);
	if (run->launch.gate_fd >= 0)
		close(run->launch.gate_fd);
}
