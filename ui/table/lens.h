/* How a profile is looked at. */
#pragma once

#include "src/model/profile.h"
#include "ui/table/table.h"

enum row_by {
	BY_FUNCTION,
	BY_MODULE,
	BY_LINE,
	BY_THREAD,
	BY_DATA,
	BY_COUNT,
};

/* As people type them. */
extern const char *const lens_by_names[BY_COUNT];

/* A field that is 0 leaves nothing out. */
struct lens {
	enum row_by by;
	bool recent;
	bool by_total; /* The order. */
	bool compares; /* The profile is a contrast, and a row weighs as much as it has changed. */
	bool credits_inlined; /* A sample counts for the inlined function, and not for the real one around it. */
	pid_t only_pid, only_tid;
	uint32_t only_datum;
	uint32_t only_module; /* These two leave out rows, not samples. */
	char filter[FILTER_SIZE];
};

bool lens_shows(const struct lens *lens, const struct profile *profile, const struct stack *stack);
bool lens_equals(const struct lens *a, const struct lens *b);
/* False if the rows' totals are lower bounds, for want of callers. */
bool lens_knows_totals(const struct lens *lens, const struct profile *profile);
double lens_weight(const struct lens *lens, const struct weights *weights);
/* From 0 to 100. */
double lens_percent(const struct lens *lens, const struct weights *part, const struct weights *whole);

/* Runs the next statement with each stack that has samples and is not left out. */
#define LENS_EACH_STACK(stack_, lens, profile)                                                                         \
	for (const struct stack *stack_ /* NOLINT(bugprone-macro-parentheses) */ =                                     \
	             lens_next(lens, profile, (profile)->stacks.items);                                                \
	     (stack_); (stack_) = lens_next(lens, profile, stack_))

const struct stack *lens_next(const struct lens *lens, const struct profile *profile, const struct stack *after);
