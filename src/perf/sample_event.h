/*
 * A sampling perf event on one thread or CPU, with its ring buffer. It decodes the ring's records, and counts the
 * samples that were lost, skipped or throttled. With --on-full restart or stop, it samples in batches: it stops when it
 * has `entries` samples, and is then called full. Only the thread that opened it may touch it.
 */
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
	struct sample_layout layout;
	struct perf_place place;
	bool stops_late; /* The result of sample_event_stops_late(). */
	struct buffer_counts *counts; /* The event adds its losses, restarts and times to these counts. */
	/*
	 * Adapts the period, and must outlive the event; or NULL. Inherited copies keep the period that they start
	 * with.
	 */
	struct sample_period *period;
	/*
	 * For a clock: the CPU time until its first sample, or 0 for a whole period. The timer keeps that short period,
	 * and the samples that come before the requested period is over are left out.
	 */
	uint64_t first_period_ns;
	uint64_t batch; /* Samples of an earlier event that count towards the first batch. */
	bool keeps_idle; /* A clock also samples the idle task, in which the kernel handles interrupts. */
	enum inheritance inheritance;
	uint64_t fixed_period; /* If not 0, it replaces the period of `sampling`. */
	/* The event only provides a ring for others. It is then a dummy, which keeps no tracepoint switched on. */
	bool is_placeholder;
	struct sample_event *output; /* For an inheritable event: the event of that CPU whose ring it writes to. */
};

/* Whether pfmtop itself must stop the event on seeing a full batch, because the kernel cannot. */
bool sample_event_stops_late(const struct sampling *sampling);

/*
 * Opens the event disabled; with `at_exec`, the task's exec enables it once it is started. NULL with errno set, to
 * ENOMEM when locked memory has run out.
 */
struct sample_event *sample_event_open(const struct sample_event_setup *setup, bool at_exec);
/* Opens and closes the event, whatever its rate and buffers. Returns 0, or the errno with which the PMU refuses it. */
int sample_event_try(const struct sampling *sampling, struct perf_place place);
void sample_event_start(struct sample_event *event);
/* These disable and enable the event. An event with a full batch stays stopped. */
void sample_event_pause(struct sample_event *event);
void sample_event_resume(struct sample_event *event);
/* Stops the event for good. Drain and read it afterwards. */
void sample_event_finish(struct sample_event *event);
void sample_event_close(struct sample_event *event);

/* A descriptor for epoll. It is readable once for each wake-up, and hangs up when the thread has exited. */
int sample_event_fd(const struct sample_event *event);
const struct sample_layout *sample_event_layout(const struct sample_event *event);

/* How many bytes of the ring are unread. */
size_t sample_event_backlog(const struct sample_event *event);
/* Passes the records that are in the ring now to the sink. Returns how many were samples, wanted or not. */
size_t sample_event_drain(struct sample_event *event, struct ring_scratch *scratch, struct record_sink *sink);
/*
 * Adds the losses, and the time running or stopped, to the setup's counts. Returns whether the event has run since the
 * last reading.
 */
bool sample_event_read(struct sample_event *event);
/* The CPU time during which the event was on, up to the last reading. */
uint64_t sample_event_running_ns(const struct sample_event *event);
/*
 * Gives a number that rises by a fixed step each time that the thread gets a CPU. False if there is no such number: for
 * some kinds of event, and while the event is full.
 */
bool sample_event_sequence(const struct sample_event *event, uint32_t *sequence);
/*
 * Whether the ring may have lost samples that are not counted. Before Linux 6.0 the kernel reports a loss only with the
 * next record.
 */
bool sample_event_may_hide_losses(const struct sample_event *event);

/* For an enabled event on a CPU: false if the CPU has been offline, which stops its events for good. */
bool sample_event_is_running(const struct sample_event *event);

/* Whether the event has taken a whole batch and stopped. */
bool sample_event_is_full(const struct sample_event *event);
/* The samples in the present batch. */
uint64_t sample_event_batch(const struct sample_event *event);
/* Begins the next batch. The event must be full. */
void sample_event_restart(struct sample_event *event);
