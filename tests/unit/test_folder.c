/* A flight recorder's folder, written from made-up processes and read back. */
#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/store/folder.h"
#include "src/store/read/replay.h"
#include "src/store/write/sink.h"
#include "tests/unit/unit.h"

/* Within a run, its id serves as its serial too. */
struct actor {
	pid_t pid, ppid;
	const char *name;
};

static struct {
	char *path;
	struct sink *sink;
	struct event_list *events;
	double time;
	uint64_t end_ns;
} flight;

#define INTERVAL(...) add_interval((const struct actor[]){ __VA_ARGS__, { 0 } })

static void start_run(uint64_t bound)
{
	struct sink_setup setup = { flight.path,
		                    { .origin.time = flight.time, .interval_ns = NS_PER_SECOND },
		                    .retention.bytes = bound };

	flight.sink = folder_sink_open(&setup, &(struct error){ 0 });
	assert_non_null(flight.sink);
}

static void end_run(void)
{
	assert_string_equal(flight.sink->failure.message, "");
	flight.sink->close(flight.sink, false);
	assert_string_equal(flight.sink->remark.message, "");
	free(flight.sink);
}

static void add_interval(const struct actor *actors)
{
	struct snapshot *snapshot = snapshot_create(flight.events);

	snapshot->begin_ns = flight.end_ns;
	snapshot->end_ns = flight.end_ns += NS_PER_SECOND;
	snapshot->time = ++flight.time;
	for (const struct actor *actor = actors; actor->pid; actor++) {
		struct task task = { (uint64_t)actor->pid, ROW_PROCESS, .pid = actor->pid };

		text_copy_clean(task.name, sizeof task.name, actor->name);
		struct row *row = row_create(&task, NULL, row_slots(flight.events));

		row->process = row_copy_process_info(&(struct process_info){ .ppid = actor->ppid });
		vector_push(&snapshot->processes, row);
	}
	flight.sink->write(flight.sink,
	                   &(struct write_item){ .update = &(struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot } });
	flight.sink->commit(flight.sink);
	flight.sink->maintain(flight.sink, &(struct error){ 0 });
	snapshot_release(snapshot);
}

/* A segment has at most an hour. */
static void end_segment(void)
{
	flight.time += 3600;
}

/* For the caller to free. */
static char *segment_path(size_t position)
{
	struct segment_names names = { 0 };

	assert_true(folder_list(flight.path, &names));
	char *path = position < names.all.count ? folder_segment_path(flight.path, &names.all.items[position]) : NULL;

	free(names.all.items);
	return path;
}

/* What a report of only the last interval gets. `target` may be NULL. */
static struct snapshot *replay_last(const struct target *target)
{
	struct snapshot *snapshot = NULL;
	struct recording recording;
	struct error err;

	assert_true(recording_open(&recording, flight.path, &err));
	recording.narrowed_to = target;
	struct source *source = replay_open(
		&(struct replay_setup){ &recording, .view = RUN_TASKS, .first = recording.extent.intervals }, &err);

	while (!snapshot) {
		struct update *update = source->take(source);

		assert_int_not_equal(update->kind, UPDATE_END);
		snapshot = update->snapshot ? snapshot_retain(update->snapshot) : NULL;
		source_free_update(update);
	}
	source->close(source);
	recording_close(&recording);
	return snapshot;
}

/* The names of the last interval's processes that belong to the one with this name or, without a name, this id. */
static const char *family_of(char *name, pid_t pid)
{
	struct target target = { TARGET_PROCESSES, .ids = { &pid, !name, 1 },
		                 .names = { (void *[]){ name }, !!name, 1 } };
	struct snapshot *snapshot = replay_last(&target);
	static char names[256];

	*names = '\0';
	VECTOR_EACH (const struct row, process, &snapshot->processes)
		text_append(names, sizeof names, "%s%s", *names ? " " : "", process->task.name);
	snapshot_release(snapshot);
	return names;
}

