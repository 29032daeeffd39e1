/*
 * Shrinks the samples that wait for the analyser thread, by keeping only the parts of each copy of a stack that differ
 * from the copy before it. In a burst of samples, that is next to nothing. The thread that packs and the thread that
 * unpacks each have one of these, and must see the same records in the same order. Zeroed means new.
 */
#pragma once

#include "src/perf/perf_record.h"

struct stack_deltas {
	/* For each tid modulo the size: the last contents of its stack, by the lower bits of their addresses; or NULL.
	 */
	unsigned char *images[8];
	unsigned char *packed; /* Room for one packed copy; or NULL. */
};

void stack_deltas_free(struct stack_deltas *deltas);
/* Takes over any record, and returns it or a smaller one in its place. */
struct perf_record *stack_deltas_pack(struct stack_deltas *deltas, struct perf_record *record);
/* If the record is packed, points it to its whole copy of the stack, which is valid until the next call. */
void stack_deltas_unpack(struct stack_deltas *deltas, struct perf_record *record);
