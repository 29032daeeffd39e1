/* A sampled event on one thread or CPU, with its buffer. One thread may touch it. */
#pragma once

#include "src/perf/perf.h"
#include "src/perf/perf_record.h"
#include "src/perf/ring.h"
#include "src/perf/sample_layout.h"
#include "src/perf/sample_period.h"
#include "src/perf/sideband.h"

struct sample_event;

struct sample_event_setup {
	const struct sampling *sampling;
	struct sample_layout shape;
	struct perf_place place;
	bool stops_late; /* As sample_event_stops_late() says. */
	struct buffer_counts *counts; /* To add to. */
	/* Or NULL. It outlives the tap. The copies of an inherited event keep the period that they start with. */
	struct sample_period *period;
	/*
	 * For a clock: the CPU time until its first sample, or 0 for a whole period. The timer goes on at that pace,
	 * and the samples that come too early are left out.
	 */
	uint64_t first_period_ns;
	uint64_t batch; /* The samples that count towards its first batch already. */
	bool keeps_idle; /* A clock also samples the idle task, in which the kernel does work for interrupts. */
	enum inheritance inheritance;
	struct sample_event *output; /* For an inherited event: the tap of that CPU whose buffer it writes to. */
};

/* Whether a full batch cannot be left to the kernel to stop, so that it is stopped when we see it. */
bool sample_event_stops_late(const struct sampling *sampling);

/* Not yet sampling. NULL with errno set, which is ENOMEM when locked memory has run out. */
struct sample_event *sample_event_open(const struct sample_event_setup *setup, bool at_exec);
void sample_event_start(struct sample_event *event);
/* Both leave a full one as it is. */
void sample_event_pause(struct sample_event *event);
void sample_event_resume(struct sample_event *event);
/* Stops it for good. Drain and read it afterwards. */
void sample_event_finish(struct sample_event *event);
void sample_event_close(struct sample_event *event);

/* Readable once for each notification; hangs up when the thread has gone. */
int sample_event_fd(const struct sample_event *event);
const struct sample_layout *sample_event_layout(const struct sample_event *event);

/* How many bytes wait in the buffer. */
size_t sample_event_backlog(const struct sample_event *event);
/* Takes what is in the buffer now, and returns how many samples that was, wanted or not. */
size_t sample_event_drain(struct sample_event *event, struct ring_scratch *scratch, struct record_sink *sink);
/* Brings the counts up to date: losses, and the time that it ran or was stopped. Returns whether it has run since. */
bool sample_event_read(struct sample_event *event);
/* The CPU time during which it was on, up to the last reading. */
uint64_t sample_event_running_ns(const struct sample_event *event);
/* Rises by a fixed step each time that its thread gets a CPU; for some events, and for a full tap, it does not. */
bool sample_event_sequence(const struct sample_event *event, uint32_t *sequence);
/* Whether it has been full, and the kernel will tell what that lost only with another record, as before Linux 6.0. */
bool sample_event_may_hide_losses(const struct sample_event *event);

/* Right after reading that of a CPU: false if the CPU has been offline, which stops its events for good. */
bool sample_event_is_running(const struct sample_event *event);

/* Whether it has taken a whole batch and stopped. */
bool sample_event_is_full(const struct sample_event *event);
/* Its samples since the last start. */
uint64_t sample_event_batch(const struct sample_event *event);
/* Only for a full one. */
void sample_event_restart(struct sample_event *event);
