#include "src/calls/stack_poll.h"

#include <errno.h>
#include <math.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/calls/blocked_stack.h"
#include "src/calls/overhead_meter.h"
#include "src/calls/probe_placement.h"
#include "src/perf/probes/stack_events.h"

enum {
	MAX_READS = 32, /* In one poll. The other threads get their turn later, if they are still blocked. */
	FEW_SWITCHES = 4, /* From one poll to the next. */
	/* Turning inherited events on or off visits every thread's copy. */
	MAX_TREE_THREADS = 64,
};

/* Polls come faster for a while after one has been of use. */
static const uint64_t usual_period_ns = 10 * NS_PER_MS, quick_period_ns = 3 * NS_PER_MS;
static const uint64_t quick_for_ns = NS_PER_SECOND;
static const uint64_t long_call_ns = NS_PER_MS;
/* A thread switches often once it has made a burst of so many switches beyond the rate. */
static const double quiet_switches_per_second = 300, burst_switches = 100;

struct poll_round {
	struct prober *prober;
	uint64_t now_ns;
	double seconds; /* Since the last poll. */
	size_t reads;
	bool is_of_use;
};

/* What a thread asks of its stack events. */
struct sampling_need {
	bool switches_often;
	bool runs_in_long_call;
};

static void read_blocked_stack(struct poll_round *round, struct probed_thread *thread)
{
	if (round->reads >= MAX_READS || !round->prober->request.takes_stacks || !call_trail_needs_poll(&thread->trail))
		return;
	struct perf_record *record = blocked_stack_read(&round->prober->context.workers, thread->task->pid,
	                                                thread->task->tid, thread->process->sites.code);

	thread->trail.lacks_ptrace = !record && (errno == EPERM || errno == EACCES);
	call_trail_take_poll(&thread->trail, record);
	round->reads++;
	round->is_of_use = true;
}

/* `switches` is the thread's count of context switches. It may start anew with new probes. */
static struct sampling_need poll_thread(struct poll_round *round, struct probed_thread *thread, uint64_t switches,
                                        bool is_sampled)
{
	const struct call_trail *trail = &thread->trail;
	struct switch_pace *pace = &thread->pace;
	uint64_t new_switches = delta_u64(pace->switches, switches);
	bool is_blocked = trail->span.begin_ns && !trail->span.end_ns;

	pace->switches = switches;
	pace->excess = fmax(pace->excess - quiet_switches_per_second * round->seconds, 0) + (double)new_switches;
	pace->excess = fmin(pace->excess, 2 * burst_switches);
	if (is_sampled && new_switches)
		overhead_meter_add_cost(thread, PROBE_SAMPLED_SWITCH_NS * (double)new_switches);
	if (is_blocked && trail->open_since_ns && !wake_timer_is_running(&thread->wakes) && round->reads < MAX_READS) {
		wake_timer_start(&thread->wakes, probed_process_read_scheduler(thread));
		round->reads++;
		round->is_of_use = true;
	}
	read_blocked_stack(round, thread);
	return (struct sampling_need){ pace->excess > burst_switches,
		                       trail->open_since_ns && trail->open_since_ns + long_call_ns < round->now_ns &&
		                               !is_blocked && new_switches <= FEW_SWITCHES };
}

static void poll_tree(struct poll_round *round, struct probed_tree *tree)
{
	const struct vector *threads = &tree->process.threads;
	bool was_sampled = inherited_probes_are_sampling(tree->probes);
	bool is_sparing = false;
	bool has_long_call = false;

	VECTOR_EACH (struct probed_thread, thread, threads) {
		struct sampling_need need = poll_thread(round, thread, thread->meter.usage.switches, was_sampled);

		is_sparing |= need.switches_often;
		has_long_call |= need.runs_in_long_call && threads->count <= MAX_TREE_THREADS;
	}
	VECTOR_EACH (struct probed_thread, thread, threads)
		thread->pace.is_sparing = is_sparing;
	inherited_probes_set_sampling(tree->probes, !is_sparing || has_long_call);
	round->is_of_use |= round->prober->request.takes_stacks && is_sparing && has_long_call;
}

static void poll_own_probes(struct poll_round *round, struct probed_thread *thread)
{
	struct stack_events *events = probe_group_stack_events(thread->probes);

	if (probe_group_backlog(thread->probes) || stack_events_has_backlog(events))
		probed_process_drain_thread(thread);
	struct sampling_need need =
		poll_thread(round, thread, probe_group_sequence(thread->probes) / 2, stack_events_are_sampling(events));

	thread->pace.is_sparing = need.switches_often || probed_process_spares_samples(thread->process);
	stack_events_set_sampling(events, !thread->pace.is_sparing || need.runs_in_long_call);
	round->is_of_use |= events && thread->pace.is_sparing && need.runs_in_long_call;
}

uint64_t stack_poll_run(struct prober *prober)
{
	uint64_t now_ns = clock_now();
	struct poll_round round = { prober, now_ns,
		                    .seconds = (double)(now_ns - prober->last_poll_ns) / NS_PER_SECOND };

	probe_placement_drain_trees(prober, 0);
	VECTOR_EACH (struct probed_tree, tree, &prober->trees)
		poll_tree(&round, tree);
	ID_MAP_EACH (struct probed_thread, thread, &prober->threads)
		if (thread->probes)
			poll_own_probes(&round, thread);
	prober->last_poll_ns = now_ns;
	if (round.is_of_use)
		prober->polls_quickly_until_ns = now_ns + quick_for_ns;
	uint64_t period_ns = now_ns < prober->polls_quickly_until_ns ? quick_period_ns : usual_period_ns;

	/* A varying period does not keep step with a target that blocks at a regular pace. */
	return clock_now() + period_ns - now_ns / 7 % (period_ns / 8);
}
