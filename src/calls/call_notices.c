#include "src/calls/call_notices.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"

static void post(const struct call_notices *herald, struct update update)
{
	mailbox_post(herald->book->updates, alloc_copy(&update, sizeof update));
}

void call_notices_say(struct call_notices *herald, unsigned item, const char *format, ...)
{
	char message[2 * NAME_SIZE];
	va_list arguments;

	if (herald->told >> item & 1)
		return;
	herald->told |= UINT64_C(1) << item;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	post(herald, (struct update){ UPDATE_NOTICE, .message = alloc_string(message) });
}

static void tell_remarks(struct call_notices *herald, size_t function, const struct function_result *placed)
{
	for (size_t i = 0; i < COUNT_OF(placed->remarks); i++)
		if (*placed->remarks[i].message)
			post(herald, (struct update){ UPDATE_NOTICE,
			                              .message = alloc_format(
							      "%s: %s", herald->book->request->functions[function],
							      placed->remarks[i].message) });
}

static bool has_had_hits(const struct call_notices *herald, size_t function)
{
	const struct function_call_stats *chapter = &herald->book->chapters[function];

	return chapter->tracks.count || chapter->summary.threads.count;
}

void call_notices_confirm_places(struct call_notices *herald)
{
	for (size_t i = 0; herald->book->withholds_calls && i < FUNCTION_LIMIT; i++)
		if (has_had_hits(herald, i))
			call_notices_publish(herald, true);
}

/* Processes can have different functions of one name, and their calls are added up. */
static void tell_of_namesake(struct call_notices *herald, const struct site_search *placement, size_t function)
{
	const struct function_calls *summary = &herald->book->chapters[function].summary;
	const struct function_result *placed = &placement->functions[function];

	if (strcmp(summary->symbol, placed->symbol) != 0 || strcmp(summary->module, placed->module) != 0)
		call_notices_say(
			herald, TOLD_OF_NAMESAKE + (unsigned)function,
			"the calls of %s also include those of %s in %s (process %d); write MODULE:NAME to measure "
			"only one",
			placement->request.functions[function], placed->symbol, placed->module, placement->pid);
}

static void note_first_place(struct call_notices *herald, const struct site_search *placement, size_t function,
                             enum probe_method method)
{
	struct function_calls *summary = &herald->book->chapters[function].summary;
	const struct function_result *placed = &placement->functions[function];

	summary->pid = placement->pid;
	summary->method = method;
	summary->exit_count = placed->exit_count;
	summary->refusal = (struct error){ 0 };
	memcpy(summary->symbol, placed->symbol, sizeof summary->symbol);
	memcpy(summary->module, placed->module, sizeof summary->module);
	herald->unsaid[function] = *placed;
	if (placement->sites.of_go >> function & 1)
		call_notices_say(
			herald, TOLD_OF_GO,
			"counts are the thread's, so those of a goroutine that waits include other goroutines' "
			"work, and one that changes threads has none; go by its wall time");
}

void call_notices_note_placement(struct call_notices *herald, const struct site_search *placement,
                                 enum probe_method method, bool is_of_launcher, const struct error *refusal)
{
	bool has_news = false;

	for (size_t i = 0; i < placement->request.function_count; i++) {
		struct function_calls *summary = &herald->book->chapters[i].summary;
		const struct function_result *placed = &placement->functions[i];
		const struct error *why = !placed->is_found ? &placed->refusal : refusal;
		/* Of the many programs that lack it, the one with a near name was probably meant. */
		bool says_more =
			why && (!placed->is_absent || !*summary->refusal.message || strstr(why->message, "nearest"));

		if (!why && (!summary->pid || (herald->is_provisional[i] && !has_had_hits(herald, i)))) {
			note_first_place(herald, placement, i, method);
			herald->is_provisional[i] = is_of_launcher && !placed->is_own;
			herald->book->withholds_calls = true;
			has_news |= !herald->is_provisional[i];
		} else if (!why) {
			tell_of_namesake(herald, placement, i);
		} else if (says_more && !summary->pid && !(placed->is_absent && herald->is_settled[i])) {
			summary->refusal = *why;
			herald->is_settled[i] = !placed->is_absent;
		} else if (why && summary->pid && !placed->is_absent) {
			call_notices_say(herald, TOLD_OF_REFUSAL + (unsigned)i, "%s is not measured in process %d: %s",
			                 placement->request.functions[i], placement->pid, why->message);
		}
	}
	if (has_news)
		call_notices_publish(herald, true);
}

void call_notices_note_haste(struct call_notices *herald)
{
	for (size_t i = 0; i < herald->book->request->function_count; i++) {
		struct function_calls *summary = &herald->book->chapters[i].summary;

		if (!summary->pid && !*summary->refusal.message)
			error_set(&summary->refusal,
			          "the run ended while its symbols were being read; measure for longer");
	}
}

static void advise(struct call_notices *herald, const struct call_stats *stats, size_t function)
{
	const struct call_request *request = &stats->request;
	const struct function_calls *calls = &stats->functions[function];
	const struct call_counts *counts = &calls->all.counts;

	if (counts->lost)
		call_notices_say(
			herald, TOLD_OF_LOSS,
			"records were lost to a full buffer, so the %s around them count as abandoned; raise ulimit "
			"-l, or measure fewer threads with -t",
			call_request_noun(request));
	else if (counts->abandoned > 1 + counts->entries / 10 && !*request->until && !request->slice_period &&
	         stats->coverage == 1)
		call_notices_say(herald, TOLD_OF_ABANDONED,
		                 "many calls of %s have no return on their own stack, as with exceptions, longjmp or "
		                 "coroutines; measure its caller to include them",
		                 request->functions[function]);
	if (calls->has_nested)
		call_notices_say(
			herald, TOLD_OF_NESTING,
			"calls of %s nest, so the outer ones include the inner ones with their probes, and sums "
			"count those again; measure its caller for the whole",
			request->functions[function]);
	if (request->slice_period && !stats->is_running && calls->pid && counts->exits == 0 && stats->coverage == 1)
		call_notices_say(herald, TOLD_OF_NO_SLICE,
		                 "no thread used enough for a slice; give --every a smaller amount");
}

void call_notices_publish(struct call_notices *herald, bool is_running)
{
	struct call_stats *stats = calls_retain_stats(alloc_zeroed(1, sizeof *stats));

	for (size_t i = 0; i < FUNCTION_LIMIT; i++) {
		tell_remarks(herald, i, &herald->unsaid[i]);
		memset(herald->unsaid[i].remarks, 0, sizeof herald->unsaid[i].remarks);
		herald->is_provisional[i] = false;
	}
	call_stats_send_calls(herald->book);
	call_stats_build(herald->book, stats);
	stats->end_ns = clock_now();
	stats->is_running = is_running;
	stats->threads = herald->threads;
	stats->threads_probed = herald->threads_probed;
	stats->probe_share = herald->probe_share;
	stats->coverage = herald->coverage;
	for (size_t i = 0; i < PROBE_METHOD_COUNT; i++)
		stats->floors[i] = herald->arming->floors[i].least;
	for (size_t i = 0; i < stats->request.function_count; i++)
		advise(herald, stats, i);
	post(herald, (struct update){ UPDATE_CALL_STATS, .call_stats = stats });
	herald->book->withholds_calls = false;
	call_stats_send_calls(herald->book);
}
