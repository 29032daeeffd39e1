/* Figures derived from a row's counts. They are computed when read, so a process's comes from its summed counts. */
#pragma once

#include "events/parse/formula.h"
#include "events/sets/spec.h"
#include "src/model/snapshot.h"

struct metric {
	char name[METRIC_NAME_SIZE], title[EVENT_TITLE_SIZE];
	char description[SPEC_HELP_SIZE + FORMULA_SIZE];
	char text[FORMULA_SIZE];
	struct formula formula;
	unsigned event_ids[EVENT_LIMIT]; /* One for each operand. */
	unsigned grouped_ids[EVENT_LIMIT]; /* The same, or those of copies that are counted at the same times. */
};

/*
 * Not known if the snapshot lacks one of the events, for totals that began at different times, or for counts from
 * different types of core. `process` is the row that `row` stands under, or `row` itself.
 */
struct count metric_value(const struct metric *metric, const struct snapshot *snapshot, const struct row *process,
                          const struct row *row, enum period period);
/* Of one stretch, with a count for each event of the list. */
struct count metric_of_counts(const struct metric *metric, const struct event_list *events, const struct count *counts,
                              struct count seconds);
/* Whether the list has all its events. */
bool metric_applies(const struct metric *metric, const struct event_list *events);
bool metric_uses(const struct metric *metric, unsigned event_id);
