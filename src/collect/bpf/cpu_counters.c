#include "src/collect/bpf/cpu_counters.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/os/sysfs.h"

_Static_assert((int)EVENT_LIMIT <= (int)HOOK_COLUMNS, "each event needs a column");

/* What each CPU may spend on the threads that hardly run, beyond their own part of the budget. */
static const double free_share_of_a_cpu = 0.0005;

struct taken_sums {
	struct sums_key key;
	struct counter_sums sums;
};

struct cpu_counters {
	struct hooks *hooks;
	struct context *context;
	ARRAY(struct counters) cpus; /* By number. One that is offline has no counters. */
	struct event_list *columns; /* Of the present turn. */
	uint64_t turn;
	bool is_stopped;
	double reading_ns; /* What it takes to read all columns once; 0 until that has been timed. */
	uint64_t lost_counts, timed_readings, timed_readings_ns; /* As in the shared memory, at the last turn. */

	/* Of the turn that ended last. */
	struct event_list *ended_columns;
	uint32_t incomplete_columns; /* A bit for each that some CPU has been without. */
	/* Of each column on all CPUs, if the hook cannot tell these apart. */
	double enabled_ns[HOOK_COLUMNS], unscheduled_ns[HOOK_COLUMNS];
	ARRAY(struct taken_sums) taken; /* Sorted. */
};

static bool needs_counter(const struct event *event)
{
	return event->figure == FIGURE_NONE;
}

bool cpu_counters_can_count(const struct event *event)
{
	/* The scheduler counts these after the hook has run, so they would go to the wrong thread. */
	bool is_at_switch = event->code.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	                    event->code.config == PERF_COUNT_SW_CPU_MIGRATIONS ||
	                    event->code.config == PERF_COUNT_SW_CGROUP_SWITCHES;

	if (event->figure == FIGURE_SLEEPS) /* The hooks add these up with the forced switches. */
		return false;
	/* The hook cannot tell an event that is 0 on other types of core from one that a CPU has lacked. */
	return !needs_counter(event) || (event->uses_core_counter && !event->other_cores) ||
	       (event->code.type == PERF_TYPE_SOFTWARE && !is_at_switch);
}

struct cpu_counters *cpu_counters_open(struct hooks *hooks, struct context *context)
{
	struct cpu_counters counters = { hooks, context, .columns = event_list_create() };

	return alloc_copy(&counters, sizeof counters);
}

static void close_cpu(struct counters *cpu)
{
	counters_close(cpu);
	*cpu = (struct counters){ .place = cpu->place };
}

void cpu_counters_close(struct cpu_counters *counters)
{
	for (size_t i = 0; i < counters->cpus.count; i++)
		close_cpu(&counters->cpus.items[i]);
	event_list_release(counters->columns);
	event_list_release(counters->ended_columns);
	free(counters->cpus.items);
	free(counters->taken.items);
	free(counters);
}

long cpu_counters_growth(const struct cpu_counters *counters, const struct event_list *to)
{
	struct event_list *columns = event_list_filter(to, needs_counter);
	struct id_list online = { 0 };

	sysfs_list_cpus("online", &online);
	long clocks = columns->count && !counters->columns->count;
	long growth = (long)online.count * (counters_growth(counters->columns, columns, false) + clocks);

	id_list_free(&online);
	event_list_release(columns);
	return growth;
}

bool cpu_counters_are_on(const struct cpu_counters *counters)
{
	return counters->columns->count > 0 && !counters->is_stopped;
}

/* -1 if the CPU lacks it. */
static int find_fd(const struct counters *cpu, const struct event *event)
{
	for (const struct counter *counter = cpu->items; counter < cpu->items + cpu->count; counter++)
		if (counter->event_id == event->id && !counter->is_evicted)
			return counter->fd;
	return -1;
}

/* Finds out what a CPU has lacked in the turn that is ending. True if its descriptors have changed. */
static bool review_cpu(struct cpu_counters *counters, struct counters *cpu)
{
	const struct event_list *columns = counters->columns;
	struct count counts[EVENT_LIMIT] = { 0 };

	if (cpu->count)
		counters_read(cpu, columns, counts);
	for (size_t i = 0; i < columns->count && !hooks_have_counter_times(counters->hooks); i++) {
		counters->enabled_ns[i] += counts[i].counted_ns + counts[i].missed_ns;
		counters->unscheduled_ns[i] += counts[i].missed_ns;
	}
	/* Going offline stops a CPU's counters for good. */
	if (cpu->count && !counters_are_ticking(cpu))
		close_cpu(cpu);
	for (size_t i = 0; i < columns->count; i++)
		counters->incomplete_columns |= (uint32_t)(find_fd(cpu, &columns->events[i]) < 0) << i;
	if (cpu->count)
		counters_split_starved_groups(cpu, columns);
	return !cpu->count || cpu->failures.has_split;
}

