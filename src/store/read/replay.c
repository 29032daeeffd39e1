#include "src/store/read/replay.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/store/read/range_totals.h"
#include "src/store/read/sql_reader.h"

#define NEVER UINT64_MAX

enum {
	LEAD_IN = 120 /* The intervals that come before the one that is jumped to, for the charts. */
};

/* After reading for this long it lets the screen draw and take keys. */
static const uint64_t turn_ns = 50 * NS_PER_MS;
static const uint64_t growth_period_ns = 500 * NS_PER_MS;

struct replay {
	struct source source; /* First, so that a source is its `struct replay`. */
	struct replay_setup setup;
	struct sql_reader tape, scan;
	struct range_totals window;
	struct vector updates; /* Those that wait. */
	bool is_scanning, has_ended;
	bool is_lost; /* After damage, the tape is not where the screen is. */
	uint64_t goal; /* The interval to get to without delay; or 0. */
	double speed;
	uint64_t tape_ns, played_ns; /* A moment of the recording, and when it was played. */
	uint64_t turn_end_ns, armed_ns;
};

static void post(struct replay *replay, struct update update)
{
	vector_push(&replay->updates, alloc_copy(&update, sizeof update));
}

static void wake_at(struct replay *replay, uint64_t ns)
{
	struct itimerspec setting = { .it_value = clock_to_timespec(ns == NEVER ? 0 : ns) };

	if (ns != replay->armed_ns)
		timerfd_settime(replay->source.fd, TFD_TIMER_ABSTIME, &setting, NULL);
	replay->armed_ns = ns;
}

static void wake_now(struct replay *replay)
{
	wake_at(replay, 1);
}

static void read_item(struct replay *replay, enum sql_reader_item item)
{
	struct update *update = sql_reader_read(&replay->tape, item);
	const struct run_info *run = &replay->setup.recording->run;

	if (!update)
		return;
	/* Only in a report did a refusal end the run. */
	if (update->kind == UPDATE_CALLS_REFUSED &&
	    (replay->setup.for_screen || run->on_screen || run->view != replay->setup.view))
		update->kind = UPDATE_NOTICE;
	if (!replay->setup.for_screen && replay->setup.is_range)
		range_totals_apply(&replay->window, update);
	vector_push(&replay->updates, update);
}

/* Whether the next item belongs to this interval or to one before it. */
static bool is_within(const struct replay *replay, enum sql_reader_item item, uint64_t ns, uint64_t interval)
{
	const struct sql_reader *tape = &replay->tape;

	if (item == SQL_READER_END || tape->intervals_read != interval)
		return item != SQL_READER_END && tape->intervals_read < interval;
	return item == SQL_READER_ENTRY && (interval == replay->setup.recording->extent.intervals ||
	                                    ns <= sql_reader_settled_ns(tape, &tape->intervals.head));
}

static void end_report(struct replay *replay)
{
	const struct recording *recording = replay->setup.recording;
	struct outcome outcome = { ENDED_BY_REQUEST, -1, .is_unknown = true };

	const char *notice = recording->extent.is_finished
	                             ? "the recording was cut short, as by a kill or a full disk; if it is a copy, a "
	                               "-wal file beside the original has more"
	                             : "the recording is still being written; replay it again for more";

	if (!recording->extent.has_end && database_ok(&recording->database))
		post(replay, (struct update){ UPDATE_NOTICE, .message = alloc_string(notice) });
	post(replay,
	     (struct update){ UPDATE_END, .outcome = recording->extent.has_end ? recording->ending.outcome : outcome });
	replay->has_ended = true;
}

static void step_for_report(struct replay *replay)
{
	uint64_t ns = 0;
	enum sql_reader_item item = sql_reader_peek(&replay->tape, &ns);

	if (is_within(replay, item, ns, replay->goal))
		read_item(replay, item);
	else if (database_ok(&replay->setup.recording->database))
		end_report(replay);
}

static void step_in_scan(struct replay *replay)
{
	struct interval_row head;
	struct snapshot *snapshot =
		interval_reader_find(replay->scan.intervals.database, ++replay->scan.intervals_read, &head)
			? interval_reader_read(&replay->scan.intervals, &head)
			: NULL;

	replay->is_scanning = snapshot != NULL;
	post(replay, (struct update){ UPDATE_SCANNED, .snapshot = snapshot });
}

