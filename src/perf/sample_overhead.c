#include "src/perf/sample_overhead.h"

#include <math.h>
#include <unistd.h>

#include "src/base/u64.h"
#include "src/perf/sample_event.h"

enum {
	/* Costs that vary little between machines, and so are not measured. */
	CONTEXT_NS = 500,
	RECORD_NS = 700,
	INHERIT_NS = 2000,
	PLAIN_SAMPLE_NS = 700,
	LEAST_SYSCALL_COST_NS = 20,

	CALLS_IN_BATCH = 40,
	BATCHES = 15,
	TOGGLES = 15,
	INTERRUPTS = 9,
	TOGGLED_PERIOD_NS = 40000, /* Short, because the hardware is programmed only for the earliest timer of a CPU. */
	TRIAL_PERIOD_NS = 200000,
	TRIAL_BUFFER_BYTES = 256 << 10,
};

static int compare(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The lower quartile, because whatever disturbs a measurement makes it longer. */
static double typical(uint64_t *values, size_t count)
{
	size_t quarter = count / 4;

	array_sort(values, count, sizeof *values, compare);
	return count ? (double)values[quarter] : 0;
}

/* Measures the cost of a context switch. Enabling and disabling an event does the same to its timer or counter. */
static void time_switches(struct sample_event *event, struct sample_overhead *cost)
{
	uint64_t toggles[TOGGLES];
	uint64_t calls[TOGGLES];
	uint32_t before = 0;
	uint32_t after = 0;

	sample_event_sequence(event, &before);
	for (size_t i = 0; i < TOGGLES; i++) {
		uint64_t begin_ns = clock_now();

		sample_event_resume(event);
		sample_event_pause(event);
		uint64_t middle_ns = clock_now();

		/* The event is already off, so these two calls measure the bare cost of the system calls. */
		sample_event_pause(event);
		sample_event_pause(event);
		toggles[i] = middle_ns - begin_ns;
		calls[i] = clock_now() - middle_ns;
	}
	cost->switch_ns += fmax(typical(toggles, TOGGLES) - typical(calls, TOGGLES), 0);
	if (sample_event_sequence(event, &after))
		cost->sequence_step = round((double)(after - before) / TOGGLES);
}

/* Measures the cost of a sample. Its interrupt shows as a gap between two readings of the clock. */
static void time_samples(struct sample_event *event, struct sample_overhead *cost)
{
	volatile char stack[USUAL_STACK_BYTES] = { 0 }; /* Gives the kernel a stack to copy. */
	uint64_t gaps[INTERRUPTS];
	size_t count = 0;

	sample_event_resume(event);
	uint64_t last_ns = clock_now();
	uint64_t left_ns = (uint64_t)2 * INTERRUPTS * TRIAL_PERIOD_NS;

	for (size_t backlog = sample_event_backlog(event); left_ns > 0 && count < INTERRUPTS;) {
		uint64_t now_ns = clock_now();

		if (sample_event_backlog(event) != backlog) {
			now_ns = clock_now();
			backlog = sample_event_backlog(event);
			/* A longer gap is the time slice of another task. */
			if (now_ns - last_ns < TRIAL_PERIOD_NS / 2)
				gaps[count++] = now_ns - last_ns + (uint64_t)stack[0];
		}
		left_ns = delta_u64(min_u64(now_ns - last_ns, TRIAL_PERIOD_NS / 2), left_ns);
		last_ns = now_ns;
	}
	sample_event_pause(event);
	cost->sample_ns = fmax(cost->sample_ns, typical(gaps, count));
}

static double time_one_syscall(void)
{
	uint64_t batches[BATCHES];

	for (size_t i = 0; i < BATCHES; i++) {
		uint64_t begin_ns = clock_now();

		for (size_t call = 0; call < CALLS_IN_BATCH; call++)
			getppid();
		batches[i] = clock_now() - begin_ns;
	}
	return typical(batches, BATCHES) / CALLS_IN_BATCH;
}

/* Each leaves the whole time of a system call, from which sample_overhead_measure() takes the differences. */
static void time_counted_syscalls(struct sample_event *event, struct sample_overhead *cost)
{
	sample_event_resume(event);
	cost->hit_ns = time_one_syscall();
}

static void time_sampled_syscalls(struct sample_event *event, struct sample_overhead *cost)
{
	sample_event_resume(event);
	cost->sample_ns = time_one_syscall();
}

static void run_trial(const struct sampling *sampling, const struct sample_layout *layout, uint64_t period,
                      void (*time)(struct sample_event *event, struct sample_overhead *cost),
                      struct sample_overhead *cost)
{
	struct sampling trial = *sampling;
	struct sample_event_setup setup = { &trial, *layout, perf_on_thread(gettid()),
		                            .counts = &(struct buffer_counts){ 0 } };

	trial.on_full = ON_FULL_DRAIN;
	trial.frequency = 0;
	trial.period = period;
	setup.layout.entries = 0;
	setup.layout.buffer_bytes = setup.layout.wakeup_bytes = TRIAL_BUFFER_BYTES;
	setup.layout.bare_buffer_bytes = 0;
	setup.layout.stack_bytes = (uint32_t)min_u64(layout->stack_bytes, USUAL_STACK_BYTES);
	struct sample_event *event = sample_event_open(&setup, false);

	if (!event) { /* Locked memory is short. A ring of one page still shows what a switch and an interrupt cost. */
		setup.layout = (struct sample_layout){ .buffer_bytes = (size_t)getpagesize() };
		event = sample_event_open(&setup, false);
	}
	if (!event)
		return;
	time(event, cost);
	sample_event_close(event);
}

struct sample_overhead sample_overhead_measure(const struct sampling *sampling, const struct sample_layout *layout,
                                               struct tracepoint_hold *hold)
{
	struct sample_overhead cost = { CONTEXT_NS, CONTEXT_NS,
		                        PLAIN_SAMPLE_NS + (double)min_u64(layout->stack_bytes, USUAL_STACK_BYTES) /
		                                                  COPIED_BYTES_PER_NS,
		                        .record_ns = RECORD_NS, .inherit_ns = INHERIT_NS };

	cost.plain_call_ns = sampling->of_syscalls ? time_one_syscall() : 0;
	cost.sample_ns += layout->bare_buffer_bytes ? PLAIN_SAMPLE_NS : 0;
	tracepoint_hold_add(hold, &sampling->event);
	run_trial(sampling, layout, TOGGLED_PERIOD_NS, time_switches, &cost);
	/*
	 * Only a clock or cycles are sure to fire in the timing loop. For another hardware event, the interrupt costs
	 * at least as much as programming the counter does.
	 */
	if (sampling_measures_time(sampling))
		run_trial(sampling, layout, TRIAL_PERIOD_NS, time_samples, &cost);
	else if (sampling->event.uses_core_counter)
		cost.sample_ns += cost.switch_ns;
	if (sampling->of_syscalls) {
		run_trial(sampling, layout, UINT32_MAX, time_counted_syscalls, &cost);
		run_trial(sampling, layout, 1, time_sampled_syscalls, &cost);
		cost.sample_ns = fmax(cost.sample_ns - cost.hit_ns, LEAST_SYSCALL_COST_NS);
		cost.hit_ns = fmax(cost.hit_ns - cost.plain_call_ns, LEAST_SYSCALL_COST_NS);
	}
	return cost;
}
