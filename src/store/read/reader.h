/*
 * What a reader of one format of recording must do. recording.c chooses the reader by the file's format number, and the
 * replay and the command line work only through these operations. One thread at a time may use a recording.
 *
 * An operation that fails leaves the cause in the recording's database. Intervals are numbered from 1.
 */
#pragma once

#include "src/model/source.h"

struct recording;

/* A position in a recording, from which updates are read in the order of the run. A reader extends it. */
struct reader_cursor {
	uint64_t intervals_read; /* The number of the last interval before the position. */
	uint64_t end_ns; /* The end of the interval that was read last. */
};

/* What lies next at a cursor: a snapshot, or something that happened between two snapshots. */
struct reader_item {
	uint64_t ns; /* When it happened, on the recording's clock. */
	uint64_t interval; /* The interval that it belongs to. For a profile, the one that it shortly follows. */
};

struct reader_ops {
	/* Fills in the recording's `run`, `extent`, `known` and `metrics`. close() is called even if this fails. */
	void (*open)(struct recording *recording);
	void (*close)(struct recording *recording);
	/* Updates the recording's `extent` and `outcome`, for a file that is still being written. */
	void (*refresh)(struct recording *recording);

	/* The first interval that ends at this Unix time or later; otherwise the last. */
	uint64_t (*interval_at)(struct recording *recording, double time);
	/* When an interval began, in Unix seconds. */
	double (*interval_begin)(struct recording *recording, uint64_t interval);
	/* An interval's events, for the caller to release. NULL on failure. */
	struct event_list *(*events)(struct recording *recording, uint64_t interval);
	/* The request of the first profile that has data after this many intervals. False if there is none. */
	bool (*sampling)(struct recording *recording, uint64_t interval, struct sampling *sampling);
	/* Like sampling(), for the first call request. The caller releases the request's events. */
	bool (*call_request)(struct recording *recording, uint64_t interval, struct call_request *request);
	/* A function's code as the run read it, or else the lines that the profile has. NULL on failure. */
	struct annotation *(*annotation)(struct recording *recording, const struct profile *profile, uint32_t symbol);
	/*
	 * Adds to a strip the intervals from `first` on, as many as take a few milliseconds, and the findings of that
	 * time. Returns the number of the last that it has added.
	 */
	uint64_t (*add_to_strip)(struct recording *recording, uint64_t first, struct strip *strip);

	/* A cursor at the beginning. It delivers snapshots, and each `enum update_kind` that has a bit in `kinds`. */
	struct reader_cursor *(*open_cursor)(struct recording *recording, unsigned kinds);
	void (*close_cursor)(struct reader_cursor *cursor);
	/* Describes the next item without moving. False at the end of what is written so far, and on failure. */
	bool (*peek)(struct reader_cursor *cursor, struct reader_item *item);
	/*
	 * Reads the item that peek() has just found, and moves on. NULL if it is not of a wanted kind, or on failure.
	 */
	struct update *(*read)(struct reader_cursor *cursor);
	/*
	 * Moves to the start of an interval. Appends to `updates` all earlier notices, and the profile and call totals
	 * as they were at that moment.
	 */
	void (*seek)(struct reader_cursor *cursor, uint64_t interval, struct vector *updates);
};

extern const struct reader_ops sql_reader, folder_reader;
