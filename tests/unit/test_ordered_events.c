/* The queue that puts the records of all rings in the order of time, and bounds their memory. */
#include <stdlib.h>

#include "src/profile/sampling/ordered_events.h"
#include "tests/unit/unit.h"

static const size_t mib = 1 << 20;
static const atomic_size_t no_backlog;

static void add(struct ordered_events *queue, enum record_kind kind, pid_t tid, uint64_t time_ns)
{
	ordered_events_add(queue, perf_record_create(kind, 1, tid, time_ns, ""));
}

static void add_sample(struct ordered_events *queue, uint64_t time_ns, uint64_t window, size_t stack_bytes)
{
	static const unsigned char stack[1 << 16];
	struct perf_record *record = perf_record_create_sample(
		1, 1, time_ns, &(struct sample){ .stack = stack, .stack_bytes = stack_bytes });

	record->window = window;
	ordered_events_add(queue, record);
}

static const struct perf_record *at(const struct vector *records, size_t index)
{
	assert_true(index < records->count);
	return records->items[index];
}

static void records_leave_by_time_and_ties_by_arrival(void **state)
{
	struct ordered_events queue = { .backlog = &no_backlog };

	add(&queue, RECORD_SAMPLE, 4, 30);
	add(&queue, RECORD_MMAP, 2, 20);
	add(&queue, RECORD_SAMPLE, 3, 20);
	add(&queue, RECORD_FORK, 1, 10);
	struct vector flushed = ordered_events_flush(&queue, 30);

	assert_int_equal(flushed.count, 4);
	for (size_t i = 0; i < flushed.count; i++)
		assert_int_equal(at(&flushed, i)->tid, i + 1);
	assert_int_equal(queue.bytes, 0);
	vector_free_items(&flushed);
	vector_free(&queue.records);
}

static void a_later_record_waits_for_an_older_one_from_another_ring(void **state)
{
	struct ordered_events queue = { .backlog = &no_backlog };

	add(&queue, RECORD_SAMPLE, 1, 10);
	add(&queue, RECORD_SAMPLE, 1, 30);
	struct vector first = ordered_events_flush(&queue, 20);

	add(&queue, RECORD_MMAP, 1, 25);
	struct vector second = ordered_events_flush(&queue, 40);

	assert_int_equal(first.count, 1);
	assert_int_equal(at(&second, 0)->kind, RECORD_MMAP);
	assert_int_equal(at(&second, 1)->time_ns, 30);
	vector_free_items(&first);
	vector_free_items(&second);
	vector_free(&queue.records);
}

static void only_the_samples_of_one_window_get_its_weight(void **state)
{
	struct ordered_events queue = { .backlog = &no_backlog };
	const uint64_t windows[] = { 7, 0, 8, 7 };

	for (size_t i = 0; i < 4; i++)
		add_sample(&queue, i, windows[i], 0);
	assert_int_equal(ordered_events_count_window(&queue, 7), 2);
	ordered_events_scale_window(&queue, 7, 2.5);
	for (size_t i = 0; i < 4; i++)
		assert_true(at(&queue.records, i)->sample.extra_weight == (windows[i] == 7 ? 2.5 : 0));
	vector_free_items(&queue.records);
}

/* Otherwise the samples of an open window would start a round at every wake-up. */
static void records_that_were_held_back_do_not_make_a_flush_due_again(void **state)
{
	struct ordered_events queue = { .backlog = &no_backlog };

	for (size_t i = 0; i < 64; i++) {
		assert_int_equal(ordered_events_is_due(&queue), i >= 32);
		add_sample(&queue, 100, 1, 1 << 16);
	}
	assert_int_equal(ordered_events_flush(&queue, 99).count, 0);
	assert_false(ordered_events_is_due(&queue));
	vector_free_items(&queue.records);
}

