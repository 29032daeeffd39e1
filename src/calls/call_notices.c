#include "src/calls/call_notices.h"

#include <stdarg.h>
#include <stdio.h>

#include "src/base/alloc.h"
#include "src/model/source.h"

void call_notices_post(const struct call_notices *notices, char *message)
{
	struct update update = { .kind = UPDATE_NOTICE };

	update.message = message;
	mailbox_post(notices->updates, alloc_copy(&update, sizeof update));
}

void call_notices_post_once(struct call_notices *notices, size_t kind, const char *format, ...)
{
	char message[2 * NAME_SIZE];
	va_list arguments;

	if (notices->posted >> kind & 1)
		return;
	notices->posted |= UINT64_C(1) << kind;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	call_notices_post(notices, alloc_string(message));
}

void call_notices_unprobed_threads(struct call_notices *notices, const struct error *why)
{
	call_notices_post_once(notices, CALL_NOTICE_UNPROBED_THREADS, "some threads are not measured: %s",
	                       why->message);
}

void call_notices_no_hardware(struct call_notices *notices, size_t breakpoints)
{
	call_notices_post_once(
		notices, CALL_NOTICE_NO_HARDWARE,
		"not counting hardware events for these calls: each type of core needs its own probes, "
		"which makes %zu breakpoints, and the CPU has fewer free; use --probe uprobe as root, or "
		"measure from one place to another with --until",
		breakpoints);
}

/* Whether calls lack an event that all types of core have, because their thread could not be followed to another. */
static bool has_unfollowed_moves(const struct call_notices *notices, const struct call_request *request,
                                 const struct call_total *total)
{
	if (request->may_sample_kernel || notices->posted >> CALL_NOTICE_NO_HARDWARE & 1)
		return false;
	for (size_t i = 0; i < request->events->count; i++)
		if (total->missed_ns[i] && !request->events->events[i].missing_cores)
			return true;
	return false;
}

void call_notices_check_stats(struct call_notices *notices, const struct call_stats *stats)
{
	const struct call_request *request = &stats->request;

	for (size_t i = 0; i < request->function_count; i++) {
		const struct function_calls *calls = &stats->functions[i];
		const struct call_counts *counts = &calls->all.counts;

		if (counts->lost)
			call_notices_post_once(notices, CALL_NOTICE_LOST_RECORDS,
			                       "records were lost to a full buffer, so the %s around them count as "
			                       "abandoned; raise ulimit -l, or measure fewer threads with -t",
			                       call_request_noun(request));
		else if (counts->abandoned > 1 + counts->entries / 10 && !*request->until && !request->slice_period &&
		         stats->coverage == 1)
			call_notices_post_once(notices, CALL_NOTICE_ABANDONED,
			                       "many calls of %s have no return on their own stack, as with "
			                       "exceptions, longjmp or coroutines; measure its caller to include them",
			                       request->functions[i]);
		if (has_unfollowed_moves(notices, request, &calls->all))
			call_notices_post_once(notices, CALL_NOTICE_CHANGED_CORE_TYPE,
			                       "calls that move to another type of core have no counts, since reading "
			                       "those at the move takes the kernel's mode; run as root, or keep the "
			                       "program on one type with taskset");
		if (calls->has_nested)
			call_notices_post_once(notices, CALL_NOTICE_NESTING,
			                       "calls of %s nest, so the outer ones include the inner ones with their "
			                       "probes, and sums count those again; measure its caller for the whole",
			                       request->functions[i]);
		if (request->slice_period && !stats->is_running && calls->pid && counts->exits == 0 &&
		    stats->coverage == 1)
			call_notices_post_once(notices, CALL_NOTICE_NO_SLICE,
			                       "no thread used enough for a slice; give --every a smaller amount");
	}
}
