/* The sums of a hybrid CPU's probe groups, on constructed records. */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/perf/probes/probe_records.h"
#include "tests/unit/unit.h"

enum {
	P_CORE,
	E_CORE,
	PRIME_CORE, /* A third type, as Arm's have. */
	CORE_TYPES,
};

enum {
	INSTRUCTIONS = AMOUNT_FIRST_EVENT,
	MISSES, /* E-cores lack it. */
	HIT_ID = 10,
	SWITCH_ID = 20,
};

static const uint64_t instructions_per_ns[CORE_TYPES] = { 2, 1, 3 };

struct thread {
	struct group_state groups[CORE_TYPES];
	struct probe_reader reader;
	uint64_t time_ns, cpu_ns, running_ns[CORE_TYPES], hits[CORE_TYPES];
	size_t core;
};

static void begin(struct thread *thread, bool reads_at_switches)
{
	*thread = (struct thread){ .reader = { MISSES + 1, 1, CORE_TYPES, .groups = thread->groups }, .time_ns = 5000 };
	for (size_t core = 0; core < CORE_TYPES; core++)
		thread->groups[core] = (struct group_state){
			4,
			{ [INSTRUCTIONS] = 1, [MISSES] = core == E_CORE ? NO_MEMBER : 2 },
			{ 3 },
			{ HIT_ID + core },
			reads_at_switches ? SWITCH_ID + core : 0,
			.lacked_events = core == E_CORE ? 1U << (MISSES - AMOUNT_FIRST_EVENT) : 0,
			.has_left = reads_at_switches,
		};
}

static bool take(struct thread *thread, struct perf_event_header header, const uint64_t *words, struct probe_hit *hit)
{
	struct perf_event_header *record = alloc_copy(words, header.size);
	uint64_t missed[SITE_LIMIT];

	*record = header;
	bool is_hit = probe_records_take(&thread->reader, record, hit, missed);

	free(record);
	return is_hit;
}

static bool take_reading(struct thread *thread, uint64_t id, struct probe_hit *hit)
{
	size_t core = thread->core;
	uint64_t ns = thread->running_ns[core];
	/* After the header: the id, the time, the group's reading, and the registers' ABI and values. */
	const uint64_t words[] = { 0,
		                   id + core,
		                   thread->time_ns,
		                   4,
		                   thread->cpu_ns,
		                   ns,
		                   ns,
		                   ns * instructions_per_ns[core],
		                   ns / 10,
		                   thread->hits[core],
		                   2,
		                   0,
		                   0 };

	return take(thread, (struct perf_event_header){ PERF_RECORD_SAMPLE, .size = sizeof words }, words, hit);
}

static void take_other(struct thread *thread, uint32_t type, uint16_t misc)
{
	const uint64_t words[] = { 0, thread->time_ns, 0 };

	take(thread, (struct perf_event_header){ type, misc, sizeof words }, words, &(struct probe_hit){ 0 });
}

static void run(struct thread *thread, uint64_t ns)
{
	thread->time_ns += ns;
	thread->cpu_ns += ns;
	thread->running_ns[thread->core] += ns;
}

static void move_to(struct thread *thread, size_t core)
{
	if (thread->groups->switch_id)
		assert_false(take_reading(thread, SWITCH_ID, &(struct probe_hit){ 0 }));
	take_other(thread, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT);
	thread->time_ns += 7777;
	thread->core = core;
	take_other(thread, PERF_RECORD_SWITCH, 0);
}

static struct probe_hit hit_probe(struct thread *thread)
{
	struct probe_hit hit;

	thread->hits[thread->core]++;
	assert_true(take_reading(thread, HIT_ID, &hit));
	return hit;
}

/* The amount between two hits, or -1 if it is unknown. */
static int64_t between(const struct probe_hit *entry, const struct probe_hit *exit, size_t amount)
{
	return probe_records_is_known(exit, amount, entry->amounts[AMOUNT_CPU])
	               ? (int64_t)(exit->amounts[amount] - entry->amounts[amount])
	               : -1;
}

/* A call that runs for 100 ns on each of the cores in turn, after 1,000 ns on the first. It checks the CPU time. */
static void assert_call(struct thread *thread, const size_t *cores, size_t count, int64_t instructions, int64_t misses)
{
	move_to(thread, cores[0]);
	run(thread, 1000);
	struct probe_hit entry = hit_probe(thread);

	for (size_t i = 0; i < count; i++) {
		move_to(thread, cores[i]);
		run(thread, 100);
	}
	struct probe_hit exit = hit_probe(thread);

	assert_false(exit.follows_loss);
	assert_int_equal(between(&entry, &exit, AMOUNT_CPU), 100 * count);
	assert_int_equal(between(&entry, &exit, INSTRUCTIONS), instructions);
	assert_int_equal(between(&entry, &exit, MISSES), misses);
}

static void readings_at_switches_give_the_sum_over_all_types(void **state)
{
	struct thread thread;

	begin(&thread, true);
	assert_call(&thread, (size_t[]){ P_CORE, E_CORE }, 2, 300, -1);
	assert_call(&thread, (size_t[]){ P_CORE }, 1, 200, 10);
	assert_call(&thread, (size_t[]){ E_CORE, P_CORE }, 2, 300, -1);
	assert_call(&thread, (size_t[]){ P_CORE, PRIME_CORE, P_CORE }, 3, 700, 30);
	assert_call(&thread, (size_t[]){ PRIME_CORE, E_CORE, P_CORE }, 3, 600, -1);
}

static void without_them_a_call_that_moves_has_only_its_times(void **state)
{
	struct thread thread;

	begin(&thread, false);
	assert_call(&thread, (size_t[]){ P_CORE, E_CORE }, 2, -1, -1);
	assert_call(&thread, (size_t[]){ P_CORE, P_CORE }, 2, 400, 20);
	assert_call(&thread, (size_t[]){ E_CORE }, 1, 100, -1);
	assert_call(&thread, (size_t[]){ P_CORE, PRIME_CORE, P_CORE }, 3, -1, -1);
}

static void counts_from_before_a_loss_never_go_to_a_later_call(void **state)
{
	struct thread thread;

	begin(&thread, true);
	thread.core = E_CORE;
	run(&thread, 5000);
	thread.core = P_CORE;
	take_other(&thread, PERF_RECORD_LOST, 0);
	assert_call(&thread, (size_t[]){ P_CORE, E_CORE }, 2, -1, -1);
	assert_call(&thread, (size_t[]){ P_CORE, E_CORE }, 2, 300, -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(readings_at_switches_give_the_sum_over_all_types),
		cmocka_unit_test(without_them_a_call_that_moves_has_only_its_times),
		cmocka_unit_test(counts_from_before_a_loss_never_go_to_a_later_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
