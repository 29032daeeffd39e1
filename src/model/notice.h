/*
 * How a notice is put to people, where that differs from the message that programs and recordings get. A recording
 * keeps only the text, which reads "cause; remedy", so these go by the words.
 */
#pragma once

#include "src/base/error.h"
#include "src/model/recorded_settings.h"

#define NOTICE_NO_PMU "no PMU, so no IPC, cycles or misses"

enum notice_subject {
	ABOUT_THE_RUN, /* Any notice that is about none of the rest. */
	ABOUT_COUNTS,
	ABOUT_COUNTS_OF_TASKS,
	ABOUT_COUNTS_OF_CALLS,
	ABOUT_PROBES,
	ABOUT_SAMPLES,
};

enum notice_subject notice_subject_of(const char *message);
/* Whether the notice says no more than that a machine without a PMU lacks the default set's hardware events. */
bool notice_is_of_default_events(const char *message);
/* False if it is about counts, samples or probes of which this view shows nothing. */
bool notice_concerns(const char *message, enum run_view view);
/* A notice from a recording, marked as of that time, and without the remedy, for which it is too late. */
struct error notice_from_recording(const char *message);
/* Advice on what a recording holds, with a remedy that is marked as one for the next recording. */
struct error notice_for_next_recording(const char *message);
