/* What is to be sampled and how, and how that is going. */
#pragma once

#include "src/model/row.h"

enum {
	DEFAULT_FREQUENCY = 997 /* A prime, so that it keeps step with no timer of the target's. */
};

enum stack_method {
	STACKS_AUTO,
	STACKS_NONE,
	STACKS_FP,
	STACKS_DWARF,
	STACKS_COUNT,
};

enum on_full {
	ON_FULL_DRAIN,
	ON_FULL_RESTART,
	ON_FULL_STOP,
	ON_FULL_COUNT,
};

/* As people type them. */
extern const char *const sampling_stack_names[STACKS_COUNT];
extern const char *const sampling_on_full_names[ON_FULL_COUNT];

struct sampling {
	unsigned id; /* Rises with each request. */
	struct event event;
	uint64_t frequency, period; /* One of them is 0. */
	enum stack_method stacks;
	enum on_full on_full;
	uint64_t buffer_bytes, entries; /* 0 leaves the choice to the source. */
	bool is_explicit; /* The user has given the event, the frequency or the period. Not recorded. */
	bool with_data; /* Also the address of the data. */
	bool off_cpu; /* The event is a context switch, and a sample weighs as much as the wait that follows. */
	struct task focus; /* A process, a thread or a CPU. With a serial of 0, the whole target. */
};

/* Whether the period varies to keep to the frequency, so that samples differ in weight. */
bool sampling_has_varying_period(const struct sampling *sampling);
/* The events, or nanoseconds, between samples otherwise. */
uint64_t sampling_period(const struct sampling *sampling);

/* Whether the event comes steadily while a CPU works, so that shares of samples are shares of CPU time. */
bool sampling_measures_time(const struct sampling *sampling);

/* Summed over all buffers, since sampling began. */
struct buffer_counts {
	uint64_t lost; /* To a full buffer. */
	uint64_t skipped; /* Samples that the kernel did not take, although there was room. */
	uint64_t throttled; /* How often the kernel paused the event for coming too fast. */
	uint64_t notifications, restarts;
	uint64_t overshoot; /* Samples beyond a full batch. */
	uint64_t smallest_batch, largest_batch; /* Among those that were restarted. */
	uint64_t stopped_ns; /* After a full batch, or between sampling windows. */
	uint64_t running_ns; /* CPU time during which the event was on. */
};

struct sampling_status {
	bool is_running, per_cpu;
	bool stops_late; /* A full buffer is stopped by us and not by the kernel. */
	bool missed_processes; /* Some have ended before they had a buffer. */
	uint64_t begin_ns, end_ns;
	struct buffer_counts counts;
	uint64_t dropped; /* Samples that we had no memory for. */
	uint64_t smallest_buffer, largest_buffer, entries;
	unsigned places, places_sampled; /* Threads, or CPUs. */
	unsigned places_left, places_stopped; /* Those that live, and those that wait for a restart. */
	/* Shares of the CPU time: in the mode that the event leaves out, and with the event off. */
	struct count unsampleable, missed;
};

/* Whether the budget has confined sampling to windows, whose samples also stand for the time between them. */
bool sampling_is_scaled(const struct sampling *sampling, const struct sampling_status *status);
