#include "src/store/read/call_reader.h"

#include <string.h>

#include "src/base/alloc.h"

static const char inconsistent[] = "the calls' tables do not fit together";

bool call_reader_request(struct event_reader *event_reader, unsigned id, struct call_request *request)
{
	struct database *database = event_reader->database;
	struct call_request_row row = { 0 };
	size_t count = 0;
	bool is_there = sql_table_find(database, &schema_call_requests, id, &row);
	struct sql_query query = sql_table_select_key(database, &schema_functions, id);

	for (struct function_row function; sql_table_next(&query, &function); count++)
		if (database_expect(database, count < FUNCTION_LIMIT, inconsistent))
			memcpy(row.request.functions[count], function.name, sizeof function.name);
	database_expect(database, is_there && count > 0 && count == row.request.function_count,
	                "a call request is missing");
	const struct stored_list *list = event_reader_read(event_reader, row.list);

	if (!list)
		return false;
	*request = row.request;
	request->events = event_list_retain(list->events);
	request->slice_event_id = event_reader_translate(event_reader, request->slice_event_id);
	return true;
}

static bool is_valid(const struct call_reader *reader, const struct call *call)
{
	return database_expect(reader->database,
	                       call->function < reader->stats->request.function_count && sql_table_is_time(call->time),
	                       inconsistent);
}

/* Puts the call of a row, with its detail, at a position of a list. */
static void put_call(struct call_reader *reader, const struct call_row *row, struct call_list *list, size_t position)
{
	struct call call = row->call;

	call.detail = call_detail_reader_read(&reader->details, reader->database, row);
	calls_put(list, position, &call);
	call_detail_release(call.detail);
}

static void read_totals(struct call_reader *reader, uint64_t entry)
{
	struct sql_query query = sql_table_select_key(reader->database, &schema_call_totals, entry);

	for (struct call_total_row row; sql_table_next(&query, &row);) {
		struct function_calls *calls = &reader->stats->functions[row.function % FUNCTION_LIMIT];

		if (!database_expect(reader->database, row.place <= calls->threads.count + 1, inconsistent))
			continue;
		if (row.place > calls->threads.count)
			ARRAY_PUSH(&calls->threads, row.total);
		*(row.place ? &calls->threads.items[row.place - 1] : &calls->all) = row.total;
	}
}

static void read_kept_calls(struct call_reader *reader, uint64_t entry)
{
	struct sql_query query = sql_table_select_key(reader->database, &schema_kept_calls, entry);

	for (struct call_row row = { 0 }; sql_table_next(&query, &row);) {
		struct function_calls *calls = &reader->stats->functions[row.call.function % FUNCTION_LIMIT];
		struct call_list *list = row.kept_in == KEPT_SLOWEST ? &calls->slowest : &calls->latest;

		if (!is_valid(reader, &row.call) ||
		    !database_expect(reader->database,
		                     row.kept_in == KEPT_FLOORS ? row.place < PROBE_METHOD_COUNT
		                                                : row.place <= list->calls.count,
		                     inconsistent))
			continue;
		if (row.kept_in == KEPT_FLOORS)
			reader->stats->floors[row.place] = row.call;
		else
			put_call(reader, &row, list, row.place);
	}
}

/* In a saved part, a list shrinks when calls of processes that were left out take the place of its own. */
static void shorten(struct call_list *list, size_t count)
{
	while (list->calls.count > count)
		call_detail_release(list->calls.items[--list->calls.count].detail);
}

static void read_functions(struct call_reader *reader, uint64_t entry)
{
	struct sql_query query = sql_table_select_key(reader->database, &schema_call_functions, entry);

	for (struct call_function_row row = { 0 }; sql_table_next(&query, &row);) {
		struct function_calls *calls = &reader->stats->functions[row.function % FUNCTION_LIMIT];

		if (!database_expect(reader->database,
		                     row.thread_count <= calls->threads.count &&
		                             row.slowest_count <= calls->slowest.calls.count &&
		                             row.latest_count <= calls->latest.calls.count,
		                     inconsistent))
			continue;
		shorten(&calls->slowest, row.slowest_count);
		shorten(&calls->latest, row.latest_count);
		row.calls.all = calls->all;
		row.calls.threads = calls->threads;
		row.calls.threads.count = row.thread_count;
		row.calls.slowest = calls->slowest;
		row.calls.latest = calls->latest;
		memcpy(row.calls.percentiles, row.spreads, sizeof row.spreads);
		*calls = row.calls;
	}
}

/* Whether each function's histogram has as many calls as were measured, or in a saved part is not known. */
static bool adds_up(const struct call_stats *stats)
{
	for (const struct function_calls *calls = stats->functions; calls < stats->functions + FUNCTION_LIMIT;
	     calls++) {
		uint64_t measured = 0;

		for (size_t i = 0; i < LOG2_BINS; i++)
			measured += calls->wall_histogram[i];
		if (measured && measured != calls->all.counts.measured)
			return false;
	}
	return true;
}

bool call_reader_apply(struct call_reader *reader, const struct entry_row *entry)
{
	struct database *database = reader->database;
	struct call_stats_row step = { 0 };

	if (!reader->stats || reader->stats->request.id != entry->request || entry->keyframe == entry->id) {
		call_reader_clear(reader);
		reader->stats = calls_retain_stats(alloc_zeroed(1, sizeof *reader->stats));
		if (!call_reader_request(reader->event_reader, entry->request, &reader->stats->request))
			return false;
	}
	struct call_stats *stats = reader->stats;
	bool has_step = sql_table_find(database, &schema_call_steps, entry->id, &step);

	read_totals(reader, entry->id);
	read_kept_calls(reader, entry->id);
	read_functions(reader, entry->id);
	if (!database_expect(database,
	                     sql_table_take_checksum(database) == entry->details_checksum && has_step &&
	                             adds_up(stats) && stored_count_is_valid(step.probe_share),
	                     "the totals of calls have changed"))
		return false;
	stats->end_ns = step.end_ns;
	stats->is_running = step.is_running;
	stats->threads = step.threads;
	stats->threads_probed = step.threads_probed;
	stats->unlisted = step.unlisted;
	stats->probe_share = stored_count_to_count(step.probe_share, 0);
	stats->coverage = step.probe_share.coverage > 1 ? step.probe_share.coverage / 1000.0 : 1;
	return true;
}

struct call_list *call_reader_calls(struct call_reader *reader, const struct entry_row *entry)
{
	struct database *database = reader->database;

	if (!database_expect(database, reader->stats && reader->stats->request.id == entry->request, inconsistent) ||
	    !reader->stats)
		return NULL;
	struct sql_query query = sql_table_select_key(database, &schema_calls, entry->id);
	struct call_list *list = alloc_zeroed(1, sizeof *list);

	list->end_ns = entry->ns;
	for (struct call_row row = { 0 }; sql_table_next(&query, &row);)
		if (is_valid(reader, &row.call))
			put_call(reader, &row, list, list->calls.count);
	if (database_expect(database, sql_table_take_checksum(database) == entry->details_checksum,
	                    "some calls have changed"))
		return list;
	calls_free_list(list);
	return NULL;
}

void call_reader_clear(struct call_reader *reader)
{
	calls_release_stats(reader->stats);
	reader->stats = NULL;
	call_detail_reader_clear(&reader->details);
}
