/* Traces on their way to the analyser: put in order, and bounded in memory. */
#pragma once

#include "src/analysis/analyser.h"
#include "src/kernel/trace.h"

/* Set the analyser; the rest starts as zeros. */
struct outbox {
	struct analyser *analyser;
	struct vector traces;
	size_t bytes, held_bytes; /* The latter stayed at the last sending. */
	uint64_t next_order;
	uint64_t dropped; /* Samples. */
	bool lost_waits, lost_mappings;
};

void outbox_add(struct outbox *outbox, struct trace *trace);
/* For the samples of one sampling window, which must not have been sent yet. */
uint64_t outbox_count_window(const struct outbox *outbox, uint64_t window);
void outbox_scale_window(struct outbox *outbox, uint64_t window, double unsampled);

/* Whether there is enough to be worth waking the analyser. */
bool outbox_is_due(const struct outbox *outbox);
/* Whether the analyser is so far behind that samples will soon be dropped. */
bool outbox_is_congested(const struct outbox *outbox);
/* Sends those up to a moment, by which every ring must have been drained. Later ones stay. */
void outbox_send(struct outbox *outbox, uint64_t until_ns);
