/*
 * The reader of the tables in schema.h. It merges the two sequences of a recording, the intervals and the entries
 * between them, and leaves their detail rows to interval_reader, profile_reader and call_reader.
 */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/store/read/call_narrowing.h"
#include "src/store/read/interval_reader.h"
#include "src/store/read/profile_reader.h"
#include "src/store/read/recording.h"
#include "src/store/read/strip_reader.h"

/* A recording's `reader_state`. */
struct sql_recording {
	struct event_reader events;
	uint64_t entries; /* How many the file must have, once it has an end. */
	struct narrowing narrowing;
	struct strip_reader strip;
};

struct sql_cursor {
	struct reader_cursor base; /* First, so that one pointer is both. */
	struct recording *recording;
	struct database *database;
	unsigned kinds;
	struct interval_reader intervals;
	struct profile_reader profiles;
	struct call_reader calls;
	struct narrowing *narrowing; /* Or NULL. */
	struct narrowed narrowed;
	struct call_narrowing narrowed_calls;
	uint64_t entries_read;
	struct interval_row next_interval; /* These two are valid if their ids follow those that were read. */
	struct entry_row next_entry;
	bool is_at_entry; /* Which of the two peek() has found to come first. */
};

static const enum update_kind update_kinds[ENTRY_KIND_COUNT] = {
	[ENTRY_NOTICE] = UPDATE_NOTICE, [ENTRY_REFUSAL] = UPDATE_CALLS_REFUSED, [ENTRY_PROFILE] = UPDATE_PROFILE,
	[ENTRY_CODE] = UPDATE_CODE,     [ENTRY_CALL_STATS] = UPDATE_CALL_STATS, [ENTRY_CALLS] = UPDATE_CALLS,
};

static struct sql_recording *state_of(const struct recording *recording)
{
	return recording->reader_state;
}

static double interval_begin(struct recording *recording, uint64_t interval)
{
	struct interval_row row;

	return interval_reader_find(&recording->database, interval, &row)
	               ? row.snapshot.time - snapshot_seconds(&row.snapshot)
	               : 0;
}

static void refresh(struct recording *recording)
{
	struct database *database = &recording->database;
	struct recording_extent *extent = &recording->extent;
	struct ending_row ending = { 0 };
	struct interval_row last;

	if (extent->is_finished)
		return;
	bool has_writer = database_has_writer(database);

	extent->has_end = sql_table_find(database, &schema_ending, 1, &ending);
	extent->is_finished = extent->has_end || !has_writer;
	if (extent->has_end) {
		recording->outcome = ending.outcome;
		state_of(recording)->entries = ending.entries;
	}
	if (extent->is_finished) /* Nothing can change any more, so one lock will do for all that is read. */
		database_run(database, "BEGIN");
	double intervals = database_number(database, "SELECT max(id) FROM intervals", 0);

	if (!database_expect(database,
	                     intervals >= 0 && intervals < 0x1p53 &&
	                             (!extent->has_end || intervals == (double)ending.intervals),
	                     "intervals are missing"))
		return;
	extent->intervals = (uint64_t)intervals;
	extent->first_time = interval_begin(recording, 1);
	if (extent->intervals && interval_reader_find(database, extent->intervals, &last))
		extent->last_time = last.snapshot.time;
}

static void read_metrics(struct recording *recording)
{
	struct database *database = &recording->database;
	struct sql_query query = sql_table_select(database, &schema_metrics, "1 ORDER BY id", 0, 0);
	struct interval_row last;

	for (struct metric_row row; sql_table_next(&query, &row);) {
		for (uint64_t *id = row.definition.event_ids; id < row.definition.event_ids + EVENT_LIMIT; id++)
			*id = event_reader_translate(&state_of(recording)->events, *id);
		vector_push(&recording->metrics, alloc_copy(&row.definition, sizeof row.definition));
	}
	if (recording->extent.intervals && interval_reader_find(database, recording->extent.intervals, &last))
		database_expect(database, recording->metrics.count >= last.metrics, "a formula is missing");
}

