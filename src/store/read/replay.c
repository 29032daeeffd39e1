#include "src/store/read/replay.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/store/read/replay_part.h"

#define AT_ONCE 1 /* A time that is long past. To timerfd, 0 would mean never. */
#define NEVER UINT64_MAX

enum {
	LEAD_IN = 120 /* A seek also delivers this many earlier intervals, for the charts. */
};

/* After reading for this long, the replay lets the screen draw and take keys. */
static const uint64_t time_slice_ns = 50 * NS_PER_MS;
static const uint64_t refresh_period_ns = 500 * NS_PER_MS;

struct replay {
	struct source source; /* First, so that one pointer is both. */
	struct replay_setup setup;
	struct recording *recording;
	const struct reader_ops *reader;
	struct reader_cursor *cursor;
	struct reader_cursor *scan; /* A second cursor, while the screen scans all snapshots; otherwise NULL. */
	struct replay_part part; /* Only for a report. */
	struct strip *strip; /* Only for the screen. */
	uint64_t strip_intervals; /* How many it has. */
	bool is_strip_final;
	uint64_t strip_told_ns;
	struct vector updates; /* Those that wait to be taken. */
	bool has_ended;
	bool needs_seek; /* After damage, the cursor is not where the screen is. */
	uint64_t goal; /* The interval to read up to without delay; or 0. */
	double speed;
	uint64_t recorded_ns, played_ns; /* A moment of the recording, and when it was played. */
	uint64_t slice_end_ns, armed_ns;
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

/* A refused request has ended the run only if that was a report of what it asked for. Otherwise it is a notice. */
static bool is_refusal_final(const struct replay *replay)
{
	const struct recorded_settings *run = &replay->recording->run;

	return !replay->setup.for_screen && !run->on_screen && !replay->recording->is_folder &&
	       run->view == replay->setup.view &&
	       (run->view == RUN_CALLS || run->view == RUN_PROFILE || run->view == RUN_SYSCALLS);
}

static void read_item(struct replay *replay)
{
	struct update *update = replay->reader->read(replay->cursor);

	if (!update)
		return;
	if (update->kind == UPDATE_CALLS_REFUSED && !is_refusal_final(replay))
		update->kind = UPDATE_NOTICE;
	if (replay->setup.for_screen)
		vector_push(&replay->updates, update);
	else
		replay_part_add(&replay->part, update, &replay->updates);
}

static void end_report(struct replay *replay)
{
	replay_part_end(&replay->part, &replay->updates);
	replay->has_ended = true;
}

static void step_for_report(struct replay *replay)
{
	struct reader_item item;
	bool has_item = replay->reader->peek(replay->cursor, &item);

	if (has_item && item.interval <= replay->goal)
		read_item(replay);
	else if (has_item && replay->part.awaits_call_totals)
		replay_part_add_late(&replay->part, replay->reader->read(replay->cursor), &replay->updates);
	else if (database_ok(&replay->recording->database))
		end_report(replay);
}

static void end_scan(struct replay *replay)
{
	if (replay->scan)
		replay->reader->close_cursor(replay->scan);
	replay->scan = NULL;
}

static void step_in_scan(struct replay *replay)
{
	struct reader_item item;
	struct update *update = replay->reader->peek(replay->scan, &item) ? replay->reader->read(replay->scan) : NULL;

	post(replay, (struct update){ UPDATE_SCANNED, .snapshot = update ? update->snapshot : NULL });
	if (!update)
		end_scan(replay);
	free(update);
}

/* Ties the recording's clock to ours, at the present interval. */
static void set_pace(struct replay *replay)
{
	replay->recorded_ns = replay->cursor->end_ns;
	replay->played_ns = clock_now();
}

static void arrive(struct replay *replay)
{
	replay->goal = 0;
	set_pace(replay);
	if (replay->speed == 0)
		post(replay, (struct update){ .kind = UPDATE_PAUSE });
}

/* Returns the time at which there is more to do: 0 to go straight on, or NEVER. */
static uint64_t step_for_screen(struct replay *replay)
{
	struct recording *recording = replay->recording;
	struct reader_item item = { 0 };
	bool has_item = replay->reader->peek(replay->cursor, &item);
	double ahead_ns = (double)delta_u64(replay->recorded_ns, item.ns);
	uint64_t due_ns =
		has_item && replay->speed > 0 ? replay->played_ns + (uint64_t)(ahead_ns / replay->speed) : NEVER;

	if (has_item && (replay->goal ? item.interval <= replay->goal : due_ns <= clock_now())) {
		read_item(replay);
		if (replay->cursor->intervals_read > recording->extent.intervals)
			replay->reader->refresh(recording);
	} else if (replay->goal) {
		arrive(replay);
	} else if (!has_item && replay->speed > 0 && recording->extent.is_finished) {
		replay->speed = 0;
		arrive(replay);
	} else {
		replay->reader->refresh(recording);
		return recording->extent.is_finished && replay->speed == 0
		               ? NEVER
		               : min_u64(due_ns, clock_now() + refresh_period_ns);
	}
	return 0;
}

/* False if the strip lacks nothing. Damage that only the strip has met leaves a gap in it. */
static bool extend_strip(struct replay *replay)
{
	struct recording *recording = replay->recording;
	const struct recording_extent *extent = &recording->extent;

	if (replay->strip_intervals >= extent->intervals && replay->is_strip_final == extent->is_finished)
		return false;
	replay->is_strip_final = extent->is_finished;
	replay->strip_intervals = replay->reader->add_to_strip(recording, replay->strip_intervals + 1, replay->strip);
	recording_forget_failure(recording);
	if (replay->strip_intervals >= extent->intervals || clock_now() > replay->strip_told_ns + refresh_period_ns) {
		replay->strip_told_ns = clock_now();
		post(replay, (struct update){ .kind = UPDATE_STRIP });
	}
	return true;
}

static void fail(struct replay *replay)
{
	const struct database *database = &replay->recording->database;
	/* A copy that was taken during a write is sound up to the torn pages, so its report gets its totals. */
	bool is_torn = database->lacks_log && !replay->setup.for_screen;

	post(replay,
	     (struct update){ is_torn ? UPDATE_NOTICE : UPDATE_FAILURE,
	                      .message = alloc_string(is_torn ? "the totals cover only what comes before the damage"
	                                                      : database->failure.message) });
	if (replay->setup.for_screen)
		post(replay, (struct update){ .kind = UPDATE_PAUSE });
	else
		end_report(replay);
	if (replay->scan)
		post(replay, (struct update){ .kind = UPDATE_SCANNED });
	end_scan(replay);
	replay->has_ended = true;
}

static struct update *take_update(struct source *source)
{
	struct replay *replay = (struct replay *)source;
	uint64_t next_ns = 0;

