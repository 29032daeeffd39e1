/* The table of system calls: a profile of them, summed by the call's name, with the busiest first. */
#pragma once

#include "src/model/profile_history.h"
#include "ui/table/profile/profile_query.h"

struct syscall_counts {
	double calls, errors;
};

/* How often a call failed with one error. */
struct syscall_error {
	const char *name;
	double in_total, in_interval;
};

struct syscall_row {
	uint64_t symbol; /* Identifies the row, also in later profiles of the same sampling. */
	const char *name;
	struct syscall_counts in_total, in_interval;
	ARRAY(struct syscall_error) errors; /* The most frequent first. */
	double sort_key;
};

/* Zeroed means empty. Valid as long as its profile. It is also the context of the table's columns. */
struct syscall_list {
	const struct profile *profile;
	ARRAY(struct syscall_row) rows;
	struct syscall_row sum; /* The sum of all rows, including those that the filter hides. */
	uint64_t interval_ns; /* 0 if nothing is known of the interval. */
};

/* The table's variants. The screen has both at once. */
enum {
	SYSCALLS_INTERVAL = 1,
	SYSCALLS_TOTAL = 2,
};

extern const struct table syscall_table;

/*
 * Lists the system calls of the query's tasks whose names match its filter. They are sorted by their total with
 * `by_total`, and otherwise by their count in `interval`. A NULL `interval` stands for the whole time.
 */
void syscall_table_build(struct syscall_list *list, const struct profile *profile, const struct profile_query *query,
                         const struct profile_range *interval);
/* Call it before building a list again. */
void syscall_table_free(struct syscall_list *list);

/* These add strings for the caller to free: phrases on the sums and their quality, and sentences on what they lack. */
void syscall_table_summarise(const struct syscall_list *list, struct vector *phrases);
void syscall_table_advise(const struct syscall_list *list, struct vector *advice);
