/* A sampled event on one thread or CPU, with its buffer. One thread may touch it. */
#pragma once

#include "src/kernel/perf.h"
#include "src/kernel/period.h"
#include "src/kernel/ring.h"
#include "src/kernel/shape.h"
#include "src/kernel/sideband.h"
#include "src/kernel/trace.h"

struct tap;

struct tap_setup {
	const struct sampling *sampling;
	struct shape shape;
	struct perf_place place;
	bool stops_late; /* As tap_stops_late() says. */
	struct buffer_counts *counts; /* To add to. */
	/* Or NULL. It outlives the tap. The copies of an inherited event keep the period that they start with. */
	struct period_control *period;
	/*
	 * For a clock: the CPU time until its first sample, or 0 for a whole period. The timer goes on at that pace,
	 * and the samples that come too early are left out.
	 */
	uint64_t phase_ns;
	uint64_t batch; /* The samples that count towards its first batch already. */
	bool keeps_idle; /* A clock also samples the idle task, in which the kernel does work for interrupts. */
	enum inheritance inheritance;
	struct tap *output; /* For an inherited event: the tap of that CPU whose buffer it writes to. */
};

/* Whether a full batch cannot be left to the kernel to stop, so that it is stopped when we see it. */
bool tap_stops_late(const struct sampling *sampling);

/* Not yet sampling. NULL with errno set, which is ENOMEM when locked memory has run out. */
struct tap *tap_open(const struct tap_setup *setup, bool at_exec);
void tap_start(struct tap *tap);
/* Both leave a full one as it is. */
void tap_pause(struct tap *tap);
void tap_resume(struct tap *tap);
/* Stops it for good. Drain and read it afterwards. */
void tap_finish(struct tap *tap);
void tap_close(struct tap *tap);

/* Readable once for each notification; hangs up when the thread has gone. */
int tap_fd(const struct tap *tap);
const struct shape *tap_shape(const struct tap *tap);

/* How many bytes wait in the buffer. */
size_t tap_backlog(const struct tap *tap);
/* Takes what is in the buffer now, and returns how many samples that was, wanted or not. */
size_t tap_drain(struct tap *tap, struct ring_spare *spare, struct trace_taker *taker);
/* Brings the counts up to date: losses, and the time that it ran or was stopped. Returns whether it has run since. */
bool tap_read(struct tap *tap);
/* The CPU time during which it was on, up to the last reading. */
uint64_t tap_running_ns(const struct tap *tap);
/* Rises by a fixed step each time that its thread gets a CPU; for some events, and for a full tap, it does not. */
bool tap_sequence(const struct tap *tap, uint32_t *sequence);
/* Whether it has been full, and the kernel will tell what that lost only with another record, as before Linux 6.0. */
bool tap_may_hide_losses(const struct tap *tap);

/* Right after reading that of a CPU: false if the CPU has been offline, which stops its events for good. */
bool tap_is_ticking(const struct tap *tap);

/* Whether it has taken a whole batch and stopped. */
bool tap_is_full(const struct tap *tap);
/* Its samples since the last start. */
uint64_t tap_batch(const struct tap *tap);
/* Only for a full one. */
void tap_restart(struct tap *tap);
