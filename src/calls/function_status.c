#include "src/calls/function_status.h"

#include <string.h>

#include "src/base/alloc.h"

static struct function_calls *summary_of(const struct function_status *status, size_t function)
{
	return &status->stats->functions[function].summary;
}

static bool has_had_hits(const struct function_status *status, size_t function)
{
	return status->stats->functions[function].threads.count || summary_of(status, function)->threads.count;
}

static void set_first_place(struct function_status *status, const struct site_search *search, size_t function,
                            enum probe_method method)
{
	struct function_calls *summary = summary_of(status, function);
	const struct function_result *result = &search->functions[function];

	summary->pid = search->pid;
	summary->method = method;
	summary->exit_count = result->exit_count;
	summary->refusal = (struct error){ 0 };
	memcpy(summary->symbol, result->symbol, sizeof summary->symbol);
	memcpy(summary->module, result->module, sizeof summary->module);
	memcpy(status->functions[function].remarks, result->remarks, sizeof result->remarks);
	status->stats->withholds_calls = true;
	if (result->is_go)
		call_notices_post_once(status->notices, CALL_NOTICE_GO,
		                       "counts are the thread's, so those of a goroutine that waits include other "
		                       "goroutines' work, and one that changes threads has none; go by its wall time");
}

/* Processes can have different functions of one name, and their calls are added up. */
static void check_same_function(struct function_status *status, const struct site_search *search, size_t function)
{
	const struct function_calls *summary = summary_of(status, function);
	const struct function_result *result = &search->functions[function];

	if (strcmp(summary->symbol, result->symbol) != 0 || strcmp(summary->module, result->module) != 0)
		call_notices_post_once(status->notices, CALL_NOTICE_SAME_NAME + function,
		                       "the calls of %s also include those of %s in %s (process %d); write MODULE:NAME "
		                       "to measure only one",
		                       search->request.functions[function], result->symbol, result->module,
		                       search->pid);
}

static void take_refusal(struct function_status *status, const struct site_search *search, size_t function,
                         const struct error *why)
{
	struct function_calls *summary = summary_of(status, function);
	const struct function_result *result = &search->functions[function];
	bool *was_refused_in_place = &status->functions[function].was_refused_in_place;
	/* Of the many programs that lack the function, one that has a similar name was probably meant. */
	bool says_more = !result->is_absent ||
	                 (!*was_refused_in_place && (!*summary->refusal.message || result->has_near_names));

	if (!summary->pid && says_more) {
		summary->refusal = *why;
		*was_refused_in_place = !result->is_absent;
	} else if (summary->pid && !result->is_absent) {
		call_notices_post_once(status->notices, CALL_NOTICE_REFUSED + function,
		                       "%s is not measured in process %d: %s", search->request.functions[function],
		                       search->pid, why->message);
	}
}

bool function_status_take_search(struct function_status *status, const struct site_search *search,
                                 enum probe_method method, bool is_launcher, const struct error *refusal)
{
	bool is_newly_probed = false;

	for (size_t i = 0; i < search->request.function_count; i++) {
		const struct function_result *result = &search->functions[i];
		bool *is_provisional = &status->functions[i].is_provisional;

		if (!result->is_found || refusal) {
			take_refusal(status, search, i, result->is_found ? refusal : &result->refusal);
		} else if (!summary_of(status, i)->pid || (*is_provisional && !has_had_hits(status, i))) {
			set_first_place(status, search, i, method);
			/* A launcher may yet start the program that the user meant. */
			*is_provisional = is_launcher && !result->is_in_executable;
			is_newly_probed |= !*is_provisional;
		} else {
			check_same_function(status, search, i);
		}
	}
	return is_newly_probed;
}

void function_status_refuse(struct function_status *status, const struct error *why, bool replaces)
{
	for (size_t i = 0; i < status->stats->request->function_count; i++)
		if (!summary_of(status, i)->pid && (replaces || !function_status_refusal(status, i)))
			summary_of(status, i)->refusal = *why;
}

bool function_status_has_provisional_hit(const struct function_status *status)
{
	for (size_t i = 0; status->stats->withholds_calls && i < FUNCTION_LIMIT; i++)
		if (has_had_hits(status, i))
			return true;
	return false;
}

void function_status_commit(struct function_status *status)
{
	for (size_t i = 0; i < FUNCTION_LIMIT; i++) {
		status->functions[i].is_provisional = false;
		for (size_t kind = 0; kind < REMARK_COUNT; kind++) {
			char *remark = status->functions[i].remarks[kind].message;

			if (*remark)
				call_notices_post(status->notices,
				                  alloc_format("%s: %s", status->stats->request->functions[i], remark));
			*remark = '\0';
		}
	}
}

const struct error *function_status_refusal(const struct function_status *status, size_t function)
{
	const struct function_calls *summary = summary_of(status, function);

	return !summary->pid && *summary->refusal.message ? &summary->refusal : NULL;
}
