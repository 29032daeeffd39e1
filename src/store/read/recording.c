#include "src/store/read/recording.h"

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/store/read/call_reader.h"
#include "src/store/read/interval_reader.h"
#include "src/store/read/profile_reader.h"

double recording_interval_begin(struct recording *recording, uint64_t interval)
{
	struct interval_row head;

	return interval_reader_find(&recording->database, interval, &head)
	               ? head.snapshot.time - snapshot_seconds(&head.snapshot)
	               : 0;
}

void recording_refresh(struct recording *recording)
{
	struct database *database = &recording->database;
	struct recording_extent *extent = &recording->extent;
	struct interval_row head;

	if (extent->is_finished)
		return;
	bool has_writer = database_has_writer(database);

	extent->has_end =
		sql_table_first(database, sql_table_select_key(database, &schema_ending, 1), &recording->ending);
	extent->is_finished = extent->has_end || !has_writer;
	/* Nothing can change any more, so one lock will do for all that is read. */
	if (extent->is_finished)
		database_run(database, "BEGIN");
	double intervals = database_number(database, "SELECT max(id) FROM intervals", 0);

	if (!database_expect(database,
	                     intervals >= 0 && intervals < 0x1p53 &&
	                             (!extent->has_end || intervals == (double)recording->ending.intervals),
	                     "intervals are missing"))
		return;
	extent->intervals = (uint64_t)intervals;
	extent->first_time = recording_interval_begin(recording, 1);
	if (extent->intervals && interval_reader_find(database, extent->intervals, &head))
		extent->last_time = head.snapshot.time;
}

static void read_definitions(struct recording *recording)
{
	struct sql_query query = sql_table_select(&recording->database, &schema_metrics, "1 ORDER BY id", 0, 0);
	struct interval_row last;

	for (struct metric_row row; sql_table_next(&recording->database, &query, &row);) {
		for (size_t i = 0; i < EVENT_LIMIT; i++)
			row.definition.event_ids[i] =
				event_reader_translate(&recording->lists, row.definition.event_ids[i]);
		vector_push(&recording->definitions, alloc_copy(&row.definition, sizeof row.definition));
	}
	if (recording->extent.intervals &&
	    interval_reader_find(&recording->database, recording->extent.intervals, &last))
		database_expect(&recording->database, recording->definitions.count >= last.metrics,
		                "a formula is missing");
}

bool recording_open(struct recording *recording, const char *path, struct error *err)
{
	struct database *database = &recording->database;
	struct run_row row = { 0 };

	*recording = (struct recording){ 0 };
	if (database_open(database, path)) {
		bool has_run = sql_table_first(database, sql_table_select_key(database, &schema_run, 1), &row);

		database_expect(database, has_run && row.run.origin.time > 0 && sql_table_is_time(row.run.origin.time),
		                "it does not say what was run");
		recording->run = row.run;
		recording_refresh(recording);
		event_reader_open(&recording->lists, database);
		read_definitions(recording);
	}
	*err = database->failure;
	if (!database_ok(database) || recording->extent.intervals)
		return database_ok(database);
	return error_set(err, "%s has no interval%s", database->name,
	                 recording->extent.has_end ? ", as its run ended at once; record for longer"
	                 : recording->extent.is_finished
	                         ? ", as it was cut short; if it is a copy, copy its -wal file too"
	                         : " yet; wait for the first");
}

void recording_clear_failure(struct recording *recording)
{
	if (!*recording->first_failure.message)
		recording->first_failure = recording->database.failure;
	recording->database.failure = (struct error){ 0 };
	sql_table_take_checksum(&recording->database);
}

void recording_close(struct recording *recording)
{
	vector_free_items(&recording->definitions);
	event_reader_close(&recording->lists);
	database_close(&recording->database);
}

static uint64_t whole_number(double number)
{
	return number > 0 && number < 0x1p32 ? (uint64_t)number : 0;
}

uint64_t recording_interval_at(struct recording *recording, double time)
{
	uint64_t found = whole_number(database_number(
		&recording->database, "SELECT id FROM intervals WHERE time >= ?1 ORDER BY id LIMIT 1", time));

	return found ? min_u64(found, recording->extent.intervals) : recording->extent.intervals;
}

struct event_list *recording_events(struct recording *recording, uint64_t interval)
{
	struct interval_row head;
	bool is_there = interval_reader_find(&recording->database, interval, &head);
	const struct stored_list *list = database_expect(&recording->database, is_there, "an interval is missing")
	                                         ? event_reader_read(&recording->lists, head.list)
	                                         : NULL;

	return list ? event_list_retain(list->events) : NULL;
}

bool recording_sampling(struct recording *recording, uint64_t interval, struct sampling *sampling)
{
	unsigned id = (unsigned)whole_number(database_number(
		&recording->database,
		"SELECT request FROM entries WHERE kind = 'profile' AND interval >= ?1 ORDER BY id LIMIT 1",
		(double)interval));

	return id && profile_reader_sampling(&recording->lists, id, sampling);
}

bool recording_trigger(struct recording *recording, uint64_t interval, struct call_request *request)
{
	unsigned id = (unsigned)whole_number(database_number(
		&recording->database,
		"SELECT request FROM entries WHERE kind = 'call totals' AND interval >= ?1 ORDER BY id LIMIT 1",
		(double)interval));

	return id && call_reader_request(&recording->lists, id, request);
}