static void add_view(struct ordered_events *queue, pid_t tid, uint64_t time_ns, uint64_t caller)
{
	ordered_events_add_sample(
		queue,
		&(struct perf_record){ .tid = tid,
	                               time_ns,
	                               .window = 7,
	                               .sample = { 100, .user_depth = 2, .user_chain = (uint64_t[]){ 100, caller } } });
}

static void equal_samples_merge_but_not_across_a_mapping_or_a_flush(void **state)
{
	struct ordered_events queue = { .backlog = &no_backlog, .merges_samples = true };
	const uint32_t repeats[] = { 2, 0, 0, 0, 0, 1 };

	add_view(&queue, 1, 10, 200);
	add_view(&queue, 1, 11, 200);
	add_view(&queue, 1, 12, 200);
	add_view(&queue, 2, 13, 200);
	add_view(&queue, 1, 14, 300);
	add(&queue, RECORD_MMAP, 1, 20);
	add_view(&queue, 1, 15, 200); /* From a ring that was drained after the mapping's. */
	add_view(&queue, 1, 21, 200);
	add_view(&queue, 1, 22, 200);
	assert_int_equal(ordered_events_count_window(&queue, 7), 8);
	struct vector flushed = ordered_events_flush(&queue, 30);

	add_view(&queue, 1, 31, 200);
	assert_int_equal(queue.records.count, 1);
	ordered_events_free(&queue);
	assert_int_equal(flushed.count, 6);
	VECTOR_EACH (struct perf_record, record, &flushed) {
		assert_int_equal(record->kind == RECORD_SAMPLE ? record->sample.repeats : 0, repeats[record_index]);
		record_pool_free(record);
	}
	vector_free(&flushed);
}

static void a_stalled_analyser_costs_samples_before_mappings_and_both_ends_of_the_gap_are_marked(void **state)
{
	atomic_size_t backlog = 50 * mib;
	struct ordered_events queue = { .backlog = &backlog };

	assert_true(ordered_events_is_congested(&queue));
	add_sample(&queue, 10, 0, 0);
	add(&queue, RECORD_MMAP, 1, 20);
	add_sample(&queue, 30, 0, 0);
	add(&queue, RECORD_SWITCH_IN, 1, 40);
	struct vector flushed = ordered_events_flush(&queue, 50);

	assert_int_equal(queue.dropped, 2);
	assert_int_equal(flushed.count, 3);
	assert_true(at(&flushed, 0)->kind == RECORD_LOST && at(&flushed, 0)->time_ns == 10);
	assert_int_equal(at(&flushed, 1)->kind, RECORD_MMAP);
	assert_true(at(&flushed, 2)->kind == RECORD_LOST && at(&flushed, 2)->time_ns == 50);
	vector_free_items(&flushed);
	vector_free(&queue.records);
}

static void dropped_mappings_make_all_maps_stale_once_there_is_room(void **state)
{
	atomic_size_t backlog = 64 * mib;
	struct ordered_events queue = { .backlog = &backlog };

	add(&queue, RECORD_MMAP, 1, 10);
	assert_int_equal(ordered_events_flush(&queue, 20).count, 0);
	backlog = 0;
	struct vector flushed = ordered_events_flush(&queue, 30);

	assert_int_equal(flushed.count, 1);
	assert_true(at(&flushed, 0)->kind == RECORD_MAPS_STALE && at(&flushed, 0)->pid == 0);
	assert_int_equal(queue.dropped, 0);
	vector_free_items(&flushed);
	vector_free(&queue.records);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_leave_by_time_and_ties_by_arrival),
		cmocka_unit_test(a_later_record_waits_for_an_older_one_from_another_ring),
		cmocka_unit_test(only_the_samples_of_one_window_get_its_weight),
		cmocka_unit_test(records_that_were_held_back_do_not_make_a_flush_due_again),
		cmocka_unit_test(equal_samples_merge_but_not_across_a_mapping_or_a_flush),
		cmocka_unit_test(a_stalled_analyser_costs_samples_before_mappings_and_both_ends_of_the_gap_are_marked),
		cmocka_unit_test(dropped_mappings_make_all_maps_stale_once_there_is_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
