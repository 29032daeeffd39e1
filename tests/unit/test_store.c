/* Writing a recording and reading it back, without a target. */
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/store/read/recording.h"
#include "src/store/write/recorder.h"
#include "src/store/write/writer.h"
#include "tests/unit/unit.h"

enum {
	INTERVALS = 600
};

static const struct recorded_settings run = { .origin.time = 1 };

struct world {
	unsigned seed;
	uint64_t serial;
	struct event_list *events;
};

static unsigned roll(struct world *world, unsigned sides)
{
	return (unsigned)rand_r(&world->seed) % sides;
}

static struct count any_count(struct world *world)
{
	enum value_state state = roll(world, 3) ? VALUE_EXACT : (enum value_state)roll(world, VALUE_UNSUPPORTED + 1);
	struct count count = { .counted_ns = (float)roll(world, 1000),
		               .missed_ns = (float)roll(world, 1000) + 1,
		               .state = state };

	count.may_be_high = state == VALUE_ESTIMATED && roll(world, 2);
	if (count_is_known(count) && roll(world, 3))
		count.number = roll(world, 1000000) * (roll(world, 9) ? 1 : 1e7 / 3);
	return count;
}

static struct row *any_row(struct world *world, const struct row *old, enum row_kind kind)
{
	struct task task = old ? old->task : (struct task){ ++world->serial, .kind = kind };
	struct figure figures[SLOT_LIMIT];

	task.state = "RSD"[roll(world, 3)];
	task.processor = (int)roll(world, 2);
	if (!old || !roll(world, 9))
		snprintf(task.name, sizeof task.name, "é'%u", roll(world, 99));
	for (size_t slot = 0; slot < row_slots(world->events); slot++) {
		figures[slot].interval = any_count(world);
		figures[slot].total = old && slot < SLOT_FIRST_EVENT && roll(world, 9)
		                              ? count_add(old->figures[slot].total, figures[slot].interval)
		                              : any_count(world);
	}
	return row_create(&task, figures, row_slots(world->events));
}

/* Some stay as they are, some change, some go, and some come. */
static void evolve(struct world *world, const struct vector *olds, struct vector *rows, enum row_kind kind,
                   bool has_switched)
{
	for (size_t i = 0; i <= olds->count; i++) {
		struct row *old = i < olds->count ? olds->items[i] : NULL;

		if (old ? !roll(world, 20) : roll(world, 2))
			continue;
		struct row *row = old && !has_switched && roll(world, 2) ? row_retain(old) : any_row(world, old, kind);

		vector_push(rows, row);
		if (row == old || kind != ROW_PROCESS)
			continue;
		row->process = row_copy_process_info(&(struct process_info){ .threads = roll(world, 2) });
		row->process->command_line = shared_text_create(roll(world, 9) ? "a b" : "");
		evolve(world, old ? &old->process->rows : &(struct vector){ 0 }, &row->process->rows, ROW_THREAD,
		       has_switched);
	}
}

static struct snapshot *next_snapshot(struct world *world, const struct snapshot *last)
{
	bool switches = !last || !roll(world, 250);

	if (switches) {
		event_list_release(world->events);
		world->events = event_list_create();
		for (unsigned left = 1 + roll(world, 5); left > 0; left--)
			world->events->events[world->events->count++] = (struct event){
				left, { (char)('a' + left) }, .scope = SCOPE_USER, .asked_scope = SCOPE_BOTH
			};
	}
	struct snapshot *snapshot = snapshot_create(world->events);

	snapshot->begin_ns = last ? last->end_ns : 1;
	snapshot->end_ns = snapshot->begin_ns + NS_PER_SECOND;
	snapshot->time = 1e9 + (double)snapshot->end_ns / NS_PER_SECOND;
	evolve(world, last ? &last->processes : &(struct vector){ 0 }, &snapshot->processes, ROW_PROCESS, switches);
	return snapshot;
}

static void assert_same_count(struct count a, struct count b)
{
	assert_int_equal(a.state, b.state);
	assert_true(a.number == b.number || !count_is_known(a));
	assert_true(count_coverage(a) == count_coverage(b));
	assert_true(a.may_be_high == b.may_be_high || a.state != VALUE_ESTIMATED);
}

