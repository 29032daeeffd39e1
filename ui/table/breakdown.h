/* A task's top-down shares, the one that holds it back most, and the sentence that says so. */
#pragma once

#include "events/plan/metric.h"

struct breakdown {
	struct count percents[SHARE_COUNT]; /* VALUE_NONE for a share that has no metric. */
	bool is_hybrid; /* Level 2 is of the P-cores alone. */
	bool is_of_user_mode;
};

/* Whether the metrics have all four shares of level 1, and the list has their events. */
bool breakdown_applies(const struct vector *metrics, const struct event_list *events);
/* The arguments after the first are those of metric_value(). */
struct breakdown breakdown_of_row(const struct vector *metrics, const struct snapshot *snapshot,
                                  const struct row *process, const struct row *row, enum period period);
/* `counts` has an entry for each event of the list. */
struct breakdown breakdown_of_counts(const struct vector *metrics, const struct event_list *events,
                                     const struct count *counts);

/* Whether all four shares of level 1 are known. */
bool breakdown_is_known(const struct breakdown *breakdown);
/*
 * The largest loss of level 1 that is above its threshold, or else retiring. If one of its parts at level 2 is most of
 * it, then that part. SHARE_NONE unless the breakdown is known.
 */
enum share breakdown_bottleneck(const struct breakdown *breakdown);
/* These add a sentence, without its full stop, on a breakdown that is known. The brief one fits on a line. */
void breakdown_tell_briefly(const struct breakdown *breakdown, char *text, size_t size);
void breakdown_tell(const struct breakdown *breakdown, char *text, size_t size);
