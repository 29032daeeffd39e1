/*
 * Turns the record of a thread that has blocked into the same wait that a poll at that moment would have given. Threads
 * block in the same few places over and over, so only the unwinding is done each time. It belongs to the thread that
 * reads waits.
 */
#pragma once

#include "src/waits/timing/sched_source.h"
#include "src/waits/timing/wait_timeline.h"
#include "src/waits/wait_maker.h"

/* Set the first three members, and zero the rest. */
struct place_namer {
	struct wait_maker *maker;
	const struct sched_source_ops *ops;
	struct sched_source *source;
	struct key_map positions; /* In `places`, counted from 1. */
	ARRAY(struct wait_place) places; /* Their waits are retained. */
	struct key_map function_positions; /* In `functions`, counted from 1, by an address in the kernel. */
	struct vector functions; /* Owned names. */
	struct key_map request_positions; /* In `requests`, counted from 1. */
	ARRAY(uint64_t) requests; /* When the hooks were asked to copy the frames of a process's interpreter. */
	uint64_t cleared_ns;
};

/* Says for each system call what its records need, as an `enum sched_extra`. */
void place_namer_list_extras(uint8_t extras[SCHED_CALL_LIMIT]);
void place_namer_free(struct place_namer *namer);
/* The place's wait is valid until the next call. */
struct wait_place place_namer_name(struct place_namer *namer, const struct block_record *record);