static void set_pace(struct replay *replay)
{
	replay->tape_ns = replay->tape.intervals.head.snapshot.end_ns;
	replay->played_ns = clock_now();
}

static void arrive(struct replay *replay)
{
	replay->goal = 0;
	set_pace(replay);
	if (replay->speed == 0)
		post(replay, (struct update){ .kind = UPDATE_PAUSE });
}

/* Returns when there is more to do. */
static uint64_t step_for_screen(struct replay *replay)
{
	struct recording *recording = replay->setup.recording;
	uint64_t ns = 0;
	enum sql_reader_item item = sql_reader_peek(&replay->tape, &ns);
	uint64_t due_ns = replay->speed > 0 ? replay->played_ns +
	                                              (uint64_t)((double)delta_u64(replay->tape_ns, ns) / replay->speed)
	                                    : NEVER;

	if (replay->goal ? is_within(replay, item, ns, replay->goal)
	                 : item != SQL_READER_END && due_ns <= clock_now()) {
		read_item(replay, item);
		if (replay->tape.intervals_read > recording->extent.intervals)
			recording_refresh(recording);
	} else if (replay->goal) {
		arrive(replay);
	} else if (item == SQL_READER_END && replay->speed > 0 && recording->extent.is_finished) {
		replay->speed = 0;
		arrive(replay);
	} else {
		recording_refresh(recording);
		return min_u64(item == SQL_READER_END ? NEVER : due_ns,
		               recording->extent.is_finished && replay->speed == 0 ? NEVER
		                                                                   : clock_now() + growth_period_ns);
	}
	return 0;
}

static void fail(struct replay *replay)
{
	const struct database *database = &replay->setup.recording->database;
	/* A copy that was taken during a write is sound up to the pages that were being written, so it gets its totals.
	 */
	bool is_torn = database->lacks_log && !replay->setup.for_screen;

	post(replay,
	     (struct update){ is_torn ? UPDATE_NOTICE : UPDATE_FAILURE,
	                      .message = alloc_string(is_torn ? "the totals cover only what comes before the damage"
	                                                      : database->failure.message) });
	if (replay->setup.for_screen)
		post(replay, (struct update){ .kind = UPDATE_PAUSE });
	else
		end_report(replay);
	if (replay->is_scanning)
		post(replay, (struct update){ .kind = UPDATE_SCANNED });
	replay->is_scanning = false;
	replay->has_ended = true;
}

static struct update *take_update(struct source *source)
{
	struct replay *replay = (struct replay *)source;
	uint64_t next_ns = 0;

	replay->turn_end_ns = replay->turn_end_ns ? replay->turn_end_ns : clock_now() + turn_ns;
	while (replay->updates.count == 0 && !next_ns) {
		if (replay->has_ended)
			next_ns = NEVER;
		else if (!database_ok(&replay->setup.recording->database))
			fail(replay);
		else if (!replay->setup.for_screen)
			step_for_report(replay);
		else if (!replay->goal && clock_now() >= replay->turn_end_ns)
			next_ns = 1;
		else if (replay->is_scanning && !replay->goal)
			step_in_scan(replay);
		else
			next_ns = step_for_screen(replay);
	}
	if (next_ns)
		replay->turn_end_ns = 0;
	wake_at(replay, next_ns ? next_ns : 1);
	return vector_shift(&replay->updates);
}

static unsigned kinds_for(const struct replay_setup *setup)
{
	unsigned messages = 1 << ENTRY_NOTICE | 1 << ENTRY_REFUSAL;

	if (setup->for_screen)
		return messages | 1 << ENTRY_PROFILE | 1 << ENTRY_CALL_STATS;
	if (setup->view == RUN_CALLS)
		return messages | 1 << ENTRY_CALL_STATS | 1 << ENTRY_CALLS;
	return setup->view == RUN_PROFILE ? messages | 1 << ENTRY_PROFILE : messages;
}

static void open_tapes(struct replay *replay)
{
	sql_reader_open(&replay->tape, replay->setup.recording, kinds_for(&replay->setup));
	sql_reader_open(&replay->scan, replay->setup.recording, 0);
}

