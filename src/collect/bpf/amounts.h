/* Turns the amounts that the BPF programs read into the counts of a row. Pure arithmetic. */
#pragma once

#include "src/collect/bpf/kernel/shared.h"
#include "src/collect/row_builder.h"

struct amounts {
	uint64_t of[AMOUNT_COUNT];
};

/*
 * Returns what a thread has gained from `reported` to a new reading, and updates `reported`. A reading includes what is
 * under way, and so can be a little ahead of the next; an amount then stays instead of going back. The CPU time is
 * split into user and system time as in /proc.
 */
struct amounts amounts_advance(struct amounts *reported, const __u64 *reading);
/* Adds the amounts to the row's slots that stand for figures. Amounts from the index `known_count` on are unknown. */
void amounts_add_to_row(const struct amounts *gain, size_t known_count, struct row_builder *row,
                        const struct event_list *events);

/* Marks the row's other slots, which need a counter, as not counted for the CPU time in `gain`. */
void amounts_mark_uncounted(const struct amounts *gain, struct row_builder *row, const struct event_list *events);

/* What a thread's time slices have gained in one of the per-CPU counters. */
struct column_gain {
	struct counter_reading sum;
	/* If `sum` does not show multiplexing: the share of the time in which the counter was off the PMU. */
	double unscheduled_share;
	bool is_spared; /* Only some of the time slices were counted, to keep to the budget. */
	bool may_lack_time; /* Some CPU has been without the counter. */
	bool has_gap; /* A time slice is missing for certain. */
};

/* The count of an event for a thread that has run for `cpu_ns`. */
struct count amounts_count_event(const struct event *event, struct column_gain gain, uint64_t cpu_ns);
