/*
 * A sampling request (the event, its rate, the kind of stacks, and what to do with a full ring), and the status that
 * tells how sampling is going. Both are plain values, and each profile has a copy of them.
 */
#pragma once

#include "src/base/string_pool.h"
#include "src/model/row.h"

enum {
	DEFAULT_FREQUENCY = 997, /* A prime, so that sampling does not keep step with a timer of the target. */
	THIN_FREQUENCY = 499, /* For a profile that only has to name the function in which a thread runs. */
};

enum stack_method {
	/* DWARF unwinding where the rings have room for it, and otherwise frame pointers. */
	STACKS_AUTO,
	STACKS_NONE,
	STACKS_FP,
	STACKS_DWARF,
	STACKS_COUNT,
};

enum on_full {
	/* Drain the ring while sampling goes on; stop at a full batch and restart at once; or stop until asked. */
	ON_FULL_DRAIN,
	ON_FULL_RESTART,
	ON_FULL_STOP,
	ON_FULL_COUNT,
};

/* The values of --stacks and --on-full. */
extern const char *const sampling_stack_names[STACKS_COUNT];
extern const char *const sampling_on_full_names[ON_FULL_COUNT];

/* What an instruction does with data, as bits. */
enum memory_access {
	ACCESS_LOAD = 1,
	ACCESS_STORE = 2,
};

/* What pfmtop has to do itself when it samples through AMD's IBS. It is not stored in recordings. */
struct ibs_settings {
	bool is_used;
	bool needs_cpus; /* The kernel opens the event only on CPUs. */
	bool filters_mode; /* The event is opened for both modes, and the samples outside its scope are dropped. */
	unsigned kept_accesses; /* If not 0, samples without one of these `enum memory_access` are dropped. */
};

struct sampling {
	unsigned id; /* Rises with each request of a run. */
	struct event event;
	uint64_t frequency, period; /* One of them is 0. */
	enum stack_method stacks;
	enum on_full on_full;
	/* The size of each ring, and the samples in a batch. 0 leaves the choice to pfmtop. */
	uint64_t buffer_bytes, entries;
	/* The user has given the event, the frequency or the period. It is not stored in recordings. */
	bool is_explicit;
	bool with_data; /* Each sample also has the address of the data that was accessed. */
	/* Only blocked time counts. Unless the waits are polled, each context switch is a sample of the next wait. */
	bool off_cpu;
	bool wall; /* All wall time counts. The event is a clock, whose samples divide the time on a CPU. */
	bool polls_waits; /* The waits are those of the snapshots. It is so for `wall`, and `off_cpu` without privilege.
	                   */
	bool has_no_event; /* With `polls_waits`: nothing is sampled, and `event` is only a name. */
	/* The event is the return from a system call, and a sample has the call's name in place of a stack. */
	bool of_syscalls;
	struct task focus; /* Sample only this process, thread, group or CPU. With a serial of 0, the whole target. */
	/* If not empty: only the samples inside this function's calls of at least `slower_than_ns` count. */
	char during[NAME_SIZE];
	uint64_t slower_than_ns;
	struct ibs_settings ibs;
	uint64_t default_frequency; /* If pfmtop chose the frequency: that one. It is not stored in recordings. */
};

/* For messages: the event's name, "waits", "wall time" or "system calls". */
const char *sampling_subject(const struct sampling *sampling);
/* Whether the profile has time spent waiting, so that its weights are nanoseconds. */
bool sampling_has_waits(const struct sampling *sampling);
/* Whether the period varies to keep to the frequency, so that samples differ in weight. */
bool sampling_has_varying_period(const struct sampling *sampling);
/* For a fixed period: the events between two samples, or for a clock the nanoseconds. */
uint64_t sampling_period(const struct sampling *sampling);

/* Whether the event comes steadily while a CPU works, so that shares of samples are shares of CPU time. */
bool sampling_measures_time(const struct sampling *sampling);

/* What has happened to the rings, summed over all of them since sampling began. */
struct buffer_counts {
	uint64_t lost; /* Samples that found the ring full. */
	uint64_t lost_copies; /* Samples that were kept without their copy of the stack. It is not stored in recordings.
	                       */
	uint64_t skipped; /* Samples that the kernel did not take, although the ring had room. */
	uint64_t throttled; /* How often the kernel throttled the event for too high a rate. */
	uint64_t notifications, restarts;
	uint64_t overshoot; /* Samples beyond a full batch. */
	uint64_t smallest_batch, largest_batch; /* In samples, among the batches that ended in a restart. */
	uint64_t stopped_ns; /* Time with the event off: after a full batch, or between sampling windows. */
	uint64_t running_ns; /* CPU time during which the event was on. */
	uint64_t lowered_frequency; /* If the kernel has come to refuse the planned rate: the one in its place. Or 0. */
};

struct sampling_status {
	bool is_running, per_cpu;
	bool stops_late; /* After a full batch pfmtop stops the event, because the kernel cannot. */
	bool missed_processes; /* Some processes ended before they had an event. */
	uint64_t begin_ns, end_ns;
	struct buffer_counts counts;
	uint64_t dropped; /* Samples that pfmtop had no memory for. */
	uint64_t smallest_buffer, largest_buffer, entries;
	unsigned places, places_sampled; /* How many threads or CPUs were to be sampled, and how many were. */
	/* How many of the threads or CPUs still exist, and how many wait for a restart. */
	unsigned places_left, places_stopped;
	/*
	 * Shares of the target's CPU time. `unsampleable` was spent in the mode (user or kernel) that the event
	 * excludes, and `missed` with the event off. For system calls, `unsampleable` is instead the time in pauses
	 * that no later window stands for.
	 */
	struct count unsampleable, missed;
};

/* Whether the budget has confined sampling to windows, whose samples also stand for the time between them. */
bool sampling_is_scaled(const struct sampling *sampling, const struct sampling_status *status);
