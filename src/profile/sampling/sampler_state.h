/*
 * The state that the modules of this folder share for one sampler. sampler.c owns it, and only the collector thread
 * touches it.
 */
#pragma once

#include "src/os/worker.h"
#include "src/perf/ring.h"
#include "src/perf/sample_overhead.h"
#include "src/perf/sample_period.h"
#include "src/profile/sampling/descendants.h"
#include "src/profile/sampling/ordered_events.h"
#include "src/profile/sampling/sampled_process.h"
#include "src/profile/sampling/sampler.h"

enum sampling_method {
	METHOD_THREADS, /* Each thread has an event, of its own or inherited. */
	METHOD_TARGET_ON_CPUS, /* Each CPU has an event, and only the target's samples are kept. */
	METHOD_CPUS, /* Each CPU has an event, and the CPUs are the target. */
};

struct sampler_state {
	/* The record filter. It comes first, so that its callbacks can cast it to the state. */
	struct record_sink sink;
	const struct sample_source *draining; /* The source whose ring is being drained into `sink`. */
	bool has_drained_forks; /* The CPUs' sidebands have been drained since the drain of `draining` began. */

	struct sampler_setup setup;
	struct sampling sampling;
	struct sampling_status status;
	struct sample_overhead cost;
	struct tracepoint_hold hold; /* Holds a sampled tracepoint, unless every process is paused. */
	enum sampling_method method;
	bool may_use_cpus, is_suspended;

	/* The sources. With METHOD_THREADS, the CPUs only hold the rings of inherited events. */
	struct vector threads, cpus;
	struct id_map by_serial, by_tid;
	pid_t last_serial;
	struct sampled_processes processes;
	struct descendants descendants;
	struct sample_period inherited_period;

	struct sampled_process all_cpus; /* Holds the budget of the events on CPUs. */
	struct vector cpu_records; /* Records from the sidebands of the CPUs, until they can be put in order. */
	struct file_keeper *file_keeper; /* Borrowed from the analyser. */
	struct ordered_events queue;
	const struct stack_bounds *stack_bounds;
	uint64_t new_process_ns; /* When sampling began, or a process of the target last started or called exec. */
	struct worker_pool workers;
	uint64_t maps_due_ns; /* When synthesize_maps_updates() may read again. */
	struct ring_scratch scratch, sideband_scratch;

	uint64_t inherited_exits; /* Exits of tasks with an inherited event, since the last update of the status. */
	double switching_ns; /* What the event has added to context switches, since the last update of the status. */
	pid_t last_payer; /* The thread or process whose budget paid for the last sample of a system call. */
	uint64_t charged_losses; /* The lost samples of system calls that some budget has paid for. */
	double unscaled_ns; /* The CPU time that processes which have ended used after their last window. */
	bool lost_forks; /* It is no longer known which tasks have inherited events. */
	bool needs_inheritance; /* A thread has begun to create tasks, and has no inheritable events yet. */
	bool lacks_buffers;
	bool left_out_children; /* A process that is sampled without its children has started one. */
	int open_errno; /* The first errno that kept a living thread or a CPU from being sampled. */
	bool may_hide_losses; /* An event that is closed by now may have lost samples uncounted. */
	bool lacked_user_stacks; /* The ring of a busy source had no room for copies of the user stack. */
};

/*
 * When a timer of this period is next due. Slow timers fall on multiples of 100 ms, as the collector's others do, so
 * that one wake-up serves them all: waking costs more than their work does.
 */
static inline uint64_t sampler_state_next_timer_ns(uint64_t now_ns, uint64_t period_ns)
{
	const uint64_t step_ns = 100 * NS_PER_MS;

	return now_ns + period_ns - (period_ns >= step_ns ? now_ns % step_ns : 0);
}
