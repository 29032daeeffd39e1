/* Traces on their way to the analyser: put in order, and bounded in memory. */
#pragma once

#include "src/analysis/analyser.h"
#include "src/kernel/trace.h"

struct outbox {
	struct trace_taker taker; /* First, so that a taker is its outbox. */
	struct analyser *analyser;
	struct vector traces;
	size_t bytes;
	uint64_t next_order;
	uint64_t dropped; /* Samples. */
	bool lost_waits, lost_mappings;
};

void outbox_open(struct outbox *outbox, struct analyser *analyser);
void outbox_add(struct outbox *outbox, struct trace *trace);

/* Whether there is enough to be worth waking the analyser. */
bool outbox_is_due(const struct outbox *outbox);
/* Whether the analyser is so far behind that samples will soon be dropped. */
bool outbox_is_congested(const struct outbox *outbox);
/* Sends those up to a moment, by which every ring must have been drained. Later ones stay. */
void outbox_send(struct outbox *outbox, uint64_t until_ns);
