#include "src/store/write/call_writer.h"

#include <math.h>
#include <string.h>

#include "src/store/write/event_writer.h"

static void write_request(struct call_writer *writer, const struct call_request *request)
{
	struct database *database = writer->database;
	struct call_request_row stored = { .request = *request };

	stored.request.id += writer->request_shift;
	stored.request.takes_arguments &= !writer->details.omits_arguments;
	stored.list = writer->list = event_writer_add(database, request->events, NULL);
	writer->uncounted = 0;
	sql_table_write(database, &schema_call_requests, &stored);
	for (struct function_row row = { .request = stored.request.id }; row.function < request->function_count;
	     row.function++) {
		memcpy(row.name, request->functions[row.function], sizeof row.name);
		sql_table_write(database, &schema_functions, &row);
	}
}

static bool is_same_total(const struct call_total *a, const struct call_total *b)
{
	return a->tid == b->tid && strcmp(a->name, b->name) == 0 &&
	       memcmp(&a->counts, &b->counts, sizeof a->counts) == 0;
}

static bool is_same_call(const struct call *a, const struct call *b)
{
	return a->time == b->time && a->tid == b->tid && a->ordinal == b->ordinal &&
	       memcmp(a->amounts, b->amounts, sizeof a->amounts) == 0;
}

static void write_kept_calls(struct call_writer *writer, struct call_row row, const struct call_list *list,
                             const struct call_list *last)
{
	for (; row.place < list->calls.count; row.place++) {
		row.call = list->calls.items[row.place];
		if (row.place < last->calls.count && is_same_call(&row.call, &last->calls.items[row.place]))
			continue;
		call_detail_writer_add(&writer->details, writer->database, &row);
		sql_table_write(writer->database, &schema_kept_calls, &row);
	}
}

/* Writes the totals that have changed, of all threads together and of each. Returns whether there were any. */
static bool write_totals(struct database *database, struct call_total_row row, const struct function_calls *calls,
                         const struct function_calls *last)
{
	bool has_changed = false;

	for (; row.place <= calls->threads.count; row.place++) {
		const struct call_total *total = row.place ? &calls->threads.items[row.place - 1] : &calls->all;

		if (row.place <= last->threads.count &&
		    is_same_total(total, row.place ? &last->threads.items[row.place - 1] : &last->all))
			continue;
		row.total = *total;
		sql_table_write(database, &schema_call_totals, &row);
		has_changed = true;
	}
	return has_changed;
}

static void write_function(struct call_writer *writer, uint64_t entry, size_t function,
                           const struct function_calls *calls, const struct function_calls *last)
{
	struct database *database = writer->database;

	if (!write_totals(database, (struct call_total_row){ entry, .function = function }, calls, last) &&
	    calls->pid == last->pid && calls->threads.count == last->threads.count &&
	    calls->slowest.calls.count == last->slowest.calls.count &&
	    calls->latest.calls.count == last->latest.calls.count &&
	    strcmp(calls->refusal.message, last->refusal.message) == 0)
		return;
	struct call_function_row row = {
		entry,          function, calls->threads.count, calls->slowest.calls.count, calls->latest.calls.count,
		.calls = *calls
	};

	memcpy(row.spreads, calls->percentiles, sizeof row.spreads);
	sql_table_write(database, &schema_call_functions, &row);
	write_kept_calls(writer, (struct call_row){ entry, .kept_in = KEPT_SLOWEST }, &calls->slowest, &last->slowest);
	write_kept_calls(writer, (struct call_row){ entry, .kept_in = KEPT_LATEST }, &calls->latest, &last->latest);
}

/*
 * A hypervisor may keep a counter stopped, and then its 0 is not a count. Until such an event has counted something,
 * it is stored as having no counter, so that a replay and the SQL view show it as unknown.
 */
static void mark_uncounted_events(struct call_writer *writer, const struct event_list *events)
{
	uint64_t uncounted = 0;

	for (size_t i = 0; i < events->count; i++)
		if (events->events[i].has_counted && !atomic_load(events->events[i].has_counted))
			uncounted |= UINT64_C(1) << i;
	if (uncounted != writer->uncounted)
		event_writer_replace(writer->database, writer->list, events, uncounted);
	writer->uncounted = uncounted;
}

uint64_t call_writer_add_stats(struct call_writer *writer, uint64_t entry, struct call_stats *stats)
{
	static const struct function_calls none = { 0 };
	struct database *database = writer->database;
	const struct call_stats *last =
		writer->last && writer->last->request.id == stats->request.id ? writer->last : NULL;
	struct stored_count share = stored_count_of(stats->probe_share);

	share.coverage = stats->coverage < 1 ? (unsigned)lround(1000 * stats->coverage) : 1;
	if (!last)
		write_request(writer, &stats->request);
	if (!last || schema_keyframe_is_due(writer->rows, writer->keyframe_rows)) {
		writer->keyframe = entry;
		writer->rows = 0;
		last = NULL;
	}
	uint64_t rows_before = database->rows_written;

	mark_uncounted_events(writer, stats->request.events);
	sql_table_write(database, &schema_call_steps,
	                &(struct call_stats_row){ entry, stats->end_ns, stats->unlisted, stats->is_running,
	                                          stats->threads, stats->threads_probed, share });
	for (size_t i = 0; i < PROBE_METHOD_COUNT; i++)
		if (!last || !is_same_call(&stats->floors[i], &last->floors[i]))
			sql_table_write(database, &schema_kept_calls,
			                &(struct call_row){ entry, i, KEPT_FLOORS, .call = stats->floors[i] });
	for (size_t i = 0; i < stats->request.function_count; i++)
		write_function(writer, entry, i, &stats->functions[i], last ? &last->functions[i] : &none);
	writer->rows += database->rows_written - rows_before;
	writer->keyframe_rows = last ? writer->keyframe_rows : writer->rows;
	calls_release_stats(writer->last);
	writer->last = calls_retain_stats(stats);
	return writer->keyframe;
}

void call_writer_add_calls(struct call_writer *writer, uint64_t entry, const struct call_list *list)
{
	mark_uncounted_events(writer, writer->last->request.events);
	for (size_t i = 0; i < list->calls.count; i++) {
		struct call_row row = { entry, i, .call = list->calls.items[i] };

		call_detail_writer_add(&writer->details, writer->database, &row);
		sql_table_write(writer->database, &schema_calls, &row);
	}
}

void call_writer_free(struct call_writer *writer)
{
	calls_release_stats(writer->last);
	key_map_free(&writer->details.stacks);
}