/* Returns 0, or the errno of a refusal. */
static int move_cpu(struct counters *cpu, const struct event_list *from, const struct event_list *to)
{
	if (!to->count) {
		close_cpu(cpu);
		return 0;
	}
	if (cpu->count)
		return counters_switch(cpu, from, to) ? 0 : EMFILE;
	int refusal = counters_open_clock(cpu);

	if (refusal)
		return refusal == ENODEV ? 0 : refusal; /* It has just gone offline. */
	return counters_start(cpu, to) ? 0 : EMFILE;
}

static void take_failures(struct counters *cpu, struct shortages *shortages)
{
	if (cpu->failures.refused_event && cpu->failures.refusal != EMFILE) {
		shortages->counters.refused_event = cpu->failures.refused_event;
		shortages->counters.refusal = cpu->failures.refusal;
	}
	shortages->counters.has_split |= cpu->failures.has_split;
	cpu->failures = (struct counter_failures){ 0 };
}

/* The hook must not compare a reading of one counter with one of another, so it pauses while they are replaced. */
static void hand_to_hook(const struct cpu_counters *counters, const struct counters *cpu, const struct event_list *to)
{
	hooks_begin_turn(counters->hooks, cpu->place.cpu, counters->turn, 0);
	hooks_set_counter(counters->hooks, cpu->place.cpu, HOOK_CLOCK_COLUMN, cpu->count ? cpu->items[0].fd : -1);
	for (unsigned i = 0; i < to->count || i < counters->columns->count; i++)
		hooks_set_counter(counters->hooks, cpu->place.cpu, i,
		                  i < to->count ? find_fd(cpu, &to->events[i]) : -1);
}

static int begin_turn_on_cpus(struct cpu_counters *counters, const struct event_list *to, bool stops)
{
	bool has_other_events = !event_list_equals(counters->columns, to);
	struct id_list online = { 0 };
	int refusal = 0;

	sysfs_list_cpus("online", &online);
	while (online.count && (int)counters->cpus.count <= online.ids[online.count - 1]) {
		struct counters cpu = { .place = perf_on_cpu((int)counters->cpus.count) };

		ARRAY_PUSH(&counters->cpus, cpu);
	}
	for (struct counters *cpu = counters->cpus.items; cpu < counters->cpus.items + counters->cpus.count; cpu++) {
		if (!id_list_contains(&online, cpu->place.cpu)) {
			close_cpu(cpu);
			continue;
		}
		if (review_cpu(counters, cpu) || has_other_events) {
			int failure = move_cpu(cpu, counters->columns, to);

			refusal = failure ? failure : refusal;
			hand_to_hook(counters, cpu, to);
		}
		take_failures(cpu, &counters->context->shortages);
	}
	/* Apart from the slower work above, so that all CPUs end the turn at nearly the same time. */
	for (size_t i = 0; i < online.count; i++)
		hooks_begin_turn(counters->hooks, online.ids[i], counters->turn, stops ? 0 : (unsigned)to->count);
	id_list_free(&online);
	return refusal;
}

/* A counted time slice takes two readings, and may take half of the budget. */
static void set_price(struct cpu_counters *counters)
{
	const struct context *context = counters->context;
	struct hook_memory *memory = hooks_memory(counters->hooks);
	uint64_t readings = memory->timed_readings - counters->timed_readings;

	if (readings) {
		double mean_ns = (double)(memory->timed_readings_ns - counters->timed_readings_ns) / (double)readings;

		/* A hypervisor may have taken the CPU away during one of them. */
		counters->reading_ns = counters->reading_ns > 0 ? fmin(mean_ns, 2 * counters->reading_ns) : mean_ns;
	}
	counters->timed_readings = memory->timed_readings;
	counters->timed_readings_ns = memory->timed_readings_ns;
	double cost_ns = 2 * fmax(counters->reading_ns, 1);

	memory->free_timeslices =
		(uint64_t)(free_share_of_a_cpu * fmax((double)context->interval_ns, NS_PER_SECOND) / cost_ns);
	memory->timeslice_price_ns =
		target_counts_all_in_full(context->target)
			? 0
			: (uint64_t)(cost_ns / (overhead_budget_counting_limit(&context->budget) / 2));
}

