/*
 * Writes each thread's waits into a trace. pfmtop knows how long a thread spent in each wait in an interval, but not
 * when, so these spans have a track of their own and names that say so. Zeroed means empty.
 */
#pragma once

#include "ui/report/trace/trace_file.h"

struct trace_waits {
	ARRAY(struct share_track) tracks; /* By the position of the thread or process among the trace's tasks. */
};

void trace_waits_write(struct trace_waits *waits, struct trace_file *file, const struct snapshot *snapshot);
/* Writes the spans that are still open, and frees the rest. */
void trace_waits_end(struct trace_waits *waits, struct trace_file *file);
