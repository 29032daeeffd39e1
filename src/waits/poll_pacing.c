#include "src/waits/poll_pacing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/u64.h"

enum {
	/* With more threads, a snapshot tells sooner than a round of polls that an idle one has run. */
	MAX_POLLED_IDLE = 200,
};

static const struct pace_limits {
	double share; /* Of one CPU. */
	uint64_t least_gap_ns; /* The mean time between two rounds, if the share allows that many. */
	uint64_t longest_round_ns;
	size_t keeps_files_under; /* In a queue of this length or more, no thread keeps its files open. */
} limits[PACE_COUNT] = {
	[PACE_VARIED] = { 0.01, 4 * NS_PER_MS, 2 * NS_PER_MS, 200 },
	[PACE_STEADY] = { 0.003, 20 * NS_PER_MS, NS_PER_MS, 200 },
	[PACE_IDLE] = { 0.003, 50 * NS_PER_MS, NS_PER_MS, 0 },
	[PACE_STALLED] = { 0.002, 100 * NS_PER_MS, NS_PER_MS, 200 },
	[PACE_GLANCE] = { 0.0001, 250 * NS_PER_MS, 150 * NS_PER_US, 4 },
};

/* Glances may also take this share of the CPU time that the target uses, and this much in the first seconds. */
static const double glance_share_of_target = 0.001;
static const double glance_share_for_stalls = 0.0005; /* And this share of a CPU, if they are to find stalls. */
static const uint64_t first_glances_ns = 20 * NS_PER_MS;
static const uint64_t first_glances_within_ns = 2 * NS_PER_SECOND;
/* A reading that takes longer has loaded a binary, which happens once, or searched, which has its own allowance. */
static const uint64_t max_reading_ns = 150 * NS_PER_US;
static const uint64_t active_for_ns = 3 * NS_PER_SECOND;

void poll_pacing_begin(struct poll_pacing *pacing, uint64_t now_ns)
{
	pacing->free_glances_ns = first_glances_ns;
	pacing->free_glances_until_ns = now_ns + first_glances_within_ns;
	memcpy(pacing->seed, &now_ns, sizeof pacing->seed);
}

enum pace poll_pacing_pace_of(const struct watched_thread *thread, bool is_timed)
{
	if (!thread->is_close)
		return PACE_GLANCE;
	if (thread->is_stalled)
		return PACE_STALLED;
	if (!is_timed && thread->varied_ns && thread->read_ns < thread->varied_ns + active_for_ns)
		return PACE_VARIED;
	return thread->is_for_lock || (thread->moved_ns && thread->read_ns < thread->moved_ns + active_for_ns)
	               ? PACE_STEADY
	               : PACE_IDLE;
}

bool poll_pacing_is_dormant(const struct watch_list *list, const struct watched_thread *thread)
{
	return poll_pacing_pace_of(thread, false) == PACE_IDLE && thread->poll.lead.kind == LEAD_NONE &&
	       !thread->poll.retry_ns && id_map_count(&list->threads) > MAX_POLLED_IDLE;
}

bool poll_pacing_keeps_files(const struct watch_list *list, enum pace pace)
{
	return list->queues[pace].count < limits[pace].keeps_files_under;
}

struct round_allowance poll_pacing_plan_round(const struct watch_list *list, enum pace pace)
{
	const struct pace_limits *limit = &limits[pace];
	double more_glances =
		glance_share_of_target * list->target_cpus + (list->watches_stalls ? glance_share_for_stalls : 0);
	double share = limit->share + (pace == PACE_GLANCE ? more_glances : 0);

	return (struct round_allowance){ pace, share, (double)limit->longest_round_ns * share / limit->share };
}

void poll_pacing_skip_cost(struct poll_pacing *pacing)
{
	pacing->cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* The CPU time since the last call, as far as it counts against a pace's share. */
static uint64_t take_cost(struct poll_pacing *pacing)
{
	uint64_t before_ns = pacing->cpu_ns;

	poll_pacing_skip_cost(pacing);
	return min_u64(pacing->cpu_ns - before_ns, max_reading_ns);
}

/* A thread's first reading in focus is free, so that all of a large target is known soon. */
uint64_t poll_pacing_charge(struct poll_pacing *pacing, enum pace pace, bool is_first)
{
	uint64_t cost_ns = take_cost(pacing);

	if (pace != PACE_GLANCE)
		return is_first ? 0 : cost_ns;
	uint64_t free_ns = clock_now() < pacing->free_glances_until_ns ? min_u64(cost_ns, pacing->free_glances_ns) : 0;

	pacing->free_glances_ns -= free_ns;
	return cost_ns - free_ns;
}

uint64_t poll_pacing_gap_ns(struct poll_pacing *pacing, const struct round_allowance *round, double cost_ns)
{
	double mean_ns = fmax(cost_ns / round->share, (double)limits[round->pace].least_gap_ns);

	/* Without the jitter, the readings could keep step with a timer of the target. */
	return (uint64_t)(mean_ns * (0.5 + erand48(pacing->seed)));
}
