/*
 * The sink of a flight recorder. It writes one segment after another, each of which stands by itself, and makes room
 * before every write. When the disk fails it leaves a gap, and tries again.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/model/profile_sum.h"
#include "src/store/write/ancestor_writer.h"
#include "src/store/write/folder_resume.h"

enum {
	SEGMENTS_PER_BOUND = 8, /* So that dropping one loses little. */
	MAX_SEGMENT_BYTES = 16 << 20,
	MAX_SEGMENT_INTERVALS = 3600, /* These bound the time that a seek takes. */
	NEW_SEGMENT_BYTES = 256 << 10, /* The most that a segment without intervals takes, with its sidecars. */
	MAX_REPEATED_NOTICES = 20,
};

static const double longest_segment_seconds = 3600;
static const uint64_t retry_period_ns = 5 * NS_PER_SECOND;

struct folder_sink {
	struct sink sink; /* First, so that one pointer is both. */
	struct sink_setup setup;
	struct folder_space space;
	struct folder_end end; /* Where the folder has left off. It moves on with each commit. */
	uint64_t first_number; /* Of this run's first segment. */

	struct writer writer;
	bool is_open;
	struct segment_name name; /* Of the open segment, or else of the next. */
	double begin_time;
	uint64_t committed; /* How many of the open segment's intervals are safe. */
	bool has_begun, has_committed; /* An interval of this run has come, and one is safe. */
	uint64_t retry_ns;
	struct error trouble; /* Why no segment is open; or empty. */
	struct error news; /* A notice for the user; or empty. */

	/* What each segment begins with. */
	struct vector notices, metrics; /* Owned. */
	struct call_stats *calls; /* Retained: the latest; or NULL. */

	struct profile *profile; /* Retained: the latest; or NULL. */
	struct profile_sum *part; /* What the profile has gained in the open segment; or NULL. */
	unsigned parts; /* How many the open segment has had. */
};

static struct database *database_of(struct folder_sink *folder)
{
	return &folder->writer.file.database;
}

/* A run that has not begun may yet be refused, so it deletes only what its own first bytes need. */
static bool make_room(struct folder_sink *folder, uint64_t bytes, struct error *err)
{
	const double check_period_seconds = 2;
	double next_check_time = clock_unix_seconds() +
	                         fmin(check_period_seconds, (double)folder->setup.run.interval_ns / NS_PER_SECOND);
	struct folder_space *space = &folder->space;

	if (!folder->has_begun)
		return space->bytes > space->retention.bytes || folder_space_make_room(space, bytes, err);
	return folder_space_expire(space, next_check_time, err) && folder_space_make_room(space, bytes, err);
}

static void write_update(struct folder_sink *folder, struct update update)
{
	writer_add(&folder->writer, &(struct write_item){ &update, .received_ns = clock_now() });
}

static void close_segment(struct folder_sink *folder, bool deletes)
{
	if (!folder->is_open)
		return;
	if (deletes || !folder->committed)
		db_file_delete(&folder->writer.file);
	else
		folder->name.number++;
	writer_close(&folder->writer);
	folder->name.intervals_before += folder->committed;
	folder->is_open = false;
	profile_sum_close(folder->part);
	folder->part = NULL;
}

/* Leaves a gap from here on, unless not even the first interval could be written. */
static void note_trouble(struct folder_sink *folder, const struct error *why)
{
	bool is_lost = folder->is_open && folder->writer.file.is_lost;

	if (!folder->has_committed)
		folder->sink.failure = *why;
	else if (is_lost)
		error_set(&folder->news,
		          "the newest file in %s was deleted or changed; the recording goes on in a new one",
		          folder->sink.name);
	else if (!*folder->trouble.message)
		error_set(&folder->news, "the recording has a gap from now on, until this is mended: %s", why->message);
	if (!is_lost) {
		folder->trouble = *why;
		folder->sink.has_gaps = true;
		error_set(&folder->sink.remark, "%s has gaps: %s", folder->sink.name, why->message);
	}
	folder->name.number += is_lost; /* So that a replay does not count on its intervals. */
	folder->retry_ns = is_lost ? 0 : clock_now() + retry_period_ns;
	close_segment(folder, false);
}

