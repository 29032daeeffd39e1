/*
 * A recording that is open for reading: what holds for the whole of it, and the reader for its format. It is a file or
 * the folder of a flight recorder. It may still be growing, and may come from anybody. It is never changed. One thread
 * at a time may use it.
 */
#pragma once

#include "src/model/recorded_settings.h"
#include "src/store/read/event_reader.h"
#include "src/store/read/reader.h"

struct recording {
	struct database database; /* Holds the present failure, if any. A folder has only its name and path here. */
	bool is_folder;
	bool is_empty; /* Its writer has not got as far as the first interval. */
	struct error left_out; /* Why a file of a folder cannot be read at all; or empty. */
	struct recording *whole; /* The folder that it is a segment of; otherwise itself. */
	const struct target *narrowed_to; /* Or NULL. Set it before the first cursor is opened. */
	struct error first_failure; /* The first failure that recording_clear_failure() has cleared; or empty. */
	struct key_map callers; /* Of the target that it is narrowed to; see narrowing.h. */
	const struct reader_ops *reader;
	void *reader_state;
	struct recorded_settings run;
	struct recording_extent extent;
	struct outcome outcome; /* How the run ended; unknown until `extent.has_end`. */
	struct known_events known; /* For a folder, those of the segments that have been opened. */
	struct vector metrics; /* Owned: each `struct metric_definition`, oldest first. */
};

/* The recording must not move. Close it even after a failure. */
bool recording_open(struct recording *recording, const char *path, struct error *err);
/* The same for a segment, which leaves any failure in its database. `folder` may be NULL. */
bool recording_open_segment(struct recording *recording, const char *path, struct recording *folder);
void recording_close(struct recording *recording);
/* Like recording_clear_failure(), for damage in a part that nobody has asked to see. */
void recording_forget_failure(struct recording *recording);
/* Lets reading go on after damage, since other parts of the file may be sound. Cursors must be opened again. */
void recording_clear_failure(struct recording *recording);