static void descendants_are_found_when_their_ancestors_are_in_no_segment_any_more(void **state)
{
	start_run(1 << 30);
	INTERVAL({ 1, 0, "init" }, { 2, 1, "other" }, { 3, 1, "launcher" });
	INTERVAL({ 1, 0, "init" }, { 2, 1, "other" }, { 3, 1, "launcher" }, { 4, 3, "sh" }, { 5, 4, "daemon" });
	end_segment();
	INTERVAL({ 1, 0, "init" }, { 2, 1, "other" }, { 3, 1, "renamed" }, { 5, 1, "daemon" });
	INTERVAL({ 1, 0, "init" }, { 2, 1, "other" }, { 5, 1, "daemon" }, { 6, 5, "worker" }, { 7, 6, "job" });
	end_run();
	start_run(1 << 30);
	INTERVAL({ 1, 0, "init" }, { 2, 1, "other" }, { 5, 1, "daemon" }, { 7, 1, "job" });
	end_segment();
	INTERVAL({ 1, 0, "init" }, { 2, 1, "other" }, { 5, 1, "daemon" }, { 7, 1, "job" }, { 8, 7, "late" });
	end_run();
	for (int dropped = 0; dropped < 3; dropped++) {
		char *path = segment_path(0);

		assert_int_equal(unlink(path), 0);
		free(path);
	}
	assert_string_equal(family_of("launcher", 0), "daemon job late");
	assert_string_equal(family_of(NULL, 4), "daemon job late");
	assert_string_equal(family_of("worker", 0), "job late");
	assert_string_equal(family_of("other", 0), "other");
	assert_string_equal(family_of("renamed", 0), "");
}

static void a_child_stays_one_when_its_parent_takes_another_name(void **state)
{
	start_run(1 << 30);
	INTERVAL({ 1, 0, "script" }, { 2, 1, "helper" }, { 3, 2, "job" });
	end_segment();
	INTERVAL({ 1, 0, "server" }, { 2, 1, "helper" }, { 3, 2, "job" });
	end_run();
	assert_string_equal(family_of("script", 0), "helper job");
}

static void a_restart_uses_no_serial_of_a_segment_before_the_last(void **state)
{
	start_run(1 << 30);
	INTERVAL({ 1, 0, "init" }, { 9, 1, "brief" });
	end_segment();
	INTERVAL({ 1, 0, "init" });
	end_run();
	start_run(1 << 30);
	INTERVAL({ 1, 0, "init" });
	end_run();
	start_run(1 << 30);
	INTERVAL({ 1, 0, "init" }, { 8, 1, "new" });
	end_run();
	struct snapshot *snapshot = replay_last(NULL);

	assert_int_equal(((const struct row *)snapshot->processes.items[0])->task.serial, 1);
	assert_true(((const struct row *)snapshot->processes.items[1])->task.serial > 9);
	snapshot_release(snapshot);
}

/* A history of snapshots keeps to its bound by that figure. */
static void a_replayed_snapshot_says_how_much_memory_it_takes(void **state)
{
	start_run(1 << 30);
	INTERVAL({ 1, 0, "init" });
	end_run();
	struct snapshot *snapshot = replay_last(&(struct target){ TARGET_PROCESSES, .ids = { &(pid_t){ 1 }, 1, 1 } });

	assert_true(snapshot->fresh_bytes >= sizeof(struct row));
	snapshot_release(snapshot);
}

static void an_open_query_costs_neither_old_segments_nor_a_gap(void **state)
{
	sqlite3 *query = NULL;

	start_run(1 << 20);
	INTERVAL({ 1, 0, "init" });
	end_segment();
	INTERVAL({ 1, 0, "init" });
	char *oldest = segment_path(0);
	char *newest = segment_path(1);

	assert_int_equal(sqlite3_open(newest, &query), SQLITE_OK);
	assert_int_equal(sqlite3_exec(query, "BEGIN; SELECT * FROM intervals", NULL, NULL, NULL), SQLITE_OK);
	for (int i = 0; i < 450; i++)
		INTERVAL({ 1, 0, "init" });
	sqlite3_close(query);
	end_run();
	assert_int_equal(access(oldest, F_OK), 0);
	free(oldest);
	free(newest);
}

static int name_folder(void **state)
{
	flight.path = alloc_format("test-folder-%d", getpid());
	flight.events = event_list_create();
	flight.time = clock_unix_seconds();
	flight.end_ns = clock_now();
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	int result = nftw(flight.path, remove_entry, 2, FTW_DEPTH | FTW_PHYS);

	free(flight.path);
	event_list_release(flight.events);
	return result;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(descendants_are_found_when_their_ancestors_are_in_no_segment_any_more,
		                                name_folder, remove_folder),
		cmocka_unit_test_setup_teardown(a_child_stays_one_when_its_parent_takes_another_name, name_folder,
		                                remove_folder),
		cmocka_unit_test_setup_teardown(a_restart_uses_no_serial_of_a_segment_before_the_last, name_folder,
		                                remove_folder),
		cmocka_unit_test_setup_teardown(a_replayed_snapshot_says_how_much_memory_it_takes, name_folder,
		                                remove_folder),
		cmocka_unit_test_setup_teardown(an_open_query_costs_neither_old_segments_nor_a_gap, name_folder,
		                                remove_folder),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