static void commit(struct sink *sink)
{
	struct folder_sink *folder = (struct folder_sink *)sink;
	struct database *database = database_of(folder);
	uint64_t bound = folder->setup.retention.bytes;

	if (!folder->is_open)
		return;
	uint64_t bytes = db_file_bytes_after_commit(&folder->writer.file);

	if (bound && bytes + NEW_SEGMENT_BYTES / 4 > bound && database_ok(database))
		error_set(&database->failure,
		          "one interval of this run takes more room in %s than --keep allows; give at least %" PRIu64
		          "M",
		          sink->name, (SEGMENTS_PER_BOUND * bytes >> 20) + 1);
	if (database_ok(database) && make_room(folder, bytes, &database->failure))
		db_file_commit(&folder->writer.file);
	if (!database_ok(database)) {
		note_trouble(folder, &database->failure);
		return;
	}
	folder->committed = folder->writer.intervals.current.id;
	folder->has_committed |= folder->committed > 0;
	folder->end.last_serial = max_u64(folder->end.last_serial, folder_resume_last_serial(database));
	if (folder->committed)
		folder->end.end_ns =
			folder->writer.intervals.current.snapshot.end_ns + folder->end.renumbering.clock_shift_ns;
	if (folder->committed && *folder->trouble.message) {
		error_set(&folder->news, "the recording in %s goes on", sink->name);
		folder->trouble = (struct error){ 0 };
	}
}

static void open_segment(struct folder_sink *folder, double time)
{
	struct writer_options options = { folder->setup.omits_arguments, true, &folder->end.renumbering,
		                          folder_first_id(folder->first_number), folder->end.last_serial };
	struct error err;

	if (!folder_space_claim(&folder->space, &err) || !make_room(folder, NEW_SEGMENT_BYTES, &err)) {
		note_trouble(folder, &err);
		return;
	}
	folder->begin_time = time;
	folder->name.time = floor(time);
	char *path = folder_segment_path(folder->space.path, &folder->name);

	folder->is_open = true;
	folder->committed = folder->parts = 0;
	writer_open(&folder->writer, path, &folder->setup.run, &options);
	free(path);
	VECTOR_EACH (const struct metric_definition, definition, &folder->metrics)
		writer_add(&folder->writer, &(struct write_item){ .definition = definition });
	VECTOR_EACH (char, notice, &folder->notices)
		write_update(folder, (struct update){ UPDATE_NOTICE, .message = notice });
	if (folder->calls && folder->calls->is_running)
		write_update(folder, (struct update){ UPDATE_CALL_STATS, .call_stats = folder->calls });
	if (database_ok(database_of(folder)))
		folder->sink.segments++;
	else
		note_trouble(folder, &database_of(folder)->failure);
}

static bool is_full(struct folder_sink *folder, const struct snapshot *next)
{
	const struct retention *retention = &folder->setup.retention;
	uint64_t intervals = folder->writer.intervals.current.id;
	double seconds = retention->ns ? (double)retention->ns / NS_PER_SECOND / SEGMENTS_PER_BOUND : INFINITY;
	uint64_t bytes = retention->bytes ? retention->bytes / SEGMENTS_PER_BOUND : UINT64_MAX;
	/* Left to grow, a log that a query holds would take the room of all other segments. */
	uint64_t used = db_file_bytes(&folder->writer.file) + db_file_held_log_bytes(&folder->writer.file);

	/* The clock may have been set back. */
	return intervals > 0 && (intervals >= MAX_SEGMENT_INTERVALS || next->time < folder->begin_time ||
	                         next->time - folder->begin_time > fmin(seconds, longest_segment_seconds) ||
	                         used >= min_u64(bytes, MAX_SEGMENT_BYTES));
}

static void prepare_for_first_snapshot(struct folder_sink *folder, const struct snapshot *first)
{
	const struct folder_space *space = &folder->space;

	/* The folder's clock stands still in a gap, so that no rate is taken over time that was not recorded. */
	if (folder->end.end_ns)
		folder->end.renumbering.clock_shift_ns = folder->end.end_ns - first->begin_ns;
	if (!space->segments.count)
		return;
	char *path = folder_segment_path(space->path, &space->segments.items[space->segments.count - 1].name);

	db_file_begin(&folder->writer.file);
	ancestor_writer_add(database_of(folder), first, path);
	free(path);
}

/* Segments begin only here, so that the profile and the calls of an interval stay with it. */
static void prepare_for_snapshot(struct folder_sink *folder, const struct snapshot *snapshot)
{
	folder->has_begun = true;
	if (folder->end.last)
		renumbering_match(&folder->end.renumbering, folder->end.last, snapshot);
	snapshot_release(folder->end.last);
	folder->end.last = NULL;
	if (folder->is_open && is_full(folder, snapshot)) {
		write_update(folder,
		             (struct update){ UPDATE_END, .outcome = { ENDED_BY_LIMIT, -1, .is_unknown = true } });
		commit(&folder->sink);
		close_segment(folder, false);
	}
	if (!folder->is_open && clock_now() >= folder->retry_ns)
		open_segment(folder, snapshot->time - snapshot_seconds(snapshot));
	if (folder->is_open && !folder->writer.intervals.last)
		prepare_for_first_snapshot(folder, snapshot);
}