static void open_recording(struct recording *recording)
{
	struct database *database = &recording->database;
	struct run_row row = { 0 };
	bool has_run = sql_table_find(database, &schema_run, 1, &row);

	database_expect(database, has_run && row.run.origin.time > 0 && sql_table_is_time(row.run.origin.time),
	                "it does not say what was run");
	recording->run = row.run;
	recording->reader_state = alloc_zeroed(1, sizeof(struct sql_recording));
	refresh(recording);
	event_reader_open(&state_of(recording)->events, database, &recording->whole->known);
	read_metrics(recording);
}

static void close_recording(struct recording *recording)
{
	strip_reader_free(&state_of(recording)->strip, recording);
	narrowing_free(&state_of(recording)->narrowing);
	event_reader_close(&state_of(recording)->events);
	free(recording->reader_state);
}

/* The id that a query finds; 0 if there is none, or it is out of range. */
static unsigned select_id(struct recording *recording, const char *sql, double argument)
{
	double id = database_number(&recording->database, sql, argument);

	return id > 0 && id < 0x1p32 ? (unsigned)id : 0;
}

static uint64_t interval_at(struct recording *recording, double time)
{
	unsigned id = select_id(recording, "SELECT id FROM intervals WHERE time >= ?1 ORDER BY id LIMIT 1", time);

	return id ? min_u64(id, recording->extent.intervals) : recording->extent.intervals;
}

static struct event_list *read_events(struct recording *recording, uint64_t interval)
{
	struct interval_row row;
	bool exists = interval_reader_find(&recording->database, interval, &row);
	const struct stored_list *list = database_expect(&recording->database, exists, "an interval is missing")
	                                         ? event_reader_read(&state_of(recording)->events, row.list)
	                                         : NULL;

	return list ? event_list_retain(list->events) : NULL;
}

#define FIRST_REQUEST(kind) "SELECT request FROM entries WHERE kind = '" kind "' AND interval >= ?1 ORDER BY id LIMIT 1"

static bool read_sampling(struct recording *recording, uint64_t interval, struct sampling *sampling)
{
	unsigned id = select_id(recording, FIRST_REQUEST("profile"), (double)interval);

	return id && profile_reader_sampling(&state_of(recording)->events, id, sampling);
}

static bool read_call_request(struct recording *recording, uint64_t interval, struct call_request *request)
{
	unsigned id = select_id(recording, FIRST_REQUEST("call totals"), (double)interval);

	return id && call_reader_request(&state_of(recording)->events, id, request);
}

static struct annotation *read_annotation(struct recording *recording, const struct profile *profile, uint32_t symbol)
{
	return profile_reader_annotation(&recording->database, profile, symbol);
}

static struct narrowing *narrowing_of(struct recording *recording)
{
	struct narrowing *narrowing = &state_of(recording)->narrowing;

	narrowing->database = &recording->database;
	narrowing->target = recording->whole->narrowed_to;
	narrowing->callers = &recording->whole->callers;
	narrowing->is_in_folder = recording->whole->is_folder;
	return narrowing->target ? narrowing : NULL;
}

static uint64_t add_to_strip(struct recording *recording, uint64_t first, struct strip *strip)
{
	return strip_reader_add(&state_of(recording)->strip, recording, narrowing_of(recording), first, strip);
}

static struct reader_cursor *open_cursor(struct recording *recording, unsigned kinds)
{
	struct event_reader *events = &state_of(recording)->events;
	struct database *database = &recording->database;
	struct sql_cursor cursor = { .recording = recording,
		                     database,
		                     kinds,
		                     { database, .event_reader = events },
		                     { database, .event_reader = events },
		                     { database, .event_reader = events },
		                     .narrowing = narrowing_of(recording) };

	return alloc_copy(&cursor, sizeof cursor);
}

static void close_cursor(struct reader_cursor *base)
{
	struct sql_cursor *cursor = (struct sql_cursor *)base;

	interval_reader_free(&cursor->intervals);
	profile_release(cursor->profiles.profile);
	call_reader_clear(&cursor->calls);
	narrowing_clear(&cursor->narrowed);
	call_narrowing_free(&cursor->narrowed_calls);
	free(cursor);
}

static bool is_wanted(const struct sql_cursor *cursor, enum entry_kind kind)
{
	return cursor->kinds >> update_kinds[kind] & 1;
}

