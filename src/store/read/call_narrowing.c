#include "src/store/read/call_narrowing.h"

#include <stdlib.h>
#include <string.h>

void call_narrowing_free(struct call_narrowing *calls)
{
	for (size_t function = 0; calls->amounts && function < FUNCTION_LIMIT; function++)
		for (size_t amount = 0; amount < AMOUNT_LIMIT; amount++)
			distribution_free(&calls->amounts[function][amount]);
	free(calls->amounts);
	*calls = (struct call_narrowing){ 0 };
}

static void keep_own_calls(struct narrowing *narrowing, struct call_list *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->calls.count; i++) {
		if (narrowing_has_calls_of(narrowing, list->calls.items[i].pid, NULL))
			list->calls.items[kept++] = list->calls.items[i];
		else
			call_detail_release(list->calls.items[i].detail);
	}
	list->calls.count = kept;
}

bool call_narrowing_filter(struct call_narrowing *calls, struct narrowing *narrowing, struct call_list *list)
{
	bool are_announced = true;

	keep_own_calls(narrowing, list);
	for (size_t i = 0; i < list->calls.count; i++) {
		const struct call *call = &list->calls.items[i];

		if (call->pid && !calls->pids[call->function]) {
			calls->pids[call->function] = call->pid;
			are_announced = false;
		}
	}
	return are_announced;
}

/* Of a call that has changed threads, only the wall time is known. */
static void add_amounts(struct call_narrowing *calls, const struct call_request *request, const struct call *call)
{
	size_t count = call->changed_thread ? AMOUNT_WALL + 1 : calls_amount_count(request);

	for (size_t amount = 0; amount < count; amount++)
		distribution_add(&calls->amounts[call->function][amount], call->amounts[amount]);
}

/* Adds the target's single calls from before the totals, which count them all. */
static void read_single_calls(struct call_narrowing *calls, struct narrowing *narrowing, struct call_reader *reader)
{
	const struct call_request *request = &reader->stats->request;
	struct sql_query query = sql_table_select(reader->database, &schema_entries,
	                                          "kind = 'calls' AND id > ?1 AND id < ?2 ORDER BY id",
	                                          calls->calls_entry, calls->totals_entry);

	if (!calls->amounts)
		calls->amounts = alloc_zeroed(FUNCTION_LIMIT, sizeof *calls->amounts);
	for (struct entry_row entry = { 0 }; sql_table_next(&query, &entry);) {
		struct call_list *list = entry.request == request->id ? call_reader_calls(reader, &entry) : NULL;

		if (!list)
			continue;
		keep_own_calls(narrowing, list);
		for (size_t i = 0; i < list->calls.count; i++)
			add_amounts(calls, request, &list->calls.items[i]);
		calls_free_list(list);
	}
	calls->calls_entry = calls->totals_entry;
}

/* `amounts` are of those of the function's calls that the file lists. */
static void replace_spreads(struct function_calls *function, const struct distribution amounts[AMOUNT_LIMIT])
{
	memset(function->percentiles, 0, sizeof function->percentiles);
	memset(function->wall_histogram, 0, sizeof function->wall_histogram);
	if (amounts[AMOUNT_WALL].count == function->all.counts.measured) {
		for (size_t amount = 0; amount < AMOUNT_LIMIT; amount++)
			function->percentiles[amount] = distribution_percentiles(&amounts[amount]);
		memcpy(function->wall_histogram, amounts[AMOUNT_WALL].counts, sizeof function->wall_histogram);
	} else {
		for (size_t i = 0; i < function->threads.count; i++)
			if (function->threads.items[i].counts.measured == function->all.counts.measured)
				function->percentiles[AMOUNT_WALL] = function->threads.items[i].wall;
	}
	function->all.wall = function->percentiles[AMOUNT_WALL];
}

/* Of very many threads that have exited, the later ones are only in the total of all. */
static bool has_unlisted_threads(const struct function_calls *function)
{
	struct call_total listed = { 0 };

	for (size_t i = 0; i < function->threads.count; i++)
		calls_add_total(&listed, &function->threads.items[i]);
	return listed.counts.entries < function->all.counts.entries ||
	       listed.counts.measured < function->all.counts.measured;
}

static void keep_own_threads(struct narrowing *narrowing, struct function_calls *function)
{
	struct call_total *threads = function->threads.items;
	size_t kept = 0;

	for (size_t i = 0; i < function->threads.count; i++) /* A main thread tells its process's name. */
		if (threads[i].tid == threads[i].pid)
			narrowing_has_calls_of(narrowing, threads[i].pid, threads[i].name);
	for (size_t i = 0; i < function->threads.count; i++)
		if (narrowing_has_calls_of(narrowing, threads[i].pid, NULL))
			threads[kept++] = threads[i];
	function->threads.count = kept;
}

static void refuse(struct function_calls *function, const char *why)
{
	calls_free_function(function);
	*function = (struct function_calls){ 0 };
	error_set(&function->refusal, "%s; replay it without -p, -u and --cgroup", why);
}

/* `pid` is the function's place in `pids`. */
static void narrow_function(struct narrowing *narrowing, const struct task *focus, struct function_calls *function,
                            pid_t *pid)
{
	bool has_unlisted = has_unlisted_threads(function);
	size_t threads = function->threads.count;

	keep_own_threads(narrowing, function);
	if (!*pid && narrowing_has_calls_of(narrowing, function->pid, NULL))
		*pid = function->pid;
	if (!*pid && function->threads.count)
		*pid = function->threads.items->pid;
	if (!narrowing_has_calls_of(narrowing, function->pid, NULL)) /* The target may have another binary. */
		*function->module = '\0';
	function->pid = *pid;
	if (has_unlisted) {
		bool has_all =
			focus->pid ? narrowing_has_calls_of(narrowing, focus->pid, NULL) : narrowing_has_all(narrowing);

		if (!has_all || function->threads.count < threads)
			refuse(function, "some calls are of threads that the recording does not list, so their process "
			                 "is not known");
	} else if (!function->pid) {
		refuse(function, "the recording has no call of it in these processes");
	} else if (function->threads.count < threads) {
		function->all = (struct call_total){ 0 };
		for (size_t i = 0; i < function->threads.count; i++)
			calls_add_total(&function->all, &function->threads.items[i]);
		keep_own_calls(narrowing, &function->slowest);
		keep_own_calls(narrowing, &function->latest);
	}
}

struct call_stats *call_narrowing_totals(struct call_narrowing *calls, struct narrowing *narrowing,
                                         struct call_reader *reader, uint64_t entry)
{
	const struct call_stats *whole = reader->stats;
	struct call_stats *stats = calls_copy_stats(whole);

	if (calls->request != whole->request.id || entry < calls->totals_entry)
		call_narrowing_free(calls);
	calls->request = whole->request.id;
	calls->totals_entry = entry;
	for (size_t i = 0; i < whole->request.function_count; i++) {
		struct function_calls *function = &stats->functions[i];

		if (!function->pid)
			continue;
		narrow_function(narrowing, &whole->request.focus, function, &calls->pids[i]);
		if (!function->pid || function->all.counts.measured == whole->functions[i].all.counts.measured) {
			function->all.wall = function->percentiles[AMOUNT_WALL];
			continue;
		}
		read_single_calls(calls, narrowing, reader);
		replace_spreads(function, calls->amounts[i]);
	}
	return stats;
}
