/*
 * Where one thread has been since its oldest open call began: the samples of its running, and the stack of each time
 * that it blocked. When a call ends, its part of the trail becomes its evidence. Give a trail its thread's hits, stack
 * copies and blocked spans in the order of time. Collector thread only.
 */
#pragma once

#include "src/calls/call_evidence.h"
#include "src/perf/probes/probe_records.h"

struct sightings {
	ARRAY(struct sighting) list; /* In the order of time. */
};

/* Set `account`; the rest starts as zeros. */
struct call_trail {
	struct copy_account *account;
	uint64_t open_since_ns; /* When the thread's oldest open call began; 0 if it has none. */
	struct sightings running, blocked;

	/* The kernel may record an entry's copy just before or just after the entry's hit. */
	struct stack_copy *early_entry; /* Retained: a copy since the last hit; or NULL. */
	struct call_evidence
		*awaiting; /* Retained: the call that the last hit began, if it has no copy yet; or NULL. */
	uint64_t hit_ns;

	struct blocked_span span; /* The one that the thread is in, or was in last. */
	struct stack_copy *off_cpu; /* Retained: the stack with which the thread last left its CPU; or NULL. */
	bool was_polled; /* The stack of the present span has been looked for in /proc. */
	bool lacks_ptrace;
};

/* Forgets everything but the account. */
void call_trail_clear(struct call_trail *trail);

/* Takes over a record of the stack events. */
void call_trail_take_record(struct call_trail *trail, struct perf_record *record);
void call_trail_take_span(struct call_trail *trail, struct blocked_span span);
/* Whether the thread is blocked inside a call at a place that is not known, so that /proc should be asked. */
bool call_trail_needs_poll(const struct call_trail *trail);
/* Takes over the answer: a sample with the time at which it had been read, or NULL. */
void call_trail_take_poll(struct call_trail *trail, struct perf_record *record);

/* Call this for each hit, before the next two. */
void call_trail_take_hit(struct call_trail *trail, const struct probe_hit *hit);
/* Begins the evidence of a call from `model`, as call_evidence_create() does. */
struct call_evidence *call_trail_begin_call(struct call_trail *trail, const struct call_evidence *model,
                                            const struct probe_hit *hit, bool takes_arguments);
/* Gives the evidence of a call that has just ended the sightings since its entry. */
void call_trail_end_call(const struct call_trail *trail, const struct call *call, struct call_evidence *evidence);
/* Sets `open_since_ns`, and drops what is older. */
void call_trail_trim(struct call_trail *trail, uint64_t open_since_ns);
