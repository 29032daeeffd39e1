/*
 * Allocates the records of samples one after another from large blocks. They are freed in about the same order, so
 * that wastes little, and costs far less than malloc(). One thread allocates, and any may free. Zeroed means new.
 */
#pragma once

#include "src/perf/perf_record.h"

struct record_pool {
	struct record_block *block; /* The one that is being filled; or NULL. */
	size_t used_bytes, records;
};

/* Copies a sample, with the chains and the stack that it points to. */
struct perf_record *record_pool_copy(struct record_pool *pool, const struct perf_record *view);
/* Frees any record, whether or not it is from a pool. */
void record_pool_free(struct perf_record *record);
/* The pool's records stay valid. */
void record_pool_close(struct record_pool *pool);