static void recover(struct replay *replay)
{
	sql_reader_close(&replay->tape);
	sql_reader_close(&replay->scan);
	recording_clear_failure(replay->setup.recording);
	open_tapes(replay);
	replay->has_ended = false;
	replay->is_lost = true;
	replay->goal = 0;
	replay->speed = 0;
}

static void go(struct replay *replay, const struct replay_position *position)
{
	struct recording *recording = replay->setup.recording;
	uint64_t here = replay->tape.intervals_read;

	replay->speed = position->speed;
	set_pace(replay);
	if (!position->interval && position->time == 0)
		return;
	recording_refresh(recording);
	replay->goal = position->interval ? min_u64(position->interval, recording->extent.intervals)
	                                  : recording_interval_at(recording, position->time);
	if (!replay->is_lost && replay->goal >= here && replay->goal - here <= LEAD_IN)
		return;
	replay->is_lost = false;
	post(replay, (struct update){ .kind = UPDATE_JUMP });
	sql_reader_seek(&replay->tape, max_u64(1, delta_u64(LEAD_IN, replay->goal)), &replay->updates);
}

static void send_command(struct source *source, const struct command *command)
{
	struct replay *replay = (struct replay *)source;

	if (replay->has_ended && replay->setup.for_screen)
		recover(replay);
	if (command->kind == COMMAND_SEEK)
		go(replay, &command->position);
	if (command->kind == COMMAND_SCAN || command->kind == COMMAND_END_SCAN) {
		replay->is_scanning = command->kind == COMMAND_SCAN;
		replay->scan.intervals_read = 0;
	}
	if (command->kind == COMMAND_READ_CODE) {
		struct annotation *code = sql_reader_code(&replay->tape, command->profile, command->symbol);

		if (!code)
			fail(replay);
		post(replay, (struct update){ UPDATE_CODE, .code = code });
	}
	if (command->kind == COMMAND_STOP && !replay->has_ended && !replay->setup.for_screen)
		end_report(replay);
	wake_now(replay);
}

/* A replay has no target, and holds no lock on the file between updates. */
static void suspend_replay(struct source *source, bool is_suspended)
{
}

static void close_replay(struct source *source)
{
	struct replay *replay = (struct replay *)source;

	VECTOR_EACH (struct update, update, &replay->updates)
		source_free_update(update);
	vector_free(&replay->updates);
	sql_reader_close(&replay->tape);
	sql_reader_close(&replay->scan);
	range_totals_free(&replay->window);
	close(source->fd);
	free(replay);
}

static void begin_report(struct replay *replay)
{
	const struct replay_setup *setup = &replay->setup;
	struct vector earlier = { 0 };

	replay->goal = setup->last ? setup->last : setup->recording->extent.intervals;
	sql_reader_seek(&replay->tape, setup->first, &earlier);
	VECTOR_EACH (struct update, update, &earlier) {
		if (update->profile)
			replay->window.earlier = profile_retain(update->profile);
		if (update->profile || (update->call_stats && !update->call_stats->is_running))
			source_free_update(update);
		else
			vector_push(&replay->updates, update);
	}
	vector_free(&earlier);
	if (replay->tape.calls.stats && replay->tape.calls.stats->is_running)
		post(replay,
		     (struct update){ UPDATE_NOTICE,
		                      .message = alloc_string("the totals of calls count from when the probes began; "
		                                              "add up the listed calls for this part alone") });
}

struct source *replay_open(const struct replay_setup *setup, struct error *err)
{
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

	if (fd < 0) {
		error_set(err, "cannot set up the replay (%s); raise ulimit -n", strerror(errno));
		return NULL;
	}
	struct replay *replay = alloc_zeroed(1, sizeof *replay);

	replay->source = (struct source){
		fd, take_update, send_command, close_replay, &setup->recording->extent, suspend_replay
	};
	replay->setup = *setup;
	open_tapes(replay);
	if (setup->for_screen)
		go(replay, &(struct replay_position){ .interval = setup->first });
	else
		begin_report(replay);
	wake_now(replay);
	return &replay->source;
}