/* In a virtual machine a reading can cost many times what is usual, so some are timed before the budget is set. */
static void time_readings(struct cpu_counters *counters)
{
	const int trials = 32;
	struct hook_memory *memory = hooks_memory(counters->hooks);

	counters->reading_ns = 0;
	counters->timed_readings = memory->timed_readings;
	counters->timed_readings_ns = memory->timed_readings_ns;
	memory->timeslice_price_ns = 0;
	for (int i = 0; i < trials; i++)
		hooks_begin_turn(counters->hooks, -1, counters->turn, (unsigned)counters->columns->count);
}

static void take_sums(void *argument, const struct sums_key *key, const struct counter_sums *sums)
{
	ARRAY_PUSH(&((struct cpu_counters *)argument)->taken, (struct taken_sums){ *key, *sums });
}

static int compare_keys(const void *a, const void *b)
{
	const struct sums_key *left = a;
	const struct sums_key *right = b;

	return left->thread != right->thread ? ORDER(left->thread, right->thread)
	                                     : ORDER(left->first_column, right->first_column);
}

int cpu_counters_next_turn(struct cpu_counters *counters, size_t threads, bool stops)
{
	const size_t room_for_births = 4096;
	struct hook_memory *memory = hooks_memory(counters->hooks);
	bool was_stopped = counters->is_stopped;
	size_t taken_before = counters->taken.count;

	counters->taken.count = 0;
	counters->incomplete_columns = 0;
	memset(counters->enabled_ns, 0, sizeof counters->enabled_ns);
	memset(counters->unscheduled_ns, 0, sizeof counters->unscheduled_ns);
	event_list_release(counters->ended_columns);
	counters->ended_columns = event_list_retain(counters->columns);
	if (!counters->columns->count && !event_list_needs_sessions(counters->context->events))
		return 0;
	struct event_list *to = event_list_filter(counters->context->events, needs_counter);
	size_t sums_per_thread = (to->count + HOOK_COLUMNS_IN_SUM - 1) / HOOK_COLUMNS_IN_SUM;
	bool has_other_events = !event_list_equals(counters->columns, to);

	hooks_reserve_sums(counters->hooks, ++counters->turn,
	                   max_u64((threads + room_for_births) * sums_per_thread, taken_before));
	hooks_watch_arrivals(counters->hooks, to->count && !stops);
	int refusal = begin_turn_on_cpus(counters, to, stops);

	event_list_release(counters->columns);
	counters->columns = to;
	counters->is_stopped = stops;
	if (has_other_events && cpu_counters_are_on(counters))
		time_readings(counters);
	set_price(counters);
	hooks_take_sums(counters->hooks, counters->turn - 1, take_sums, counters);
	ARRAY_SORT(&counters->taken, compare_keys);
	if (was_stopped || memory->lost_counts != counters->lost_counts)
		counters->incomplete_columns = UINT32_MAX;
	counters->lost_counts = memory->lost_counts;
	counters->context->shortages.descriptors |= refusal == EMFILE;
	return refusal;
}

static const struct counter_sums *find_sums(const struct cpu_counters *counters, uint64_t thread, size_t column)
{
	static const struct counter_sums nothing;
	struct sums_key key = { thread, column - column % HOOK_COLUMNS_IN_SUM };
	const struct taken_sums *found =
		counters->taken.count
			? bsearch(&key, counters->taken.items, counters->taken.count, sizeof *found, compare_keys)
			: NULL;

	return found ? &found->sums : &nothing;
}

struct booked_counts cpu_counters_book(const struct cpu_counters *counters, uint64_t thread, uint64_t cpu_ns,
                                       bool has_gap, struct row_builder *row)
{
	const struct event_list *events = counters->context->events;
	const struct counter_sums *first = find_sums(counters, thread, 0);

	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];

		if (!needs_counter(event))
			continue;
		int column = event_list_find(counters->ended_columns, event->id);
		struct column_gain gain = { 0 };

		if (column >= 0) {
			const struct counter_sums *sums = find_sums(counters, thread, (size_t)column);
			size_t place = (size_t)column % HOOK_COLUMNS_IN_SUM;

			gain = (struct column_gain){ { sums->columns[place].count, sums->columns[place].enabled_ns,
				                       sums->columns[place].running_ns },
				                     counters->unscheduled_ns[column] /
				                             fmax(counters->enabled_ns[column], 1),
				                     first->is_spared,
				                     counters->incomplete_columns >> column & 1,
				                     first->has_gap || has_gap };
		}
		row_builder_add(row, SLOT_FIRST_EVENT + i, amounts_count_event(event, gain, cpu_ns));
	}
	return (struct booked_counts){ first->is_spared, 2 * counters->reading_ns * (double)first->timeslices };
}
