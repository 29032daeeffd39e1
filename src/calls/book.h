/* The running statistics of a trigger's calls, in bounded memory. */
#pragma once

#include "src/base/mailbox.h"
#include "src/model/calls.h"

/* One function in one thread. */
struct track {
	size_t function;
	struct call_total total;
	struct distribution wall;
};

struct chapter {
	struct function_calls summary; /* Its totals are those of the ended tracks only. */
	struct vector tracks; /* Those that go on. Owned. */
	struct distribution amounts[AMOUNT_LIMIT];
	size_t fastest_kept; /* Among the slowest. */
	size_t next_latest;
};

/* Set the trigger and the mailbox; the rest starts as zeros. */
struct book {
	const struct trigger *trigger;
	struct mailbox *updates;
	double unix_offset; /* From a moment to Unix seconds. */
	struct chapter chapters[FUNCTION_LIMIT];
	struct call_list *unsent;
	bool withholds_calls; /* Until their functions' places have been published. */
	uint64_t unlisted;
};

void book_free(struct book *book);

struct track *book_open_track(struct book *book, size_t function, const struct task *task);
/* Keeps its total, and frees it. One without a thread's id is only in the total of all. */
void book_close_track(struct book *book, struct track *track);
void book_add(struct book *book, struct track *track, const struct call *call);

/* Posts the calls that are listed and still wait. */
void book_send_calls(struct book *book);
/* Fills in the request and the functions. */
void book_summarise(const struct book *book, struct call_stats *stats);
