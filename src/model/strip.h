/*
 * The whole span of a run at a glance: the target's CPU use in a fixed number of columns, and the findings of all that
 * time. Columns grow wider as the span grows, so a week takes no more memory than a minute. Zeroed means empty.
 */
#pragma once

#include "src/base/array.h"
#include "src/model/snapshot.h"

enum {
	STRIP_COLUMNS = 2048,
	STRIP_FINDINGS = 16384, /* Beyond this many, those with the lowest scores are left out. */
	FINDING_SUMMARY_SIZE = 512,
};

/* A finding, for as long as it lasted. A plain value, whose times are Unix seconds. */
struct logged_finding {
	uint64_t id; /* From 1. A later value with the same id replaces an earlier one. */
	char kind[24]; /* As in JSON. */
	double begin_time, end_time;
	double worst_time; /* The end of the interval at which it was about worst. The members below are of then. */
	double score; /* Higher is worse. */
	pid_t pid, tid; /* 0 where the finding has none. */
	char name[TASK_NAME_SIZE]; /* Of the process. */
	char summary[FINDING_SUMMARY_SIZE]; /* One sentence. */
};

/* A stretch of time without a gap, and its busiest interval. */
struct strip_piece {
	double begin_time, end_time;
	double peak_time; /* The end of that interval. */
	double peak_cpu_percent; /* Of one CPU, by the whole target; NAN if it is not known. */
};

struct strip_column {
	double seconds; /* How much of the column's time was measured. A column with none is a gap. */
	double peak_time, peak_cpu_percent; /* Of the busiest piece that touches it; NAN if none is known. */
};

struct strip {
	double first_time, last_time;
	double column_seconds; /* Column N begins at `first_time` + N * this. */
	struct strip_column columns[STRIP_COLUMNS];
	ARRAY(struct logged_finding) findings; /* By rising id, which is the order in which they began. */
	uint64_t findings_left_out;
};

/* One interval as a piece. */
struct strip_piece strip_piece_of(const struct snapshot *snapshot);
/* Makes `piece` go on to the end of `next`, which follows it. */
void strip_extend_piece(struct strip_piece *piece, const struct strip_piece *next);

/* The first piece sets `first_time`, unless that is set already. What lies before it is left out. */
void strip_add_piece(struct strip *strip, const struct strip_piece *piece);
void strip_add_finding(struct strip *strip, const struct logged_finding *finding);
/* Drops the findings that ended before this time. */
void strip_forget_findings(struct strip *strip, double time);
/* Keeps only the findings. */
void strip_clear_columns(struct strip *strip);
void strip_free(struct strip *strip);

/* What the strip has between two moments, for drawing it at any width. */
struct strip_column strip_between(const struct strip *strip, double begin_time, double end_time);
/* How much time was not measured in the columns whose middles lie between two moments, up to `last_time`. */
double strip_missing_seconds(const struct strip *strip, double begin_time, double end_time);
