/* Which exit belongs to which entry. */
#pragma once

#include "src/calls/book.h"
#include "src/kernel/probes.h"

enum pairing_rule {
	PAIR_BY_STACK, /* A call ends with the stack pointer that it began with. */
	PAIR_BY_MOVING_STACK, /* The same, but the stack may have been moved, as a goroutine's is. */
	PAIR_IN_TURN, /* An exit ends the latest entry, and calls do not nest. */
};

/* The calls of one function that are under way on one stack. Zeroed means none. */
struct pairing {
	unsigned char *calls;
	size_t count, capacity;
	uint64_t left_at; /* The stack pointer of the last hit, if that was an exit. */
};

struct passage {
	struct book *book;
	struct track *track; /* Of the thread that had the hit. */
	enum pairing_rule rule;
	const struct hit *hit;
};

void pairing_enter(struct pairing *pairing, const struct passage *passage);
void pairing_leave(struct pairing *pairing, const struct passage *passage, bool is_partial);
/* Accounts for hits that have no record. Abandon what is open first. */
void pairing_miss(const struct book *book, struct track *track, uint64_t entries, uint64_t exits);
/* The same as pairing_clear() for one track's calls, but they keep their places. */
void pairing_disown(struct pairing *pairing, const struct book *book, const struct track *track, bool abandons);
/* Tells the track of the outermost measured call for how long that has been under way. */
void pairing_note_age(const struct pairing *pairing, const struct book *book);
/* Forgets all that is under way, which counts as abandoned or stays counted as open. */
void pairing_clear(struct pairing *pairing, const struct book *book, bool abandons);