static void assert_same_rows(const struct vector *expected, const struct vector *actual, size_t slots)
{
	assert_int_equal(expected->count, actual->count);
	VECTOR_EACH (const struct row, a, expected) {
		const struct row *b = actual->items[a_index];

		assert_int_equal(a->task.serial, b->task.serial);
		assert_int_equal(a->task.state, b->task.state);
		assert_int_equal(a->task.processor, b->task.processor);
		assert_string_equal(a->task.name, b->task.name);
		for (size_t slot = 0; slot < slots; slot++) {
			assert_same_count(a->figures[slot].interval, b->figures[slot].interval);
			assert_true(a->figures[slot].interval.state != VALUE_ESTIMATED ||
			            a->figures[slot].interval.missed_ns == b->figures[slot].interval.missed_ns);
			assert_same_count(a->figures[slot].total, b->figures[slot].total);
		}
		if (!a->process)
			continue;
		assert_int_equal(a->process->threads, b->process->threads);
		assert_int_equal(!a->process->command_line, !b->process->command_line);
		assert_same_rows(&a->process->rows, &b->process->rows, slots);
	}
}

static void assert_next_is(struct recording *recording, struct reader_cursor *cursor, const struct snapshot *expected)
{
	struct reader_item item;

	assert_true(recording->reader->peek(cursor, &item));
	assert_int_equal(item.ns, expected->end_ns);
	struct update *update = recording->reader->read(cursor);

	assert_string_equal(recording->database.failure.message, "");
	assert_int_equal(update->snapshot->end_ns, expected->end_ns);
	assert_true(event_list_equals(update->snapshot->events, expected->events));
	assert_same_rows(&expected->processes, &update->snapshot->processes, row_slots(expected->events));
	source_free_update(update);
}

static void write_and_read_any_snapshots(const char *path, bool is_segment)
{
	struct snapshot *snapshots[INTERVALS + 1] = { 0 };
	struct world world = { .seed = 1 };
	struct recording recording;
	struct writer writer;
	struct error err;

	assert_true(writer_open(&writer, path, &run, &(struct writer_options){ .is_segment = is_segment }));
	for (size_t i = 1; i <= INTERVALS; i++) {
		snapshots[i] = next_snapshot(&world, snapshots[i - 1]);
		writer_add(&writer, &(struct write_item){
					    .update = &(struct update){ UPDATE_SNAPSHOT, .snapshot = snapshots[i] } });
	}
	db_file_commit(&writer.file);
	writer_close(&writer);
	assert_true(recording_open(&recording, path, &err));
	assert_true(database_number(&recording.database, "SELECT count(DISTINCT whole) - max(list) FROM intervals", 0) >
	            0);
	assert_int_equal(recording.database.packs != NULL, is_segment);
	struct reader_cursor *cursor = recording.reader->open_cursor(&recording, 0);

	for (size_t i = 1; i <= INTERVALS; i++)
		assert_next_is(&recording, cursor, snapshots[i]);
	for (int jumps = 0; jumps < 20; jumps++) {
		size_t interval = 1 + roll(&world, INTERVALS - 1);

		recording.reader->seek(cursor, interval, NULL);
		assert_next_is(&recording, cursor, snapshots[interval]);
		assert_next_is(&recording, cursor, snapshots[interval + 1]);
	}
	recording.reader->close_cursor(cursor);
	recording_close(&recording);
	for (size_t i = 1; i <= INTERVALS; i++)
		snapshot_release(snapshots[i]);
	event_list_release(world.events);
}

static void any_snapshots_come_back_in_order_and_after_jumps(void **state)
{
	write_and_read_any_snapshots(*state, false);
}

static void they_do_so_from_packs_too(void **state)
{
	write_and_read_any_snapshots(*state, true);
}

