/* What a call's evidence gets of a thread's copies of its stack and of its time off the CPU, from made-up records. */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/calls/call_trail.h"
#include "src/calls/wake_timer.h"
#include "src/perf/probes/stack_events.h"
#include "tests/unit/unit.h"

#define MS NS_PER_MS
#define STACK UINT64_C(0x7ffc00001000)

static struct perf_record *copy_at(uint64_t time_ns, enum stack_copy_cause cause, uint64_t ip, uint64_t stack_pointer)
{
	struct sample sample = { ip, cause == COPIED_AT_SWITCH,
		                 .period = cause == COPIED_BY_CLOCK ? STACK_EVENTS_PERIOD_NS : 1 };

	registers_set(&sample.registers, REGISTER_SP, stack_pointer);
	return perf_record_create_sample(1, 1, time_ns, &sample);
}

static int set_up(void **state)
{
	*state = alloc_copy(&(struct call_trail){ .account = stack_copy_open_account() }, sizeof(struct call_trail));
	return 0;
}

static int tear_down(void **state)
{
	struct call_trail *trail = *state;

	call_trail_clear(trail);
	stack_copy_close_account(trail->account);
	free(trail);
	return 0;
}

static struct call_evidence *enter(struct call_trail *trail, uint64_t time_ns)
{
	struct probe_hit hit = { .stack_pointer = STACK, .amounts = { time_ns } };

	call_trail_take_hit(trail, &hit);
	struct call_evidence *evidence =
		call_trail_begin_call(trail, &(struct call_evidence){ .stack_pointer = STACK }, &hit, false);

	call_trail_trim(trail, time_ns);
	return evidence;
}

static void leave(struct call_trail *trail, struct call_evidence *evidence, uint64_t cpu_ns, uint64_t blocked_ns)
{
	call_trail_take_hit(trail, &(struct probe_hit){ .amounts = { trail->open_since_ns + cpu_ns + blocked_ns } });
	call_trail_end_call(trail,
	                    &(struct call){ .amounts = { cpu_ns + blocked_ns, cpu_ns }, .blocked_ns = blocked_ns },
	                    evidence);
	call_trail_trim(trail, 0);
}

static uint64_t time_at(const struct call_evidence *evidence, uint64_t ip)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < evidence->sightings.count; i++)
		ns += evidence->sightings.items[i].copy->record->sample.ip == ip ? evidence->sightings.items[i].ns : 0;
	return ns;
}

/* The poll has its answer `late_ns` after the span's beginning. */
static void block(struct call_trail *trail, uint64_t begin_ns, uint64_t ns, uint64_t ip, uint64_t late_ns)
{
	call_trail_take_span(trail, (struct blocked_span){ begin_ns - 1, .begin_ns = begin_ns });
	assert_true(call_trail_needs_poll(trail));
	if (ip)
		call_trail_take_poll(trail, copy_at(begin_ns + late_ns, COPIED_AT_SWITCH, ip, STACK));
	call_trail_take_span(trail, (struct blocked_span){ begin_ns - 1, begin_ns, .end_ns = begin_ns + ns });
}

static void an_entry_s_copy_may_come_before_or_after_its_hit_but_never_from_another_call(void **state)
{
	struct call_trail *trail = *state;
	struct call_evidence *calls[3];

	call_trail_take_record(trail, copy_at(10 * MS - 1, COPIED_AT_ENTRY, 1, STACK));
	leave(trail, calls[0] = enter(trail, 10 * MS), 100, 0);
	calls[1] = enter(trail, 10 * MS + 200);
	call_trail_take_record(trail, copy_at(10 * MS + 201, COPIED_AT_ENTRY, 2, STACK));
	leave(trail, calls[1], 100, 0);
	calls[2] = enter(trail, 10 * MS + 400);
	call_trail_take_record(trail, copy_at(10 * MS + 450, COPIED_AT_ENTRY, 3, STACK - 64));
	leave(trail, calls[2], 100, 0);
	assert_int_equal(calls[0]->entry->record->sample.ip, 1);
	assert_int_equal(calls[1]->entry->record->sample.ip, 2);
	assert_null(calls[2]->entry);
	for (size_t i = 0; i < COUNT_OF(calls); i++)
		call_detail_release(&calls[i]->detail);
}

static void a_long_call_keeps_its_shares_in_bounded_memory(void **state)
{
	struct call_trail *trail = *state;

	call_trail_take_record(trail, copy_at(1, COPIED_BY_CLOCK, 3, STACK));
	struct call_evidence *evidence = enter(trail, MS);

	for (uint64_t i = 1; i <= 20000; i++)
		call_trail_take_record(trail,
		                       copy_at(MS + i * STACK_EVENTS_PERIOD_NS, COPIED_BY_CLOCK, i % 4 ? 1 : 2, STACK));
	leave(trail, evidence, 20000 * STACK_EVENTS_PERIOD_NS, 0);
	assert_in_range(evidence->sightings.count, 100, 200);
	assert_int_equal(time_at(evidence, 1) + time_at(evidence, 2), 20000 * STACK_EVENTS_PERIOD_NS);
	assert_in_range(time_at(evidence, 2) / STACK_EVENTS_PERIOD_NS, 3500, 6500);
	call_detail_release(&evidence->detail);
}