	replay->slice_end_ns = replay->slice_end_ns ? replay->slice_end_ns : clock_now() + time_slice_ns;
	while (replay->updates.count == 0 && !next_ns) {
		if (replay->has_ended)
			next_ns = NEVER;
		else if (!database_ok(&replay->recording->database))
			fail(replay);
		else if (!replay->setup.for_screen)
			step_for_report(replay);
		else if (!replay->goal && clock_now() >= replay->slice_end_ns)
			next_ns = AT_ONCE;
		else if (replay->scan && !replay->goal)
			step_in_scan(replay);
		else if ((next_ns = step_for_screen(replay)) && database_ok(&replay->recording->database) &&
		         extend_strip(replay))
			next_ns = 0;
	}
	if (next_ns)
		replay->slice_end_ns = 0;
	wake_at(replay, next_ns ? next_ns : AT_ONCE);
	return vector_shift(&replay->updates);
}

/* The kinds of update that are wanted beside snapshots, as bits. */
static unsigned kinds_for(const struct replay_setup *setup)
{
	unsigned messages = 1 << UPDATE_NOTICE | 1 << UPDATE_CALLS_REFUSED;

	if (setup->is_for_saving)
		return messages | 1 << UPDATE_PROFILE | 1 << UPDATE_CALL_STATS | 1 << UPDATE_CALLS;
	if (setup->for_screen || (setup->has_all_views && setup->view != RUN_CALLS))
		return messages | 1 << UPDATE_PROFILE | 1 << UPDATE_CALL_STATS;
	if (setup->view == RUN_CALLS)
		return messages | 1 << UPDATE_CALL_STATS | 1 << UPDATE_CALLS |
		       (setup->has_all_views ? 1U << UPDATE_PROFILE : 0);
	return setup->view == RUN_TASKS ? messages : messages | 1 << UPDATE_PROFILE;
}

/* After a failure, lets the screen go to another part of the recording. */
static void recover(struct replay *replay)
{
	replay->reader->close_cursor(replay->cursor);
	recording_clear_failure(replay->recording);
	replay->cursor = replay->reader->open_cursor(replay->recording, kinds_for(&replay->setup));
	replay->has_ended = false;
	replay->needs_seek = true;
	replay->goal = 0;
	replay->speed = 0;
}

static void seek(struct replay *replay, const struct replay_position *position)
{
	struct recording *recording = replay->recording;
	uint64_t here = replay->cursor->intervals_read;

	replay->speed = position->speed;
	set_pace(replay);
	if (!position->interval && position->time == 0)
		return;
	replay->reader->refresh(recording);
	replay->goal = position->interval ? min_u64(position->interval, recording->extent.intervals)
	                                  : replay->reader->interval_at(recording, position->time);
	replay->goal = max_u64(replay->goal, recording->extent.dropped_intervals + 1);
	if (!replay->needs_seek && replay->goal >= here && replay->goal - here <= LEAD_IN)
		return;
	replay->needs_seek = false;
	post(replay, (struct update){ .kind = UPDATE_JUMP });
	replay->reader->seek(replay->cursor, max_u64(1, delta_u64(LEAD_IN, replay->goal)), &replay->updates);
}

static void send_command(struct source *source, const struct command *command)
{
	struct replay *replay = (struct replay *)source;

	if (replay->has_ended && replay->setup.for_screen)
		recover(replay);
	if (command->kind == COMMAND_SEEK)
		seek(replay, &command->position);
	if (command->kind == COMMAND_SCAN || command->kind == COMMAND_END_SCAN)
		end_scan(replay);
	if (command->kind == COMMAND_SCAN)
		replay->scan = replay->reader->open_cursor(replay->recording, 0);
	if (command->kind == COMMAND_READ_CODE) {
		struct annotation *code =
			replay->reader->annotation(replay->recording, command->profile, command->symbol);

		if (!code)
			fail(replay);
		post(replay, (struct update){ UPDATE_CODE, .code = code });
	}
	if (command->kind == COMMAND_STOP && !replay->has_ended && !replay->setup.for_screen)
		end_report(replay);
	wake_at(replay, AT_ONCE);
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
	replay->reader->close_cursor(replay->cursor);
	end_scan(replay);
	replay_part_free(&replay->part);
	if (replay->strip)
		strip_free(replay->strip);
	free(replay->strip);
	close(source->fd);
	free(replay);
}

static void begin_report(struct replay *replay)
{
	const struct replay_setup *setup = &replay->setup;
	struct vector earlier = { 0 };

	replay->goal = setup->last ? setup->last : setup->recording->extent.intervals;
	replay->reader->seek(replay->cursor, setup->first, &earlier);
	replay_part_begin(&replay->part, setup, &earlier, &replay->updates);
}

/* A page that gets no profile for each interval takes the recorded findings, which name their functions. */
static void read_whole_strip(struct replay *replay)
{
	replay->source.strip = replay->strip = alloc_zeroed(1, sizeof *replay->strip);
	while (extend_strip(replay))
		continue;
}

struct source *replay_open(const struct replay_setup *setup, struct error *err)
{
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

	if (fd < 0) {
		error_set(err, "cannot set up the replay (%s); raise ulimit -n", strerror(errno));
		return NULL;
	}
	struct replay *replay = alloc_zeroed(1, sizeof *replay);

	replay->source = (struct source){ fd,
		                          take_update,
		                          send_command,
		                          close_replay,
		                          &setup->recording->extent,
		                          suspend_replay,
		                          .abilities = SOURCE_CAN_SEEK };
	replay->setup = *setup;
	replay->recording = setup->recording;
	replay->reader = setup->recording->reader;
	replay->cursor = replay->reader->open_cursor(replay->recording, kinds_for(&replay->setup));
	if (setup->for_screen) {
		replay->source.strip = replay->strip = alloc_zeroed(1, sizeof *replay->strip);
		seek(replay, &(struct replay_position){ .interval = setup->first });
	} else {
		if (setup->has_all_views && setup->wants_only_last_profile)
			read_whole_strip(replay);
		begin_report(replay);
	}
	wake_at(replay, AT_ONCE);
	return &replay->source;
}
