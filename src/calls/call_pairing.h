/*
 * Pairs the hits at a function's entry with those at its exits, and so makes calls. It keeps a shadow stack of the open
 * calls. A call whose exit is never seen, as after longjmp or an exception, is counted as abandoned.
 */
#pragma once

#include "src/calls/call_stats.h"
#include "src/calls/call_trail.h"

enum pairing_rule {
	PAIR_BY_STACK, /* A call ends with the stack pointer that it began with. */
	PAIR_BY_MOVING_STACK, /* Like PAIR_BY_STACK, but the stack may move during a call, as a goroutine's does. */
	PAIR_IN_TURN, /* An exit ends the latest entry, and calls do not nest. For --until and for slices. */
};

/* The open calls of one function on one stack. Zeroed means none. */
struct call_pairing {
	unsigned char *calls;
	size_t count, capacity, call_bytes;
	uint64_t looping_at; /* The stack pointer of the last hit, if that was at a jump back to the entry; or 0. */
	uint64_t last_exit; /* The stack pointer of the last hit, if that was an exit; or 0. */
};

/*
 * Handles a hit at the function's entry. `thread` is the thread that had the hit. Returns where to put the call's
 * evidence, whose reference the pairing then takes over; or NULL if the call is not measured.
 */
struct call_evidence **call_pairing_enter(struct call_pairing *pairing, struct thread_call_stats *thread,
                                          enum pairing_rule rule, const struct probe_hit *hit);
/* Handles a hit at one of the function's exits. `trail` is that of `thread`. */
void call_pairing_exit(struct call_pairing *pairing, struct thread_call_stats *thread, enum pairing_rule rule,
                       const struct probe_hit *hit, bool is_tail_call, const struct call_trail *trail);
/* When the outermost open call began; 0 if there is none. */
uint64_t call_pairing_oldest_ns(const struct call_pairing *pairing);
/* Counts hits whose records were lost. Abandon the thread's open calls first. */
void call_pairing_count_lost(struct thread_call_stats *thread, uint64_t entries, uint64_t exits);
/* Updates `open_ns`, the age of the oldest open call, for the thread that made the outermost measured call. */
void call_pairing_note_age(const struct call_pairing *pairing);
/* Stops measuring the calls that one thread has entered, but keeps them on the stack for their exits to match. */
void call_pairing_drop_thread(struct call_pairing *pairing, const struct thread_call_stats *thread, bool abandons);
/* Forgets all open calls. They are counted as abandoned, or else stay counted as open. */
void call_pairing_clear(struct call_pairing *pairing, bool abandons);
