/* The measured calls of a made-up recording of two processes, narrowed to one of them or to a time. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/store/read/replay.h"
#include "src/store/write/writer.h"
#include "tests/unit/unit.h"

enum {
	OWN = 10,
	OTHER = 20,
	THREADS = 3,
	KEPT = 2, /* This many of the latest calls are kept here. */
};

static const struct target own_process = { TARGET_PROCESSES, .ids = { &(pid_t){ OWN }, 1, 1 } };
static const struct target both_processes = { TARGET_PROCESSES, .ids = { (pid_t[]){ OWN, OTHER }, 2, 2 } };

static struct {
	char *path, *part_path;
	struct writer writer;
	struct call_stats *stats;
	struct distribution walls, thread_walls[THREADS];
	uint64_t seconds;
	struct vector updates; /* What the last replay has delivered. */
} run;

static void open_writer(const char *path)
{
	assert_true(writer_open(&run.writer, path, &(struct recorded_settings){ .origin.time = 1 },
	                        &(struct writer_options){ 0 }));
}

static void write_update(struct update update)
{
	writer_add(&run.writer, &(struct write_item){ .update = &update });
}

static void close_writer(void)
{
	db_file_commit(&run.writer.file);
	writer_close(&run.writer);
}

/* Writes the totals so far, as those of the interval that begins at this second. */
static void write_totals(uint64_t second)
{
	struct call_stats *copy = calls_copy_stats(run.stats);

	copy->end_ns = (second + 1) * NS_PER_SECOND;
	write_update((struct update){ UPDATE_CALL_STATS, .call_stats = copy });
	calls_release_stats(copy);
}

static void write_interval(void)
{
	struct snapshot *snapshot = snapshot_create(run.stats->request.events);

	snapshot->begin_ns = ++run.seconds * NS_PER_SECOND;
	snapshot->end_ns = snapshot->begin_ns + NS_PER_SECOND;
	snapshot->time = (double)run.seconds;
	for (pid_t pid = OWN; pid <= OTHER; pid += OTHER - OWN) {
		struct row *row =
			row_create(&(struct task){ (uint64_t)pid, ROW_PROCESS, .pid = pid }, NULL, SLOT_FIRST_EVENT);

		row->process = row_copy_process_info(&(struct process_info){ 0 });
		vector_push(&snapshot->processes, row);
	}
	write_update((struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot });
	snapshot_release(snapshot);
}

static void end_interval(void)
{
	write_totals(run.seconds + 1);
	write_interval();
}

/* The threads OWN and OWN + 1 are of one process. */
static void measure(pid_t tid, uint64_t wall_ns, bool is_listed)
{
	struct function_calls *function = run.stats->functions;
	struct call call = { 1, function->all.counts.measured, tid == OTHER ? OTHER : OWN, tid,
		             .amounts = { wall_ns, wall_ns / 2 } };
	struct call_total more = { .counts = { 1, .measured = 1 }, .sums = { wall_ns, wall_ns / 2 } };
	size_t place = 0;

	while (place < function->threads.count && function->threads.items[place].tid != tid)
		place++;
	if (place == function->threads.count)
		ARRAY_PUSH(&function->threads, (struct call_total){ call.pid, .tid = tid });
	calls_add_total(&function->threads.items[place], &more);
	calls_add_total(&function->all, &more);
	distribution_add(&run.thread_walls[place], wall_ns);
	distribution_add(&run.walls, wall_ns);
	function->threads.items[place].wall = distribution_percentiles(&run.thread_walls[place]);
	function->all.wall = function->percentiles[AMOUNT_WALL] = distribution_percentiles(&run.walls);
	memcpy(function->wall_histogram, run.walls.counts, sizeof function->wall_histogram);
	calls_put(&function->latest, call.ordinal % KEPT, &call);
	if (is_listed)
		write_update((struct update){ UPDATE_CALLS, .calls = &(struct call_list){ .calls = { &call, 1, 1 } } });
}

static void forget_updates(void)
{
	VECTOR_EACH (struct update, update, &run.updates)
		source_free_update(update);
	vector_free(&run.updates);
}

