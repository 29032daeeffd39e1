/* Reads a recording in the order of its run, from any interval on. */
#pragma once

#include "src/store/read/call_reader.h"
#include "src/store/read/interval_reader.h"
#include "src/store/read/profile_reader.h"
#include "src/store/read/recording.h"

struct sql_reader {
	struct recording *recording;
	unsigned kinds; /* A bit for each kind of entry that it reads; it passes over the others. */
	struct interval_reader intervals;
	struct profile_reader profiles;
	struct call_reader calls;
	uint64_t intervals_read, entries_read;
	/* What comes next, once sql_reader_peek() has found it. */
	struct interval_row head;
	struct entry_row entry;
};

enum sql_reader_item {
	SQL_READER_END, /* For now, or on failure. */
	SQL_READER_INTERVAL,
	SQL_READER_ENTRY,
};

void sql_reader_open(struct sql_reader *tape, struct recording *recording, unsigned kinds);
void sql_reader_close(struct sql_reader *tape);

/* Until when the entries after an interval still belong to it. The tape must have just found the next one, if any. */
uint64_t sql_reader_settled_ns(const struct sql_reader *tape, const struct interval_row *interval);
/* With the moment at which it happened. */
enum sql_reader_item sql_reader_peek(struct sql_reader *tape, uint64_t *ns);
/* Of the item that sql_reader_peek() has just found. NULL if there is nothing to tell of it. */
struct update *sql_reader_read(struct sql_reader *tape, enum sql_reader_item item);
/*
 * Goes to where this interval began. Adds to `updates` the notices until then, and the profile and the totals of calls
 * as they stood.
 */
void sql_reader_seek(struct sql_reader *tape, uint64_t interval, struct vector *updates);
/* As the run read it; or else the lines that the profile has. NULL on failure. */
struct annotation *sql_reader_code(struct sql_reader *tape, const struct profile *profile, uint32_t symbol);
