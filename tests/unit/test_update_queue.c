#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/store/write/update_queue.h"
#include "tests/unit/unit.h"

enum {
	LIVING_NS = 7,
	BRIEF_NS = 3,
};

static struct row *make_row(struct task task, double interval, double total)
{
	struct figure figures[SLOT_FIRST_EVENT] = { { count_exact(interval, 1), count_exact(total, 1) } };
	struct row *row = row_create(&task, figures, COUNT_OF(figures));

	row->process = task.kind == ROW_THREAD ? NULL : row_copy_process_info(&(struct process_info){ 0 });
	return row;
}

/* Tasks that are born and end in interval `number`, after those of the interval before, which linger. */
static void add_brief(struct vector *rows, enum row_kind kind, uint64_t number, uint64_t count)
{
	for (uint64_t i = number > 1 ? 0 : count; i < 2 * count; i++) {
		struct task task = { 2 * (number * count + i) + (kind == ROW_THREAD), kind,
			             i < count ? ROW_LINGERING : ROW_JUST_ENDED, .pid = 1 };

		vector_push(rows, make_row(task, i < count ? 0 : BRIEF_NS, BRIEF_NS));
	}
}

/* One process lives throughout. In each interval, `brief` processes and as many of its threads come and go. */
static void post_interval(struct update_queue *queue, struct event_list *events, uint64_t number, uint64_t brief)
{
	struct snapshot *snapshot = snapshot_create(events);
	struct row *living = make_row((struct task){ 1, ROW_PROCESS, .pid = 1 }, LIVING_NS, (double)number * LIVING_NS);

	snapshot->begin_ns = (number - 1) * NS_PER_SECOND;
	snapshot->end_ns = number * NS_PER_SECOND;
	snapshot->own_cpu_ns = 1;
	vector_push(&snapshot->processes, living);
	add_brief(&living->process->rows, ROW_THREAD, number, brief);
	add_brief(&snapshot->processes, ROW_PROCESS, number, brief);
	update_queue_post(queue,
	                  alloc_copy(&(struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot }, sizeof(struct update)));
}

/* What a report would make of the updates. */
struct reader {
	uint64_t intervals, end_ns, own_cpu_ns, notices;
	uint64_t ended, largest;
	double living_ns, living_total_ns, brief_ns, brief_total_ns;
};

static void read_ended(struct reader *reader, const struct vector *rows)
{
	VECTOR_EACH (const struct row, row, rows) {
		assert_ptr_equal(row_find(rows, row->task.serial), row);
		if (row->task.life != ROW_JUST_ENDED)
			continue;
		reader->ended += row->task.kind == ROW_PROCESS || row->task.kind == ROW_THREAD;
		reader->brief_ns += row->figures[SLOT_CPU].interval.number;
		reader->brief_total_ns += row->figures[SLOT_CPU].total.number;
	}
	reader->largest = max_u64(reader->largest, rows->count);
}

static struct reader read_all(struct update_queue *queue)
{
	struct reader reader = { 0 };

	for (struct update *update; (update = update_queue_take(queue)); source_free_update(update)) {
		const struct snapshot *snapshot = update->snapshot;

		reader.notices += update->kind == UPDATE_NOTICE;
		if (!snapshot)
			continue;
		const struct row *living = snapshot->processes.items[0];

		assert_int_equal(snapshot->begin_ns, reader.end_ns);
		reader.end_ns = snapshot->end_ns;
		reader.intervals++;
		reader.own_cpu_ns += snapshot->own_cpu_ns;
		reader.living_ns += living->figures[SLOT_CPU].interval.number;
		reader.living_total_ns = living->figures[SLOT_CPU].total.number;
		read_ended(&reader, &snapshot->processes);
		read_ended(&reader, &living->process->rows);
	}
	return reader;
}

static struct reader stall(uint64_t intervals, uint64_t brief)
{
	struct event_list *events = event_list_create();
	struct update_queue *queue = update_queue_create();