/* Returns the last totals. */
static const struct function_calls *replay(const char *path, const struct target *target, uint64_t first)
{
	const struct function_calls *last = NULL;
	struct recording recording;

	forget_updates();
	assert_true(recording_open(&recording, path, &(struct error){ 0 }));
	recording.narrowed_to = target;
	struct reader_cursor *cursor =
		recording.reader->open_cursor(&recording, 1 << UPDATE_CALL_STATS | 1 << UPDATE_CALLS);

	recording.reader->seek(cursor, first, &run.updates);
	for (struct reader_item item; recording.reader->peek(cursor, &item);)
		vector_push(&run.updates, recording.reader->read(cursor));
	assert_string_equal(recording.database.failure.message, "");
	recording.reader->close_cursor(cursor);
	recording_close(&recording);
	VECTOR_EACH (const struct update, update, &run.updates)
		last = update->call_stats ? update->call_stats->functions : last;
	return last;
}

static const struct function_calls *save_and_replay(void)
{
	open_writer(run.part_path);
	VECTOR_EACH (const struct update, update, &run.updates)
		write_update(*update);
	close_writer();
	return replay(run.part_path, NULL, 1);
}

static uint64_t calls_in_histogram(const struct function_calls *function)
{
	uint64_t count = 0;

	for (size_t bin = 0; bin < LOG2_BINS; bin++)
		count += function->wall_histogram[bin];
	return count;
}

static void measure_both(bool is_listed)
{
	measure(OTHER, 200, is_listed);
	end_interval();
	measure(OWN, 10, is_listed);
	measure(OWN + 1, 30, is_listed);
	end_interval();
	measure(OWN, 20, is_listed);
	end_interval();
	measure(OTHER, 2, is_listed);
	end_interval();
	close_writer();
}

static void assert_has_own_totals(const struct function_calls *function)
{
	assert_int_equal(function->pid, OWN);
	assert_int_equal(function->threads.count, 2);
	assert_int_equal(function->all.counts.measured, 3);
	assert_int_equal(function->all.sums[AMOUNT_WALL], 60);
	assert_int_equal(function->latest.calls.count, 1);
	assert_int_equal(function->latest.calls.items->amounts[AMOUNT_WALL], 20);
}

static void assert_has_own_spreads(const struct function_calls *function)
{
	assert_has_own_totals(function);
	assert_memory_equal(&function->all.wall, &((struct percentiles){ 10, 20, 30, 30 }), sizeof(struct percentiles));
	assert_int_equal(function->percentiles[AMOUNT_CPU].p50, 10);
	assert_int_equal(calls_in_histogram(function), 3);
}

static void the_percentiles_are_worked_out_from_the_target_s_single_calls(void **state)
{
	measure_both(true);
	assert_has_own_spreads(replay(run.path, &own_process, run.seconds));
	assert_has_own_spreads(replay(run.path, &own_process, 1));
	assert_has_own_spreads(save_and_replay());
}

static void only_the_target_s_calls_are_listed_and_only_after_their_function_was_found(void **state)
{
	pid_t found_in = 0;
	uint64_t wall_ns = 0;

	measure_both(true);
	replay(run.path, &own_process, 1);
	VECTOR_EACH (const struct update, update, &run.updates) {
		found_in = update->call_stats ? update->call_stats->functions->pid : found_in;
		for (size_t i = 0; update->calls && i < update->calls->calls.count; i++) {
			assert_int_equal(found_in, OWN);
			wall_ns += update->calls->calls.items[i].amounts[AMOUNT_WALL];
		}
	}
	assert_int_equal(wall_ns, 60);
}

static void without_single_calls_the_totals_are_known_but_not_the_percentiles(void **state)
{
	measure_both(false);
	for (int is_saved = 0; is_saved < 2; is_saved++) {
		const struct function_calls *function =
			is_saved ? save_and_replay() : replay(run.path, &own_process, 1);

		assert_has_own_totals(function);
		assert_int_equal(function->all.wall.max, 0);
		assert_int_equal(calls_in_histogram(function), 0);
	}
	assert_int_equal(calls_in_histogram(replay(run.path, &both_processes, 1)), 5);
}

