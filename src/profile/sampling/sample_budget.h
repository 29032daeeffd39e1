/*
 * Keeps sampling within its budget. Every few milliseconds it estimates what each process has paid, from its context
 * switches, samples and side records, and pauses or resumes its sampling.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* Set the pointer and the allowance; the rest starts as zeros. */
struct sample_budget {
	struct sampler_state *state;
	double limit; /* The share of a process's CPU time that sampling may take; 0 for no limit. */
	uint64_t due_ns, renewed_ns;
	uint64_t active_ns; /* When a subject was last seen to run. */
	uint64_t open_close_ns; /* Our CPU time for opening and closing events in the present review. */
	struct vector in_window; /* Subjects. */
	uint64_t last_window;
	bool has_paused; /* For a noteworthy part of the CPU time. */
	bool wants_cpus; /* Events on threads have proved too dear, and the CPUs may be sampled instead. */
	struct sampling_usage in_interval; /* Of all subjects. */
	double worst_share; /* Of those that have ended in this interval. */
	double cpu_ns, paused_cpu_ns; /* Since the start. */
};

/* For a new subject, before its first thread gets an event. */
void sample_budget_add(struct sample_budget *budget, struct sampled_process *process, bool is_newborn);
/* Once a subject's last thread has gone. Takes off the events that its descendants have inherited. */
void sample_budget_remove(struct sample_budget *budget, struct sampled_process *process);
/* Reviews those that are due, and returns when the next is. */
uint64_t sample_budget_run_timers(struct sample_budget *budget);
/* Takes the events off all threads and stops those of the CPUs; and the reverse. Stop only while suspended. */
void sample_budget_stop_all(struct sample_budget *budget);
void sample_budget_start_all(struct sample_budget *budget);

/* The moment from which samples must wait for the end of a window. */
uint64_t sample_budget_holds_from_ns(const struct sample_budget *budget);
/* The cost since the last call. */
struct sampler_cost sample_budget_take_cost(struct sample_budget *budget);
