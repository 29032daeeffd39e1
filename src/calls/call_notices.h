/* What the user is told of a trigger: its statistics, and each kind of trouble once. */
#pragma once

#include "src/calls/probe_opener.h"

enum news_item {
	TOLD_OF_THREADS,
	TOLD_OF_LOSS,
	TOLD_OF_COST,
	TOLD_OF_EVICTION,
	TOLD_OF_LATE_THREADS,
	TOLD_OF_LATE_PROGRAMS,
	TOLD_OF_WINDOWS,
	TOLD_OF_RETIREMENT,
	TOLD_OF_GO,
	TOLD_OF_NESTING,
	TOLD_OF_ABANDONED,
	TOLD_OF_NO_SLICE,
	TOLD_OF_WAITING,
	TOLD_OF_NAMESAKE = TOLD_OF_WAITING + FUNCTION_LIMIT,
	TOLD_OF_REFUSAL =
		TOLD_OF_NAMESAKE + FUNCTION_LIMIT, /* Like the two before, the first of one for each function. */
};

/* Set the first two and the coverage; the rest starts as zeros. */
struct call_notices {
	struct call_stats_builder *book;
	const struct probe_opener *arming;
	uint64_t told;
	bool is_settled[FUNCTION_LIMIT]; /* Its refusal is of a program that has the function. */
	bool is_provisional[FUNCTION_LIMIT]; /* Its place is in a library of what may be only a launcher. */
	struct function_result unsaid[FUNCTION_LIMIT]; /* For the remarks on those. */
	unsigned threads, threads_probed;
	struct count probe_share;
	double coverage;
};

void call_notices_say(struct call_notices *herald, unsigned item, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/*
 * Notes for each function of a placement where it is probed, or why not. `refusal` is that of the probes, or NULL. A
 * launcher may yet start the program that was meant, so a place in its libraries is told only once it has had a hit.
 */
void call_notices_note_placement(struct call_notices *herald, const struct site_search *placement,
                                 enum probe_method method, bool is_of_launcher, const struct error *refusal);
/* Publishes such places that have had a hit. Call it before the book sends calls. */
void call_notices_confirm_places(struct call_notices *herald);
/* For a placement whose answer comes too late. */
void call_notices_note_haste(struct call_notices *herald);
void call_notices_publish(struct call_notices *herald, bool is_running);
