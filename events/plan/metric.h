/*
 * A metric is a named formula over events, such as IPC. Its value is computed when it is read, so a process's value
 * comes from the summed counts of its threads. The plan owns its metrics.
 */
#pragma once

#include "events/parse/formula.h"
#include "events/sets/spec.h"
#include "events/topdown/shares.h"
#include "src/model/snapshot.h"

struct metric {
	char name[METRIC_NAME_SIZE], title[EVENT_TITLE_SIZE];
	char description[SPEC_HELP_SIZE + FORMULA_SIZE];
	char text[FORMULA_SIZE]; /* The formula, with the metrics that it uses written out. */
	struct formula formula;
	unsigned event_ids[EVENT_LIMIT]; /* The id of each operand's event. */
	/* The ids to read: `event_ids`, or those of copies that are counted at the same times. */
	unsigned grouped_ids[EVENT_LIMIT];
};

/*
 * Computes a metric for a row. The value is unknown if the snapshot lacks one of the events, for totals that began at
 * different times, and for counts from different types of core. `process` is the process of a thread's row, or `row`
 * itself.
 */
struct count metric_value(const struct metric *metric, const struct snapshot *snapshot, const struct row *process,
                          const struct row *row, enum period period);
/*
 * The value for one call or slice, or for their sums. `counts` has an entry for each event of the list. It is unknown
 * unless all its operands lack the same calls.
 */
struct count metric_of_counts(const struct metric *metric, const struct event_list *events, const struct count *counts,
                              struct count seconds);
/* Likewise for a stretch of a thread's time, from the events that were counted at the same times. */
struct count metric_of_grouped_counts(const struct metric *metric, const struct event_list *events,
                                      const struct count *counts);
/* The event of the operand at this position of the formula. The list must have it. */
const struct event *metric_operand(const struct metric *metric, const struct event_list *events, size_t position);
/* Whether the list has all the events that the metric needs. */
bool metric_applies(const struct metric *metric, const struct event_list *events);
/* The top-down share that the metric is; or SHARE_NONE. */
enum share metric_share(const struct metric *metric);
bool metric_uses(const struct metric *metric, unsigned event_id);
