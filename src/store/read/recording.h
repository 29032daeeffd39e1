/* A recording that is open for reading, and what holds for all of it. Main thread only. */
#pragma once

#include "src/store/read/event_reader.h"

struct recording {
	struct database database; /* With the present failure, if any. */
	struct error first_failure; /* One that was forgiven; or empty. */
	struct event_reader lists;
	struct run_info run;
	struct recording_extent extent;
	struct ending_row ending; /* If it has one. */
	struct vector definitions; /* Owned: the metrics, oldest first. */
};

/* The recording must not move. Close it even after a failure. */
bool recording_open(struct recording *recording, const char *path, struct error *err);
void recording_close(struct recording *recording);
/* Lets reading go on after damage, which may lie elsewhere. Open tapes must be opened anew. */
void recording_clear_failure(struct recording *recording);
/* Learns how far a file has got that is being written. */
void recording_refresh(struct recording *recording);

/* The first interval that ends at this time or later; else the last. */
uint64_t recording_interval_at(struct recording *recording, double time);
/* In Unix seconds. */
double recording_interval_begin(struct recording *recording, uint64_t interval);
/* Retained: that interval's events. NULL on failure. */
struct event_list *recording_events(struct recording *recording, uint64_t interval);
/* Of the first profile, or trigger, that has an entry after this many intervals. False if there is none. */
bool recording_sampling(struct recording *recording, uint64_t interval, struct sampling *sampling);
/* The caller releases its events. */
bool recording_trigger(struct recording *recording, uint64_t interval, struct call_request *request);
