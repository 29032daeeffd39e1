/* The top-down events of one thread, summed over the intervals of the evidence. Zeroed means empty. */
#pragma once

#include "src/base/array.h"
#include "ui/table/breakdown.h"

struct event_sum {
	unsigned event_id;
	struct count count;
};

struct pipeline_sums {
	ARRAY(struct event_sum) events;
};

void pipeline_sums_add(struct pipeline_sums *sums, const struct snapshot *snapshot, const struct row *thread);
/* Adds the sums to `counts`, by their events' positions in the list. */
void pipeline_sums_collect(const struct pipeline_sums *sums, const struct event_list *events, struct count *counts);
void pipeline_sums_free(struct pipeline_sums *sums);
