/* Books what the counters of a CPU gain during a time slice to the thread that has the CPU. */
#pragma once

#include "src/collect/bpf/kernel/task_reading.h"

enum {
	/* A thread can save up the credit for counting this many time slices. */
	MOST_SAVED_TIMESLICES = 64,
	/* Free time slices are counted beyond the budget, for threads that hardly run. This limits them per turn. */
	MOST_FREE_TIMESLICES = 16,
	READINGS_PER_TIMING = 16,
};

static __always_inline struct cpu_counting *this_cpu(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&counting, &only);
}

static __noinline struct counter_sums *sums_of(const struct cpu_counting *cpu, __u64 thread, __u64 first_column)
{
	struct sums_key key = { thread, first_column };
	__u32 side = cpu->turn & 1;
	void *map = bpf_map_lookup_elem(&sums, &side);
	struct counter_sums *found = map ? bpf_map_lookup_elem(map, &key) : NULL;

	if (map && !found) {
		struct counter_sums zero = { 0 };

		bpf_map_update_elem(map, &key, &zero, BPF_NOEXIST);
		found = bpf_map_lookup_elem(map, &key);
	}
	if (!found)
		memory.lost_counts++;
	return found;
}

/* Reads one of this CPU's counters. Gives zeros if the CPU lacks it, or it has been evicted. */
static __always_inline struct bpf_perf_event_value read_column(__u64 column, __u64 clock_ns)
{
	__u64 place = (__u64)bpf_get_smp_processor_id() * (HOOK_CLOCK_COLUMN + 1) + column;
	struct bpf_perf_event_value value = { 0 };

	if (settings.has_counter_times) {
		bpf_perf_event_read_value(&counters, place, &value, sizeof value);
		return value;
	}
	__s64 count = (__s64)bpf_perf_event_read(&counters, place);

	return count < 0 ? value : (struct bpf_perf_event_value){ (__u64)count, clock_ns, clock_ns };
}

/* Not static, so that the verifier checks it only once. */
__noinline int book_columns(__u64 first)
{
	struct cpu_counting *cpu = this_cpu();

	if (!cpu || first > HOOK_COLUMNS - HOOK_COLUMNS_IN_SUM)
		return 0;
	struct counter_sums *booked = cpu->thread ? sums_of(cpu, cpu->thread, first) : NULL;

	for (__u64 i = 0; i < HOOK_COLUMNS_IN_SUM && first + i < cpu->columns; i++) {
		struct bpf_perf_event_value *last = &cpu->last[first + i];
		struct bpf_perf_event_value now = read_column(first + i, cpu->clock_ns);

		if (booked && last->enabled && now.enabled) {
			booked->columns[i].count += now.counter - last->counter;
			booked->columns[i].enabled_ns += now.enabled - last->enabled;
			booked->columns[i].running_ns += now.running - last->running;
		}
		*last = now;
	}
	if (booked)
		booked->timeslices++;
	return 0;
}

/* Ends the time slice that is being counted, and begins one of `thread` unless that is 0. */
static __noinline void begin_timeslice(struct cpu_counting *cpu, __u64 thread)
{
	if (!cpu->thread && !thread)
		return;
	__u64 began_ns = cpu->readings++ % READINGS_PER_TIMING ? 0 : bpf_ktime_get_ns();

	if (!settings.has_counter_times)
		cpu->clock_ns = read_column(HOOK_CLOCK_COLUMN, 0).counter;
	for (__u64 first = 0; first < HOOK_COLUMNS && first < cpu->columns; first += HOOK_COLUMNS_IN_SUM)
		book_columns(first);
	cpu->thread = thread;
	if (began_ns) {
		memory.timed_readings_ns += bpf_ktime_get_ns() - began_ns;
		memory.timed_readings++;
	}
}

static __always_inline void note_gap(const struct cpu_counting *cpu, __u64 thread)
{
	struct counter_sums *booked = thread ? sums_of(cpu, thread, 0) : NULL;

	if (booked)
		booked->has_gap = true;
}

/* Whether the budget allows for counting the time slice that a thread with this much CPU time is about to get. */
static __always_inline bool pay_for_timeslice(struct cpu_counting *cpu, struct mark *mark, __u64 cpu_ns)
{
	__u64 price_ns = memory.timeslice_price_ns;

	if (!price_ns || cpu_ns >= mark->paid_until_ns) {
		__u64 oldest_ns = lead(MOST_SAVED_TIMESLICES * price_ns, cpu_ns);

		mark->paid_until_ns = (mark->paid_until_ns > oldest_ns ? mark->paid_until_ns : oldest_ns) + price_ns;
		return true;
	}
	if (mark->turn != (__u32)cpu->turn) {
		mark->turn = (__u32)cpu->turn;
		mark->free_timeslices_taken = mark->is_spared = 0;
	}
	if (cpu->free_timeslices && mark->free_timeslices_taken < MOST_FREE_TIMESLICES) {
		cpu->free_timeslices--;
		mark->free_timeslices_taken++;
		return true;
	}
	if (!mark->is_spared) {
		struct counter_sums *booked = sums_of(cpu, mark->thread, 0);

		if (booked)
			booked->is_spared = true;
		mark->is_spared = true;
	}
	return false;
}

/* Handles a context switch. `mark` is that of the thread that gets the CPU, or NULL if the CPU goes idle. */
static __always_inline void switch_counting(struct cpu_counting *cpu, struct mark *mark, __u64 cpu_ns)
{
	__u64 thread = mark && mark->thread && pay_for_timeslice(cpu, mark, cpu_ns) ? mark->thread : 0;

	if (cpu->thread || thread)
		begin_timeslice(cpu, thread);
}