static bool find_next_interval(struct sql_cursor *cursor)
{
	return cursor->next_interval.id == cursor->base.intervals_read + 1 ||
	       interval_reader_find(cursor->database, cursor->base.intervals_read + 1, &cursor->next_interval);
}

static bool find_next_entry(struct sql_cursor *cursor)
{
	return cursor->next_entry.id == cursor->entries_read + 1 ||
	       sql_table_find(cursor->database, &schema_entries, cursor->entries_read + 1, &cursor->next_entry);
}

/* Until when the entries after an interval still belong to it. Call find_next_interval() first. */
static uint64_t settled_ns(const struct sql_cursor *cursor, const struct interval_row *interval)
{
	if (is_wanted(cursor,
	              ENTRY_CALLS)) /* Single calls, and their totals, have the time of their interval's end at most. */
		return interval->snapshot.end_ns;
	return snapshot_settled_ns(&interval->snapshot, cursor->next_interval.id == interval->id + 1
	                                                        ? &cursor->next_interval.snapshot
	                                                        : NULL);
}

static bool peek(struct reader_cursor *base, struct reader_item *item)
{
	struct sql_cursor *cursor = (struct sql_cursor *)base;
	bool has_interval = find_next_interval(cursor);
	uint64_t entries_before = has_interval ? cursor->next_interval.entries : state_of(cursor->recording)->entries;
	bool needs_entry = cursor->kinds && entries_before > cursor->entries_read;

	/* Since the search for the interval, a writer may have added it, and an entry after it. */
	cursor->is_at_entry = (needs_entry || (cursor->kinds && !has_interval)) && find_next_entry(cursor) &&
	                      cursor->next_entry.interval <= base->intervals_read;
	*item = (struct reader_item){ cursor->is_at_entry ? cursor->next_entry.ns
		                                          : cursor->next_interval.snapshot.end_ns,
		                      base->intervals_read + 1 };
	if (cursor->is_at_entry && (base->intervals_read == cursor->recording->extent.intervals ||
	                            item->ns <= settled_ns(cursor, &cursor->intervals.current)))
		item->interval--;
	return database_expect(cursor->database, cursor->is_at_entry || !needs_entry, "an entry is missing") &&
	       (cursor->is_at_entry || has_interval);
}

/* Adds the entry to the profile or the call totals that it is a step of, if any. False on failure. */
static bool apply_entry(struct sql_cursor *cursor, const struct entry_row *entry)
{
	if (entry->kind != ENTRY_PROFILE)
		return entry->kind != ENTRY_CALL_STATS || call_reader_apply(&cursor->calls, entry);
	if (!profile_reader_apply(&cursor->profiles, entry))
		return false;
	if (cursor->narrowing)
		narrowing_apply_profile(cursor->narrowing, &cursor->narrowed, cursor->profiles.profile,
		                        entry->interval);
	return true;
}

/* The totals of calls as they stand since this entry. */
static struct call_stats *copy_totals(struct sql_cursor *cursor, uint64_t entry)
{
	return cursor->narrowing
	               ? call_narrowing_totals(&cursor->narrowed_calls, cursor->narrowing, &cursor->calls, entry)
	               : calls_copy_stats(cursor->calls.stats);
}

/* For an entry that is applied. NULL on failure. */
static struct update *make_update(struct sql_cursor *cursor, const struct entry_row *entry)
{
	struct update update = { .kind = update_kinds[entry->kind], .is_recorded = true };

	if (entry->kind == ENTRY_PROFILE)
		update.profile = profile_copy(cursor->narrowing ? profile_sum_profile(cursor->narrowed.profile)
		                                                : cursor->profiles.profile);
	else if (entry->kind == ENTRY_CALL_STATS)
		update.call_stats = copy_totals(cursor, entry->id);
	else if (entry->kind != ENTRY_CALLS)
		update.message = alloc_string(entry->message);
	else if (!(update.calls = call_reader_calls(&cursor->calls, entry)))
		return NULL;
	return alloc_copy(&update, sizeof update);
}

static struct update *read_entry(struct sql_cursor *cursor)
{
	const struct entry_row *entry = &cursor->next_entry;
	struct update *update =
		is_wanted(cursor, entry->kind) && apply_entry(cursor, entry) ? make_update(cursor, entry) : NULL;

