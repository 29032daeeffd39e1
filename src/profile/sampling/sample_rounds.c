#include "src/profile/sampling/sample_rounds.h"

#include <stdlib.h>

#include "src/base/u64.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/ring_sizing.h"
#include "src/profile/sampling/synthesize.h"

static const uint64_t first_round_ns = 10 * NS_PER_MS, short_round_ns = 20 * NS_PER_MS, long_round_ns = NS_PER_SECOND;
static const uint64_t congested_period_ns = 5 * NS_PER_MS;
/*
 * The sidebands of CPUs do not wake the collector. While the target starts processes they are drained this often, so
 * that the files of short ones are opened while they are there.
 */
static const uint64_t exec_watch_period_ns = 10 * NS_PER_MS, exec_watch_ns = 2 * NS_PER_SECOND;

void sample_rounds_begin(struct sample_rounds *rounds, struct sampler_state *state, struct sample_budget *budget,
                         uint64_t now_ns)
{
	*rounds = (struct sample_rounds){ state, budget, .due_ns = now_ns + first_round_ns };
}

/*
 * Rounds come faster where the analyser must look at the target before that changes: to check data addresses against
 * the maps, to read callers that the samples lack, and to get to know a new process.
 */
static uint64_t period_of_rounds(const struct sampler_state *state, uint64_t now_ns)
{
	if (state->sampling.with_data ||
	    now_ns < analyser_late_callers_ns(state->setup.analyser) + 2 * SAMPLE_ROUNDS_PERIOD_NS)
		return short_round_ns;
	/* For samples without copies of the stack it needs nothing more, if the maps were read in advance. */
	bool can_wait = !sample_layout_wants_user_stack(&state->sampling) &&
	                ring_sizing_is_automatic(&state->sampling) && !state->sampling.of_syscalls &&
	                state->method != METHOD_CPUS && !state->setup.takes_every_task &&
	                state->processes.all.count <= MAX_EAGER_MAPS;

	return min_u64(max_u64(delta_u64(state->new_process_ns, now_ns), short_round_ns),
	               can_wait ? long_round_ns : SAMPLE_ROUNDS_PERIOD_NS);
}

static bool may_restart(const struct sampler_state *state, const struct sample_source *source)
{
	bool is_paused = !source->pid && state->all_cpus.duty_cycle.phase == PHASE_PAUSE;

	return source->event && sample_event_is_full(source->event) && state->sampling.on_full == ON_FULL_RESTART &&
	       !is_paused && !ordered_events_is_congested(&state->queue);
}

void sample_rounds_take_wakeup(struct sample_rounds *rounds, struct sample_source *source)
{
	struct sampler_state *state = rounds->state;

	state->status.counts.notifications++;
	sample_budget_brake(rounds->budget, source);
	sample_source_drain_buffer(source, state);
	source->was_full = false;
	/* The kernel also wakes us at each half of the ring, so only the count of samples tells of a full batch. */
	if (may_restart(state, source))
		sample_event_restart(source->event);
	sample_source_grow(source, state);
	synthesize_maps_updates(state);
}

/* Drains the sources' rings, and frees removed sources. Returns whether a full event still waits for its restart. */
static bool drain_sources(struct sampler_state *state, struct vector *sources)
{
	bool is_waiting = false;
	size_t kept = 0;

	VECTOR_EACH (struct sample_source, source, sources) {
		if (!source->serial) {
			free(source);
			continue;
		}
		sources->items[kept++] = source;
		if (source->pid)
			sample_source_drain_sideband(source, state);
		sample_source_drain_buffer(source, state);
		/* The wake-up came while the analyser was behind, or lost samples have filled the batch. */
		if (source->was_full && may_restart(state, source))
			sample_event_restart(source->event);
		source->was_full = source->event && sample_event_is_full(source->event);
		is_waiting |= source->was_full && state->sampling.on_full == ON_FULL_RESTART;
	}
	sources->count = kept;
	return is_waiting;
}

uint64_t sample_rounds_run(struct sample_rounds *rounds)
{
	struct sampler_state *state = rounds->state;
	uint64_t now_ns = clock_now();

	record_filter_drain_sidebands(state);
	bool is_waiting = drain_sources(state, &state->cpus);

	is_waiting |= drain_sources(state, &state->threads);
	synthesize_maps_updates(state);
	uint64_t until_ns = min_u64(now_ns, sample_budget_holds_from_ns(rounds->budget) - 1);

	rounds->last_ns = now_ns;
	analyser_feed(state->setup.analyser, ordered_events_flush(&state->queue, until_ns));
	rounds->due_ns =
		sampler_state_next_timer_ns(now_ns, is_waiting ? congested_period_ns : period_of_rounds(state, now_ns));
	return until_ns;
}

void sample_rounds_hurry_for_new_process(struct sample_rounds *rounds)
{
	if (rounds->state->new_process_ns > rounds->last_ns)
		rounds->due_ns = min_u64(rounds->due_ns, rounds->state->new_process_ns + short_round_ns);
}

uint64_t sample_rounds_watch_for_programs(struct sample_rounds *rounds)
{
	struct sampler_state *state = rounds->state;
	uint64_t now_ns = clock_now();

	if (!state->cpus.count || state->is_suspended || now_ns > state->new_process_ns + exec_watch_ns)
		return UINT64_MAX;
	if (now_ns >= rounds->exec_watch_due_ns) {
		record_filter_drain_sidebands(state);
		rounds->exec_watch_due_ns = sampler_state_next_timer_ns(now_ns, exec_watch_period_ns);
	}
	return rounds->exec_watch_due_ns;
}