/* Each step changes all of the latest calls, as in a busy program. */
static void a_seek_reads_the_totals_of_calls_from_their_latest_keyframe(void **state)
{
	struct world world = { .seed = 4 };
	struct snapshot *snapshot = NULL;
	struct event_list *events = event_list_create();
	struct vector updates = { 0 };
	struct recording recording;
	struct writer writer;
	struct error err;

	assert_true(writer_open(&writer, *state, &run, &(struct writer_options){ 0 }));
	for (uint64_t step = 1; step <= INTERVALS; step++) {
		struct call_stats *stats = calls_retain_stats(alloc_zeroed(1, sizeof *stats));
		struct snapshot *next = next_snapshot(&world, snapshot);

		stats->request = (struct call_request){ 1, .function_count = 1, .events = event_list_retain(events) };
		stats->end_ns = next->end_ns;
		stats->functions->all.counts.measured = stats->functions->wall_histogram[0] = step;
		for (size_t i = 0; i < CALLS_KEPT; i++)
			calls_put(&stats->functions->latest, i, &(struct call){ (double)step, .ordinal = i });
		writer_add(&writer,
		           &(struct write_item){ .update = &(struct update){ UPDATE_SNAPSHOT, .snapshot = next } });
		writer_add(&writer, &(struct write_item){
					    .update = &(struct update){ UPDATE_CALL_STATS, .call_stats = stats } });
		calls_release_stats(stats);
		snapshot_release(snapshot);
		snapshot = next;
	}
	database_run(&writer.file.database, "DELETE FROM call_steps WHERE entry < 300");
	db_file_commit(&writer.file);
	writer_close(&writer);
	assert_true(recording_open(&recording, *state, &err));
	struct reader_cursor *cursor = recording.reader->open_cursor(&recording, 1 << UPDATE_CALL_STATS);

	recording.reader->seek(cursor, INTERVALS, &updates);
	assert_string_equal(recording.database.failure.message, "");
	struct update *update = vector_shift(&updates);

	assert_int_equal(update->call_stats->functions->all.counts.measured, INTERVALS - 1);
	assert_int_equal(update->call_stats->functions->latest.calls.count, CALLS_KEPT);
	source_free_update(update);
	vector_free(&updates);
	recording.reader->close_cursor(cursor);
	recording_close(&recording);
	snapshot_release(snapshot);
	event_list_release(events);
	event_list_release(world.events);
}

/* The recorder's thread starts only after the updates have come, as if the disk had stood still. */
static void unwritten_updates_are_bounded_and_the_gap_is_recorded(void **state)
{
	struct world world = { .seed = 2 };
	struct error err;
	struct recorder *recorder = recorder_create(&(struct sink_setup){ *state, .run = run }, &err);
	struct mailbox_listener *listener = recorder_listener(recorder);
	struct snapshot *last = NULL;
	struct recording recording;

	for (int i = 0; i < 10; i++) {
		struct snapshot *snapshot = next_snapshot(&world, last);

		snapshot->fresh_bytes = 10 << 20;
		listener->receive(listener,
		                  source_copy_update(&(struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot }));
		snapshot_release(last);
		last = snapshot;
	}
	recorder_start(recorder, &(struct source){ 0 });
	assert_false(recorder_close(recorder, &(struct outcome){ 0 }, &err));
	assert_non_null(strstr(err.message, "has gaps"));
	assert_true(recording_open(&recording, *state, &err));
	assert_int_equal(recording.extent.intervals, 7);
	assert_int_equal(database_number(&recording.database,
	                                 "SELECT count(*) FROM entries WHERE message LIKE '%lacks 3 intervals%'", 0),
	                 1);
	recording_close(&recording);
	snapshot_release(last);
	event_list_release(world.events);
}

/* Records two steps of a call request whose one event never gives a call anything but 0. */
static void record_calls(const char *path, bool counts_in_between)
{
	struct world world = { .seed = 3 };
	struct snapshot *snapshot = next_snapshot(&world, NULL);
	struct call_stats *stats = calls_retain_stats(alloc_zeroed(1, sizeof *stats));
	struct call_list calls = { 0 };
	atomic_bool has_counted = false;
	struct writer writer;

	stats->request = (struct call_request){ 1, { "f" }, 1, .events = event_list_create() };
	stats->request.events->events[stats->request.events->count++] = (struct event){ 1,
		                                                                        "cycles",
		                                                                        .scope = SCOPE_USER,
		                                                                        .asked_scope = SCOPE_USER,
		                                                                        .via_perf = true,
		                                                                        .has_counted = &has_counted };
	ARRAY_PUSH(&calls.calls, (struct call){ .time = 1 });
	assert_true(writer_open(&writer, path, &run, &(struct writer_options){ 0 }));
	writer_add(&writer,
	           &(struct write_item){ .update = &(struct update){ UPDATE_CALL_STATS, .call_stats = stats } });
	has_counted = counts_in_between;
	writer_add(&writer, &(struct write_item){ .update = &(struct update){ UPDATE_CALLS, .calls = &calls } });
	writer_add(&writer,
	           &(struct write_item){ .update = &(struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot } });
	db_file_commit(&writer.file);
	writer_close(&writer);
	free(calls.calls.items);
	calls_release_stats(stats);
	snapshot_release(snapshot);
	event_list_release(world.events);
}

