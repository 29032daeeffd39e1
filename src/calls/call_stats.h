/* The running statistics of a trigger's calls, in bounded memory. */
#pragma once

#include "src/base/mailbox.h"
#include "src/model/calls.h"

/* One function in one thread. */
struct thread_call_stats {
	size_t function;
	struct call_total total;
	struct distribution wall;
};

struct function_call_stats {
	struct function_calls summary; /* Its totals are those of the ended tracks only. */
	struct vector tracks; /* Those that go on. Owned. */
	struct distribution amounts[AMOUNT_LIMIT];
	size_t fastest_kept; /* Among the slowest. */
	size_t next_latest;
};

/* Set the trigger and the mailbox; the rest starts as zeros. */
struct call_stats_builder {
	const struct call_request *request;
	struct mailbox *updates;
	double unix_offset; /* From a moment to Unix seconds. */
	struct function_call_stats chapters[FUNCTION_LIMIT];
	struct call_list *unsent;
	bool withholds_calls; /* Until their functions' places have been published. */
	uint64_t unlisted;
};

void call_stats_free(struct call_stats_builder *book);

struct thread_call_stats *call_stats_add_thread(struct call_stats_builder *book, size_t function,
                                                const struct task *task);
/* Keeps its total, and frees it. One without a thread's id is only in the total of all. */
void call_stats_end_thread(struct call_stats_builder *book, struct thread_call_stats *track);
void call_stats_add_call(struct call_stats_builder *book, struct thread_call_stats *track, const struct call *call);

/* Posts the calls that are listed and still wait. */
void call_stats_send_calls(struct call_stats_builder *book);
/* Fills in the request and the functions. */
void call_stats_build(const struct call_stats_builder *book, struct call_stats *stats);
