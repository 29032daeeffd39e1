/* A sampled event on one thread or CPU, with its private buffer. One thread may touch it. */
#pragma once

#include "src/kernel/perf.h"
#include "src/kernel/ring.h"
#include "src/kernel/shape.h"
#include "src/kernel/trace.h"

struct tap;

struct tap_setup {
	const struct sampling *sampling;
	struct shape shape;
	struct perf_place place;
	bool stops_late; /* As tap_stops_late() says. */
	struct buffer_counts *counts; /* To add to. */
};

/* Whether a full batch cannot be left to the kernel to stop, so that it is stopped when we see it. */
bool tap_stops_late(const struct sampling *sampling);

/* Not yet sampling. NULL with errno set, which is ENOMEM when locked memory has run out. */
struct tap *tap_open(const struct tap_setup *setup, bool at_exec);
void tap_start(struct tap *tap);
/* Stops it for good. Drain and read it afterwards. */
void tap_finish(struct tap *tap);
void tap_close(struct tap *tap);

/* Readable once for each notification; hangs up when the thread has gone. */
int tap_fd(const struct tap *tap);
const struct shape *tap_shape(const struct tap *tap);

/* Takes what is in the buffer now, and returns how many samples that was. */
size_t tap_drain(struct tap *tap, struct ring_spare *spare, struct trace_taker *taker);
/* Brings the counts up to date: losses, and the time that it ran or was stopped. Returns whether it has run since. */
bool tap_read(struct tap *tap);
/* Whether it has been full, and the kernel will tell what that lost only with another record, as before Linux 6.0. */
bool tap_may_hide_losses(const struct tap *tap);

/* Right after reading that of a CPU: false if the CPU has been offline, which stops its events for good. */
bool tap_is_ticking(const struct tap *tap);

/* Whether it has taken a whole batch and stopped. */
bool tap_is_full(const struct tap *tap);
/* Only for a full one. */
void tap_restart(struct tap *tap);
