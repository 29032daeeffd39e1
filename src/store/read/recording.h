/*
 * A recording that is open for reading: what holds for the whole of it, and the reader for its format. The file may
 * still be growing, and may come from anybody. It is never changed. Main thread only.
 */
#pragma once

#include "src/model/recorded_settings.h"
#include "src/store/database.h"
#include "src/store/read/reader.h"

struct recording {
	struct database database; /* Holds the present failure, if any. */
	struct error first_failure; /* The first failure that recording_clear_failure() has cleared; or empty. */
	const struct reader_ops *reader;
	void *reader_state;
	struct recorded_settings run;
	struct recording_extent extent;
	struct outcome outcome; /* How the run ended; unknown until `extent.has_end`. */
	struct vector events; /* Owned: each `struct event` that was ever counted, once. */
	struct vector metrics; /* Owned: each `struct metric_definition`, oldest first. */
};

/* The recording must not move. Close it even after a failure. */
bool recording_open(struct recording *recording, const char *path, struct error *err);
void recording_close(struct recording *recording);
/* Lets reading go on after damage, since other parts of the file may be sound. Cursors must be opened again. */
void recording_clear_failure(struct recording *recording);
