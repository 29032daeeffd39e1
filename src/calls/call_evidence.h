/*
 * What the collector thread has gathered about one call, from which the analyser thread makes the call's detail. The
 * evidence shares an allocation and its references with that detail, so it travels in `struct call`.
 */
#pragma once

#include "src/calls/stack_copy.h"
#include "src/model/call_detail.h"

/* Some of a call's time, and where the thread was during it. */
struct sighting {
	uint64_t time_ns;
	struct stack_copy *copy; /* Retained. */
	uint64_t ns, count;
	uint64_t brief_polls; /* How many of `count` are brief spans of blocking, which a poll found by chance. */
	bool is_blocked, is_estimate;
};

struct call_evidence {
	struct call_detail detail; /* Comes first, so that a detail that the prober made can be cast. */
	bool is_sent; /* The analyser has been given it, and the collector must not touch the rest any more. */

	struct probed_code *code; /* Retained. */
	pid_t pid, tid;
	size_t function;
	uint64_t stack_pointer; /* At the entry. */
	/* The two copies below were taken in the caller, with a stack pointer that is this much higher. */
	bool begins_in_caller;
	unsigned unpushed_bytes;
	bool wants_stack;
	struct stack_copy *entry; /* Retained: the stack events' copy at the entry; or NULL. */
	struct stack_copy *arguments; /* Retained: the smaller copy that came with the entry's hit; or NULL. */
	struct registers result; /* The registers at the return. None is known without --args, or after a tail call. */
	ARRAY(struct sighting) sightings;
};

/* Copies `model`, and retains its code and its copies. It must have no sightings. The result has one reference. */
struct call_evidence *call_evidence_create(const struct call_evidence *model);
/* New evidence with only what the arguments and the result need, which is quick to analyse. */
struct call_evidence *call_evidence_copy_values(const struct call_evidence *evidence);
/* Releases all that is not part of the detail. */
void call_evidence_discard(struct call_evidence *evidence);