static void a_lone_thread_has_the_percentiles_of_its_wall_time(void **state)
{
	measure(OTHER, 200, false);
	measure(OWN, 10, false);
	end_interval();
	close_writer();
	assert_int_equal(replay(run.path, &own_process, 1)->all.wall.max, 10);
}

static void calls_of_other_processes_alone_are_not_given_as_zero(void **state)
{
	measure(OTHER, 200, true);
	end_interval();
	close_writer();
	const struct function_calls *function = replay(run.path, &own_process, 1);

	assert_int_equal(function->pid, 0);
	assert_non_null(strstr(function->refusal.message, "no call of it in these processes"));
}

static void the_calls_of_unlisted_threads_count_only_if_they_must_be_the_target_s(void **state)
{
	measure(OWN, 10, false);
	measure(OWN + 1, 10, false);
	run.stats->functions->threads.count--;
	end_interval();
	close_writer();
	assert_int_equal(replay(run.path, &both_processes, 1)->all.counts.measured, 2);
	assert_non_null(strstr(replay(run.path, &own_process, 1)->refusal.message, "does not list"));
}

/* The function is first probed in the other process. */
static void a_report_that_ends_early_has_the_totals_of_the_calls_that_it_lists(void **state)
{
	struct recording recording;
	uint64_t listed = 0;
	uint64_t measured = 0;

	end_interval();
	measure(OWN, 10, true);
	write_interval();
	write_interval();
	measure(OWN, 20, true); /* The analyser has fallen behind. */
	write_totals(2);
	measure(OWN, 30, false);
	end_interval();
	close_writer();
	assert_true(recording_open(&recording, run.path, &(struct error){ 0 }));
	struct source *source = replay_open(
		&(struct replay_setup){ &recording, .view = RUN_CALLS, .first = 1, .last = 2 }, &(struct error){ 0 });

	for (struct update *update; (update = source->take(source)); source_free_update(update)) {
		listed += update->calls ? update->calls->calls.count : 0;
		measured = update->call_stats ? update->call_stats->functions->all.counts.measured : measured;
	}
	source->close(source);
	recording_close(&recording);
	assert_int_equal(listed, 2);
	assert_int_equal(measured, 2);
}

static int begin_run(void **state)
{
	memset(&run, 0, sizeof run);
	run.path = alloc_format("test-call-narrowing-%d.db", getpid());
	run.part_path = alloc_format("test-call-narrowing-%d-part.db", getpid());
	run.stats = calls_retain_stats(alloc_zeroed(1, sizeof *run.stats));
	run.stats->request = (struct call_request){ 1, { "f" }, 1, .events = event_list_create() };
	run.stats->functions->pid = OTHER;
	open_writer(run.path);
	end_interval();
	return 0;
}

static int end_run(void **state)
{
	unlink(run.path);
	unlink(run.part_path);
	free(run.path);
	free(run.part_path);
	calls_release_stats(run.stats);
	distribution_free(&run.walls);
	for (size_t i = 0; i < THREADS; i++)
		distribution_free(&run.thread_walls[i]);
	forget_updates();
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_percentiles_are_worked_out_from_the_target_s_single_calls,
		                                begin_run, end_run),
		cmocka_unit_test_setup_teardown(
			only_the_target_s_calls_are_listed_and_only_after_their_function_was_found, begin_run, end_run),
		cmocka_unit_test_setup_teardown(without_single_calls_the_totals_are_known_but_not_the_percentiles,
		                                begin_run, end_run),
		cmocka_unit_test_setup_teardown(a_lone_thread_has_the_percentiles_of_its_wall_time, begin_run, end_run),
		cmocka_unit_test_setup_teardown(calls_of_other_processes_alone_are_not_given_as_zero, begin_run,
		                                end_run),
		cmocka_unit_test_setup_teardown(the_calls_of_unlisted_threads_count_only_if_they_must_be_the_target_s,
		                                begin_run, end_run),
		cmocka_unit_test_setup_teardown(a_report_that_ends_early_has_the_totals_of_the_calls_that_it_lists,
		                                begin_run, end_run),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