	if (update && update->calls && cursor->narrowing &&
	    !call_narrowing_filter(&cursor->narrowed_calls, cursor->narrowing, update->calls)) {
		/* The cursor stays where it is, so these calls are read again after the totals. */
		calls_free_list(update->calls);
		*update = (struct update){ UPDATE_CALL_STATS,
			                   .call_stats = copy_totals(cursor, cursor->narrowed_calls.totals_entry) };
		return update;
	}
	cursor->entries_read++;
	return update;
}

static struct update *read_item(struct reader_cursor *base)
{
	struct sql_cursor *cursor = (struct sql_cursor *)base;

	if (cursor->is_at_entry)
		return read_entry(cursor);
	struct update update = { UPDATE_SNAPSHOT,
		                 .snapshot = interval_reader_read(&cursor->intervals, &cursor->next_interval) };

	if (update.snapshot && cursor->narrowing) {
		struct snapshot *whole = update.snapshot;

		update.snapshot = narrowing_apply_snapshot(cursor->narrowing, &cursor->narrowed, whole);
		snapshot_release(whole);
	}
	base->intervals_read++;
	base->end_ns = cursor->next_interval.snapshot.end_ns;
	return update.snapshot ? alloc_copy(&update, sizeof update) : NULL;
}

/* Applies the entries before the cursor that `clause` selects. Each notice makes an update; of others, the last. */
static void catch_up(struct sql_cursor *cursor, enum entry_kind kind, const char *clause, uint64_t first,
                     struct vector *updates)
{
	struct entry_row entry = { 0 };

	if (!is_wanted(cursor, kind))
		return;
	struct sql_query query =
		sql_table_select(cursor->database, &schema_entries, clause, cursor->entries_read, first);

	while (sql_table_next(&query, &entry))
		if (apply_entry(cursor, &entry) && kind == ENTRY_NOTICE)
			vector_push(updates, make_update(cursor, &entry));
	if (entry.id && kind != ENTRY_NOTICE && database_ok(cursor->database))
		vector_push(updates, make_update(cursor, &entry));
}

#define OF_LAST_REQUEST(kind)                                                                                          \
	"kind = '" kind "' AND id <= ?1 AND id >= ?2 AND request = "                                                   \
	"(SELECT request FROM entries WHERE kind = '" kind "' AND id <= ?1 ORDER BY id DESC LIMIT 1) ORDER BY id"

static void seek(struct reader_cursor *base, uint64_t interval, struct vector *updates)
{
	struct sql_cursor *cursor = (struct sql_cursor *)base;
	struct interval_row before = { 0 };
	struct entry_row last = { 0 };

	base->intervals_read = interval - 1;
	/* The profile and the call totals of the interval before come a little after that interval's end. */
	if (interval > 1 && find_next_interval(cursor) && interval_reader_find(cursor->database, interval - 1, &before))
		sql_table_first(sql_table_select(cursor->database, &schema_entries,
		                                 "interval < ?1 - 1 OR (interval < ?1 AND ns <= ?2) ORDER BY id DESC",
		                                 interval, settled_ns(cursor, &before)),
		                &last);
	cursor->entries_read = last.id;
	profile_reader_rewind(&cursor->profiles);
	narrowing_rewind(&cursor->narrowed);
	call_reader_clear(&cursor->calls);
	catch_up(cursor, ENTRY_NOTICE, "kind = 'notice' AND id <= ?1 ORDER BY id", 0, updates);
	catch_up(cursor, ENTRY_PROFILE, OF_LAST_REQUEST("profile"), 0, updates);
	if (is_wanted(cursor, ENTRY_CALL_STATS) &&
	    sql_table_first(sql_table_select(cursor->database, &schema_entries,
	                                     "kind = 'call totals' AND id <= ?1 ORDER BY id DESC", last.id, 0),
	                    &last))
		catch_up(cursor, ENTRY_CALL_STATS, OF_LAST_REQUEST("call totals"), last.keyframe, updates);
}

const struct reader_ops sql_reader = { open_recording, close_recording,   refresh,
	                               interval_at,    interval_begin,    read_events,
	                               read_sampling,  read_call_request, read_annotation,
	                               add_to_strip,   open_cursor,       close_cursor,
	                               peek,           read_item,         seek };
