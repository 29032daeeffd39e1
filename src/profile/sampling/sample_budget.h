/*
 * Keeps the overhead of sampling within the budget. In a periodic review it charges each process with its estimated
 * overhead (sample_cost.h), and closes or opens the process's events as its duty cycle says.
 * At the end of a sampling window it weights the window's samples. Runs on the collector thread.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/* Set `state`, `limit` and `active_ns`; the rest starts as zeros. Free `in_window` at the end. */
struct sample_budget {
	struct sampler_state *state;
	double limit; /* The share of a process's CPU time that sampling may take; 0 for no limit. */
	uint64_t due_ns, renewed_ns;
	uint64_t active_ns; /* When some process was last seen to run. */
	uint64_t open_close_ns; /* pfmtop's CPU time for opening and closing events in the present review. */
	struct vector in_window; /* The processes that have a sampling window open. */
	uint64_t last_window;
	bool has_paused; /* Sampling has been paused for a part of the CPU time that is worth reporting. */
	bool pauses_all; /* All processes pause, because a hot one has to; see syscall_windows.h. */
	bool has_braked; /* Every event has been disabled, and the next review is to pause every process. */
	bool wants_cpus; /* Events on threads have gone over the budget, and the sampler should move to the CPUs. */
	struct sampling_usage in_interval; /* The sum over all processes in this interval. */
	double worst_share; /* The largest overhead among the processes that have ended in this interval. */
	double cpu_ns, paused_cpu_ns; /* Since sampling began: all CPU time, and the part with sampling paused. */
};

/* Gives a new process its initial credit. Call it before the process's first thread gets an event. */
void sample_budget_add(struct sample_budget *budget, struct sampled_process *process, bool is_newborn);
/* Settles a process whose last thread has gone, and closes the events that its descendants have inherited. */
void sample_budget_remove(struct sample_budget *budget, struct sampled_process *process);
/*
 * Call it before draining a ring. If system calls have filled most of it, the collector is short of CPU time and its
 * reviews are late, so this disables every event at once.
 */
void sample_budget_brake(struct sample_budget *budget, const struct sample_source *source);
/* Runs the reviews that are due, and returns when the next one is. */
uint64_t sample_budget_run_timers(struct sample_budget *budget);
/*
 * The first closes the events of all threads and disables those of the CPUs; set `is_suspended` before calling it. The
 * second undoes that.
 */
void sample_budget_stop_all(struct sample_budget *budget);
void sample_budget_start_all(struct sample_budget *budget);

/* The moment from which samples must stay in the queue, because their window is still open; or UINT64_MAX. */
uint64_t sample_budget_holds_from_ns(const struct sample_budget *budget);
/* The estimated overhead since the last call. */
struct sampler_cost sample_budget_take_cost(struct sample_budget *budget);
