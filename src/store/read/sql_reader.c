#include "src/store/read/sql_reader.h"

#include "src/base/alloc.h"

void sql_reader_open(struct sql_reader *tape, struct recording *recording, unsigned kinds)
{
	struct database *database = &recording->database;

	*tape = (struct sql_reader){ recording, kinds, .intervals = { database, .event_reader = &recording->lists },
		                     .profiles = { database, .event_reader = &recording->lists },
		                     .calls = { database, .event_reader = &recording->lists } };
}

void sql_reader_close(struct sql_reader *tape)
{
	interval_reader_free(&tape->intervals);
	profile_reader_free(&tape->profiles);
	call_reader_clear(&tape->calls);
}

static bool find_interval(struct sql_reader *tape)
{
	return tape->head.id == tape->intervals_read + 1 ||
	       interval_reader_find(&tape->recording->database, tape->intervals_read + 1, &tape->head);
}

static bool find_entry(struct sql_reader *tape)
{
	struct database *database = &tape->recording->database;

	return tape->entry.id == tape->entries_read + 1 ||
	       sql_table_first(database, sql_table_select_key(database, &schema_entries, tape->entries_read + 1),
	                       &tape->entry);
}

enum sql_reader_item sql_reader_peek(struct sql_reader *tape, uint64_t *ns)
{
	const struct recording *recording = tape->recording;
	struct database *database = &tape->recording->database;
	bool has_interval = find_interval(tape);
	bool needs_entry = has_interval ? tape->head.entries > tape->entries_read
	                                : recording->extent.has_end && recording->ending.entries > tape->entries_read;
	/* A writer may have added an interval and an entry after it, since the look for the interval. */
	bool has_entry =
		(needs_entry || !has_interval) && find_entry(tape) && tape->entry.interval <= tape->intervals_read;

	*ns = has_entry ? tape->entry.ns : tape->head.snapshot.end_ns;
	if (!database_expect(database, has_entry || !needs_entry, "an entry is missing"))
		return SQL_READER_END;
	return has_entry ? SQL_READER_ENTRY : has_interval ? SQL_READER_INTERVAL : SQL_READER_END;
}

static struct update *boxed(struct update update)
{
	return alloc_copy(&update, sizeof update);
}

static bool apply(struct sql_reader *tape, const struct entry_row *entry)
{
	if (entry->kind == ENTRY_PROFILE)
		return profile_reader_apply(&tape->profiles, entry);
	return entry->kind != ENTRY_CALL_STATS || call_reader_apply(&tape->calls, entry);
}

/* Once it is applied. */
static struct update *update_for(struct sql_reader *tape, const struct entry_row *entry)
{
	if (entry->kind == ENTRY_PROFILE)
		return boxed((struct update){ UPDATE_PROFILE, .profile = profile_copy(tape->profiles.profile) });
	if (entry->kind == ENTRY_CALL_STATS)
		return boxed((struct update){ UPDATE_CALL_STATS, .call_stats = calls_copy_stats(tape->calls.stats) });
	if (entry->kind != ENTRY_CALLS)
		return boxed((struct update){ entry->kind == ENTRY_NOTICE ? UPDATE_NOTICE : UPDATE_CALLS_REFUSED,
		                              .message = alloc_string(entry->message) });
	struct call_list *calls = call_reader_calls(&tape->calls, entry);

	return calls ? boxed((struct update){ UPDATE_CALLS, .calls = calls }) : NULL;
}

static bool is_wanted(const struct sql_reader *tape, enum entry_kind kind)
{
	return tape->kinds >> kind & 1;
}

uint64_t sql_reader_settled_ns(const struct sql_reader *tape, const struct interval_row *interval)
{
	/* Calls come before the end of their interval. */
	return is_wanted(tape, ENTRY_CALLS)
	               ? 0
	               : snapshot_settled_ns(&interval->snapshot,
	                                     tape->head.id == interval->id + 1 ? &tape->head.snapshot : NULL);
}

struct update *sql_reader_read(struct sql_reader *tape, enum sql_reader_item item)
{
	if (item == SQL_READER_ENTRY) {
		tape->entries_read++;
		return is_wanted(tape, tape->entry.kind) && apply(tape, &tape->entry) ? update_for(tape, &tape->entry)
		                                                                      : NULL;
	}
	struct snapshot *snapshot = interval_reader_read(&tape->intervals, &tape->head);

	tape->intervals_read++;
	return snapshot ? boxed((struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot }) : NULL;
}

#define OF_LAST_REQUEST(kind)                                                                                          \
	"kind = " kind " AND id <= ?1 AND request = "                                                                  \
	"(SELECT request FROM entries WHERE kind = " kind " AND id <= ?1 ORDER BY id DESC LIMIT 1) ORDER BY id"

static void catch_up(struct sql_reader *tape, enum entry_kind kind, const char *clause, struct vector *updates)
{
	struct database *database = &tape->recording->database;
	struct entry_row entry = { 0 };

	if (!is_wanted(tape, kind))
		return;
	struct sql_query query = sql_table_select(database, &schema_entries, clause, tape->entries_read, 0);

	while (sql_table_next(database, &query, &entry))
		if (apply(tape, &entry) && kind == ENTRY_NOTICE)
			vector_push(updates, update_for(tape, &entry));
	if (entry.id && kind != ENTRY_NOTICE && database_ok(database))
		vector_push(updates, update_for(tape, &entry));
}

void sql_reader_seek(struct sql_reader *tape, uint64_t interval, struct vector *updates)
{
	struct database *database = &tape->recording->database;
	struct interval_row before = { 0 };
	struct entry_row last = { 0 };

	tape->intervals_read = interval - 1;
	/* What the interval before it published comes a little after that one's end. */
	if (interval > 1 && find_interval(tape) && interval_reader_find(database, interval - 1, &before))
		sql_table_first(database,
		                sql_table_select(database, &schema_entries,
		                                 "interval < ?1 - 1 OR (interval < ?1 AND ns <= ?2) ORDER BY id DESC",
		                                 interval, sql_reader_settled_ns(tape, &before)),
		                &last);
	tape->entries_read = last.id;
	profile_reader_rewind(&tape->profiles);
	call_reader_clear(&tape->calls);
	catch_up(tape, ENTRY_NOTICE, "kind = 'notice' AND id <= ?1 ORDER BY id", updates);
	catch_up(tape, ENTRY_PROFILE, OF_LAST_REQUEST("'profile'"), updates);
	catch_up(tape, ENTRY_CALL_STATS, OF_LAST_REQUEST("'call totals'"), updates);
}

struct annotation *sql_reader_code(struct sql_reader *tape, const struct profile *profile, uint32_t symbol)
{
	struct database *database = &tape->recording->database;
	struct entry_row entry;

	if (sql_table_first(database,
	                    sql_table_select(database, &schema_entries,
	                                     "kind = 'code' AND request = ?1 AND symbol = ?2 ORDER BY id DESC",
	                                     profile->sampling.id, symbol),
	                    &entry))
		return profile_reader_annotation(database, &entry, profile);
	return annotation_outline(
		profile, symbol,
		"the recording has no text for this function; annotate it during the run to keep that");
}