static void a_stack_that_was_read_after_the_wake_up_is_not_where_the_call_blocked(void **state)
{
	struct call_trail *trail = *state;
	struct call_evidence *evidence = enter(trail, MS);

	block(trail, 2 * MS, 50 * MS, 1, 5 * MS);
	block(trail, 60 * MS, 20 * MS, 2, 21 * MS);
	leave(trail, evidence, 20 * MS, 70 * MS);
	assert_int_equal(evidence->sightings.count, 1);
	assert_int_equal(time_at(evidence, 1), 50 * MS);
	assert_false(evidence->sightings.items->is_estimate);
	call_detail_release(&evidence->detail);
}

static void polls_of_brief_spans_stand_for_those_that_none_saw(void **state)
{
	struct call_trail *trail = *state;
	struct call_evidence *evidence = enter(trail, MS);

	for (uint64_t i = 0; i < 40; i++)
		block(trail, (2 + 2 * i) * MS, MS, i % 10 ? 0 : i < 30 ? 1 : 2, 1);
	leave(trail, evidence, 50 * MS, 40 * MS);
	assert_int_equal(time_at(evidence, 1), 30 * MS);
	assert_int_equal(time_at(evidence, 2), 10 * MS);
	assert_true(evidence->sightings.items->is_estimate);
	call_detail_release(&evidence->detail);
}

static void scrubbing_leaves_only_addresses_of_code_and_of_the_stack(void **state)
{
	struct probed_code *code = probed_code_create("00400000-00401000 r-xp 00000000 fe:01 1 /program\n"
	                                              "00600000-00700000 rw-p 00000000 00:00 0 [heap]\n"
	                                              "7f0000000000-7f0000100000 r-xp 00000000 fe:01 2 /libc.so\n",
	                                              1);
	uint64_t words[] = { 0x400800, 0x7f0000000010, STACK + 64, 1234, 0x600010, 0x64726f7773736170 };
	uint64_t kept[COUNT_OF(words)] = { 0x400800, 0x7f0000000010, STACK + 64 };
	struct sample sample = { .stack_bytes = sizeof words, .stack = (const void *)words };

	registers_set(&sample.registers, 0, 1234);
	registers_set(&sample.registers, REGISTER_SP, STACK);
	registers_set(&sample.registers, REGISTER_FP, STACK + 16);
	probed_code_scrub(code, &sample);
	assert_memory_equal(words, kept, sizeof words);
	assert_int_equal(sample.registers.values[REGISTER_FP], STACK + 16);
	assert_int_equal(sample.registers.values[0], 0);
	probed_code_release(code);
}

/*
 * The thread is preempted for 3 ms and then blocks for 50 ms, of which the last 20 are a wait for a CPU. Its hit comes
 * at 100 ms. Returns the hit's totals, corrected by this second reading.
 */
static struct off_cpu_totals correct_by(uint64_t first_reading_ns, struct scheduler_reading second)
{
	static const struct perf_event_header preempted = { .misc = PERF_RECORD_MISC_SWITCH_OUT |
		                                                    PERF_RECORD_MISC_SWITCH_OUT_PREEMPT };
	static const struct perf_event_header blocks = { .misc = PERF_RECORD_MISC_SWITCH_OUT };
	static const struct perf_event_header arrives = { 0 };
	struct off_cpu_clock clock = { 0 };
	struct wake_timer timer = { 0 };

	off_cpu_clock_switch(&clock, &preempted, 10 * MS);
	off_cpu_clock_switch(&clock, &arrives, 13 * MS);
	off_cpu_clock_switch(&clock, &blocks, 20 * MS);
	wake_timer_start(&timer, (struct scheduler_reading){ 1000 * MS, 7, first_reading_ns });
	struct blocked_span span = off_cpu_clock_switch(&clock, &arrives, 70 * MS);
	struct probe_hit hit = { .amounts = { 100 * MS }, .off_cpu = clock.totals };

	wake_timer_take_span(&timer, &span);
	if (wake_timer_is_running(&timer))
		wake_timer_stop(&timer, &hit, second);
	wake_timer_correct(&timer, &hit.off_cpu);
	return hit.off_cpu;
}

#define assert_split(totals, wait, blocked, doubtful)                                                                  \
	assert_memory_equal((struct off_cpu_totals[]){ totals },                                                       \
	                    (&(struct off_cpu_totals){ (wait)*MS, (blocked)*MS, 2, (doubtful)*MS }),                   \
	                    sizeof(struct off_cpu_totals))

static void the_wait_after_a_wake_up_is_moved_as_far_as_it_is_certain(void **state)
{
	assert_split(correct_by(25 * MS, (struct scheduler_reading){ 1020 * MS, 8, 105 * MS }), 23, 30, 0);
	/* It has waited for 1 ms more since the hit, and may have for 5. */
	assert_split(correct_by(25 * MS, (struct scheduler_reading){ 1021 * MS, 9, 105 * MS }), 19, 34, 5);
	/* It has exited. */
	assert_split(correct_by(25 * MS, (struct scheduler_reading){ 0 }), 3, 50, 50);
	/* The first reading came too late. */
	assert_split(correct_by(71 * MS, (struct scheduler_reading){ 1020 * MS, 8, 105 * MS }), 3, 50, 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			an_entry_s_copy_may_come_before_or_after_its_hit_but_never_from_another_call, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(a_long_call_keeps_its_shares_in_bounded_memory, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_stack_that_was_read_after_the_wake_up_is_not_where_the_call_blocked,
		                                set_up, tear_down),
		cmocka_unit_test_setup_teardown(polls_of_brief_spans_stand_for_those_that_none_saw, set_up, tear_down),
		cmocka_unit_test(scrubbing_leaves_only_addresses_of_code_and_of_the_stack),
		cmocka_unit_test(the_wait_after_a_wake_up_is_moved_as_far_as_it_is_certain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