	for (uint64_t number = 1; number <= intervals; number++)
		post_interval(queue, events, number, brief);
	struct reader reader = read_all(queue);

	assert_int_equal(reader.intervals, UPDATE_QUEUE_UPDATES + 1);
	assert_int_equal(reader.end_ns, intervals * NS_PER_SECOND);
	assert_int_equal(reader.own_cpu_ns, intervals);
	assert_int_equal(reader.living_ns, intervals * LIVING_NS);
	assert_int_equal(reader.living_total_ns, intervals * LIVING_NS);
	assert_int_equal(reader.brief_ns, 2 * intervals * brief * BRIEF_NS);
	assert_int_equal(reader.brief_total_ns, 2 * intervals * brief * BRIEF_NS);
	update_queue_destroy(queue);
	event_list_release(events);
	return reader;
}

static void a_stalled_reader_gets_one_long_interval_with_every_count_and_exit(void **state)
{
	struct reader reader = stall(200, 2);

	assert_int_equal(reader.ended, 2 * 200 * 2);
	assert_int_equal(reader.notices, 0);
}

static void exits_beyond_the_bound_are_summed_with_a_notice(void **state)
{
	struct reader reader = stall(UPDATE_QUEUE_UPDATES + 60, 500);

	assert_in_range(reader.largest, UPDATE_QUEUE_EXITS / 2, UPDATE_QUEUE_EXITS / 2 + 3 * 500);
	assert_int_equal(reader.notices, 1);
}

static void intervals_are_not_joined_across_a_switch_of_events(void **state)
{
	struct event_list *events[] = { event_list_create(), event_list_create() };
	struct update_queue *queue = update_queue_create();

	for (uint64_t number = 1; number <= 200; number++)
		post_interval(queue, events[number > 100], number, 0);
	assert_int_equal(read_all(queue).intervals, UPDATE_QUEUE_UPDATES + 2);
	update_queue_destroy(queue);
	event_list_release(events[0]);
	event_list_release(events[1]);
}

static void each_call_is_listed_or_counted_as_unlisted(void **state)
{
	const size_t lists = 600;
	const size_t length = 1000;
	struct update_queue *queue = update_queue_create();
	uint64_t listed = 0;
	uint64_t unlisted = 0;

	for (size_t i = 0; i < lists; i++) {
		struct update calls = { UPDATE_CALLS, .calls = alloc_zeroed(1, sizeof(struct call_list)) };
		struct update stats = { UPDATE_CALL_STATS,
			                .call_stats = calls_retain_stats(alloc_zeroed(1, sizeof(struct call_stats))) };

		calls.calls->calls.items = alloc_zeroed(length, sizeof(struct call));
		calls.calls->calls.count = length;
		stats.call_stats->request.events = event_list_create();
		stats.call_stats->is_running = i + 1 < lists;
		update_queue_post(queue, alloc_copy(&calls, sizeof calls));
		update_queue_post(queue, alloc_copy(&stats, sizeof stats));
	}
	for (struct update *update; (update = update_queue_take(queue)); source_free_update(update)) {
		listed += update->calls ? update->calls->calls.count : 0;
		unlisted = update->call_stats ? update->call_stats->unlisted : unlisted;
	}
	assert_in_range(listed * sizeof(struct call), UPDATE_QUEUE_BYTES / 2,
	                UPDATE_QUEUE_BYTES + length * sizeof(struct call));
	assert_int_equal(listed + unlisted, lists * length);
	update_queue_destroy(queue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stalled_reader_gets_one_long_interval_with_every_count_and_exit),
		cmocka_unit_test(exits_beyond_the_bound_are_summed_with_a_notice),
		cmocka_unit_test(intervals_are_not_joined_across_a_switch_of_events),
		cmocka_unit_test(each_call_is_listed_or_counted_as_unlisted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