/* Checks the replay, and the SQL view too. */
static void assert_call_has(const char *path, enum value_state state, int known_rows)
{
	struct recording recording;
	struct call_request request;
	struct error err;

	assert_true(recording_open(&recording, path, &err));
	assert_true(recording.reader->call_request(&recording, 0, &request));
	assert_int_equal(calls_amount(&request, &(struct call){ 0 }, AMOUNT_FIRST_EVENT).state, state);
	event_list_release(request.events);
	sqlite3_db_config(recording.database.handle, SQLITE_DBCONFIG_ENABLE_VIEW, 1, NULL);
	sqlite3_db_config(recording.database.handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 1, NULL);
	assert_int_equal(
		database_number(&recording.database, "SELECT count(count) FROM call_figures WHERE event = 'cycles'", 0),
		known_rows);
	assert_true(database_ok(&recording.database));
	recording_close(&recording);
}

static void an_event_that_never_counted_is_unknown_for_a_call(void **state)
{
	record_calls(*state, false);
	assert_call_has(*state, VALUE_NOT_COUNTED, 0);
}

static void an_event_that_began_to_count_late_has_true_zeros(void **state)
{
	record_calls(*state, true);
	assert_call_has(*state, VALUE_EXACT, 1);
}

struct sample_row {
	uint64_t id;
	double added;
};

/* clang-format off */
#define ROW struct sample_row
static const struct sql_table before = { "grown", "id", true, COLUMNS(COLUMN("id", id)) };
static const struct sql_table grown = { "grown", "id", true, COLUMNS(
	COLUMN("id", id), COLUMN("added", added, .since = 2)) };
static const struct sql_table added = { "added", "id", true, COLUMNS(COLUMN("id", id)), .since = 2 };
/* clang-format on */

static void a_later_table_or_column_is_absent_from_an_older_file(void **state)
{
	struct sample_row row = { 0, NAN };
	struct db_file file;

	assert_true(db_file_create(&file, *state, 1, false));
	sql_table_create(&file.database, &before);
	sql_table_write(&file.database, &before, &(struct sample_row){ .id = 7 });
	assert_true(sql_table_find(&file.database, &grown, 7, &row));
	assert_true(row.id == 7 && isnan(row.added));
	assert_false(sql_table_find(&file.database, &added, 7, &row));
	assert_true(database_ok(&file.database));
	db_file_close(&file);
}

static void a_later_column_is_read_and_checked_in_its_own_format(void **state)
{
	struct sample_row row = { 0, NAN };
	struct db_file file;

	assert_true(db_file_create(&file, *state, 2, false));
	sql_table_create(&file.database, &grown);
	sql_table_write(&file.database, &grown, &(struct sample_row){ 7, 0.5 });
	assert_true(sql_table_find(&file.database, &grown, 7, &row) && row.added == 0.5);
	database_run(&file.database, "UPDATE grown SET added = 1");
	assert_false(sql_table_find(&file.database, &grown, 7, &row));
	assert_false(database_ok(&file.database));
	db_file_close(&file);
}

static int name_file(void **state)
{
	*state = alloc_format("test-store-%d.db", getpid());
	return 0;
}

static int remove_file(void **state)
{
	unlink(*state);
	free(*state);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(any_snapshots_come_back_in_order_and_after_jumps, name_file,
		                                remove_file),
		cmocka_unit_test_setup_teardown(they_do_so_from_packs_too, name_file, remove_file),
		cmocka_unit_test_setup_teardown(a_seek_reads_the_totals_of_calls_from_their_latest_keyframe, name_file,
		                                remove_file),
		cmocka_unit_test_setup_teardown(unwritten_updates_are_bounded_and_the_gap_is_recorded, name_file,
		                                remove_file),
		cmocka_unit_test_setup_teardown(an_event_that_never_counted_is_unknown_for_a_call, name_file,
		                                remove_file),
		cmocka_unit_test_setup_teardown(an_event_that_began_to_count_late_has_true_zeros, name_file,
		                                remove_file),
		cmocka_unit_test_setup_teardown(a_later_table_or_column_is_absent_from_an_older_file, name_file,
		                                remove_file),
		cmocka_unit_test_setup_teardown(a_later_column_is_read_and_checked_in_its_own_format, name_file,
		                                remove_file),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
