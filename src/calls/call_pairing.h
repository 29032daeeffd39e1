/* Which exit belongs to which entry. */
#pragma once

#include "src/calls/call_stats.h"
#include "src/perf/probes/probe_group.h"

enum call_pairing_rule {
	PAIR_BY_STACK, /* A call ends with the stack pointer that it began with. */
	PAIR_BY_MOVING_STACK, /* The same, but the stack may have been moved, as a goroutine's is. */
	PAIR_IN_TURN, /* An exit ends the latest entry, and calls do not nest. */
};

/* The calls of one function that are under way on one stack. Zeroed means none. */
struct call_pairing {
	unsigned char *calls;
	size_t count, capacity;
	uint64_t left_at; /* The stack pointer of the last hit, if that was an exit. */
};

struct passage {
	struct call_stats_builder *book;
	struct thread_call_stats *track; /* Of the thread that had the hit. */
	enum call_pairing_rule rule;
	const struct probe_hit *hit;
};

void call_pairing_enter(struct call_pairing *pairing, const struct passage *passage);
void call_pairing_leave(struct call_pairing *pairing, const struct passage *passage, bool is_partial);
/* Accounts for hits that have no record. Abandon what is open first. */
void call_pairing_miss(const struct call_stats_builder *book, struct thread_call_stats *track, uint64_t entries,
                       uint64_t exits);
/* The same as call_pairing_clear() for one track's calls, but they keep their places. */
void call_pairing_disown(struct call_pairing *pairing, const struct call_stats_builder *book,
                         const struct thread_call_stats *track, bool abandons);
/* Tells the track of the outermost measured call for how long that has been under way. */
void call_pairing_note_age(const struct call_pairing *pairing, const struct call_stats_builder *book);
/* Forgets all that is under way, which counts as abandoned or stays counted as open. */
void call_pairing_clear(struct call_pairing *pairing, const struct call_stats_builder *book, bool abandons);
