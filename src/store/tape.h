/* Reads a recording in the order of its run, from any interval on. */
#pragma once

#include "src/store/call_reader.h"
#include "src/store/interval_reader.h"
#include "src/store/profile_reader.h"
#include "src/store/recording.h"

struct tape {
	struct recording *recording;
	unsigned kinds; /* A bit for each kind of entry that it reads; it passes over the others. */
	struct interval_reader intervals;
	struct profile_reader profiles;
	struct call_reader calls;
	uint64_t intervals_read, entries_read;
	/* What comes next, once tape_peek() has found it. */
	struct interval_row head;
	struct entry_row entry;
};

enum tape_item {
	TAPE_END, /* For now, or on failure. */
	TAPE_INTERVAL,
	TAPE_ENTRY,
};

void tape_open(struct tape *tape, struct recording *recording, unsigned kinds);
void tape_close(struct tape *tape);

/* Until when the entries after an interval still belong to it. The tape must have just found the next one, if any. */
uint64_t tape_settled_ns(const struct tape *tape, const struct interval_row *interval);
/* With the moment at which it happened. */
enum tape_item tape_peek(struct tape *tape, uint64_t *ns);
/* Of the item that tape_peek() has just found. NULL if there is nothing to tell of it. */
struct update *tape_read(struct tape *tape, enum tape_item item);
/*
 * Goes to where this interval began. Adds to `updates` the notices until then, and the profile and the totals of calls
 * as they stood.
 */
void tape_seek(struct tape *tape, uint64_t interval, struct vector *updates);
/* As the run read it; or else the lines that the profile has. NULL on failure. */
struct code *tape_code(struct tape *tape, const struct profile *profile, uint32_t symbol);