static void write_profile(struct folder_sink *folder, struct profile *profile)
{
	bool goes_on = folder->profile && folder->profile->names == profile->names;

	if (folder->is_open && (!folder->part || !goes_on)) {
		struct sampling sampling = profile->sampling;

		sampling.id = folder_first_id(folder->name.number) + 1 + folder->parts++;
		profile_sum_close(folder->part);
		folder->part = profile_sum_open(&sampling);
	}
	if (folder->is_open) {
		profile_sum_add(folder->part, profile, goes_on ? folder->profile : NULL, NULL);
		struct profile *copy = profile_copy(profile_sum_profile(folder->part));

		write_update(folder, (struct update){ UPDATE_PROFILE, .profile = copy });
		profile_release(copy);
	}
	profile_release(folder->profile);
	folder->profile = profile_retain(profile);
}

static void write_code(struct folder_sink *folder, const struct annotation *code)
{
	if (!folder->part || code->sampling_id != folder->profile->sampling.id)
		return;
	struct annotation renamed = { .sampling_id = profile_sum_profile(folder->part)->sampling.id,
		                      .symbol = profile_sum_find_symbol(folder->part, code->symbol),
		                      .remark = code->remark };

	renamed.instructions = code->instructions;
	renamed.lines = code->lines;
	if (renamed.symbol)
		write_update(folder, (struct update){ UPDATE_CODE, .code = &renamed });
}

static void remember(struct folder_sink *folder, const struct write_item *item)
{
	const struct update *update = item->update;

	if (item->definition)
		vector_push(&folder->metrics, alloc_copy(item->definition, sizeof *item->definition));
	if (update && update->kind == UPDATE_NOTICE && folder->notices.count < MAX_REPEATED_NOTICES &&
	    !folder->has_committed)
		vector_push(&folder->notices, alloc_string(update->message));
	if (update && update->call_stats) {
		calls_release_stats(folder->calls);
		folder->calls = calls_retain_stats(update->call_stats);
	}
}

static void write_item(struct sink *sink, const struct write_item *item)
{
	struct folder_sink *folder = (struct folder_sink *)sink;
	const struct update *update = item->update;

	remember(folder, item);
	if (update && update->snapshot)
		prepare_for_snapshot(folder, update->snapshot);
	if (update && update->profile) {
		write_profile(folder, update->profile);
	} else if (update && update->code) {
		write_code(folder, update->code);
	} else if (item->finding && folder->is_open) {
		struct logged_finding finding = *item->finding;

		finding.id += folder->first_number << 32;
		writer_add(&folder->writer, &(struct write_item){ .finding = &finding });
	} else if (folder->is_open) {
		writer_add(&folder->writer, item);
	}
	if (folder->is_open && !database_ok(database_of(folder)))
		note_trouble(folder, &database_of(folder)->failure);
}

static uint64_t maintain(struct sink *sink, struct error *notice)
{
	struct folder_sink *folder = (struct folder_sink *)sink;
	uint64_t due_ns = folder->is_open ? db_file_maintain(&folder->writer.file, notice) : UINT64_MAX;
	struct error why = { 0 };

	if (folder->is_open && !database_ok(database_of(folder)))
		note_trouble(folder, &database_of(folder)->failure);
	else if (!make_room(folder, 0, &why) && folder->is_open)
		note_trouble(folder, &why);
	if (*folder->news.message)
		*notice = folder->news;
	*folder->news.message = '\0';
	return min_u64(due_ns, clock_now() + 3 * NS_PER_SECOND / 2);
}

static void close_folder(struct sink *sink, bool deletes)
{
	struct folder_sink *folder = (struct folder_sink *)sink;

	close_segment(folder, deletes);
	if (deletes && folder->space.is_created)
		rmdir(folder->space.path);
	folder_space_release(&folder->space);
	renumbering_free(&folder->end.renumbering);
	snapshot_release(folder->end.last);
	vector_free_items(&folder->notices);
	vector_free_items(&folder->metrics);
	calls_release_stats(folder->calls);
	profile_release(folder->profile);
}

struct sink *folder_sink_open(const struct sink_setup *setup, struct error *err)
{
	struct folder_sink *folder = alloc_zeroed(1, sizeof *folder);
	struct sink *sink = &folder->sink;

	*sink = (struct sink){ write_item, commit, maintain, .close = close_folder };
	text_copy_clean(sink->name, sizeof sink->name, setup->path);
	folder->setup = *setup;
	folder->space = (struct folder_space){ setup->path, setup->retention, .fd = -1 };
	if (folder_space_claim(&folder->space, &sink->failure) &&
	    folder_resume(&folder->space, &setup->run, &folder->end, &sink->failure)) {
		folder->name = folder->end.next;
		folder->first_number = folder->name.number;
		open_segment(folder, clock_unix_seconds());
	}
	if (!*sink->failure.message)
		return sink;
	*err = sink->failure;
	close_folder(sink, true);
	free(folder);
	return NULL;
}
