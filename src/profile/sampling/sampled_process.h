/*
 * The processes that a sampler's threads belong to, and the CPU time that they use. Each process has an overhead budget
 * of its own. If the user chose single threads, each of those counts as a process here. They belong to the collector
 * thread, and live as long as they have a source.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/base/vector.h"
#include "src/os/task_acct.h"
#include "src/profile/sampling/duty_cycle.h"
#include "src/profile/sampling/sample_source.h"

struct cpu_time {
	uint64_t ns;
	struct mode_ticks ticks;
};

/* The records that the kernel has written for a process, and for its descendants that have no source yet. */
struct record_counts {
	double samples, records, forks; /* `records` are sideband records; `forks` are those that inherited events. */
	double deep_bytes; /* What the kernel has copied of stacks beyond the usual size of a copy. */
	double hits; /* The events that the samples stand for, if they are system calls. */
	bool has_lost_threads; /* A thread has exited, so its last context switches can no longer be counted. */
};

struct sampled_process {
	pid_t pid, tid; /* The tid is 0 for a whole process. */
	struct vector sources;
	uint64_t since_ns; /* On the CPUs, earlier samples are dropped: a started command counts from its exec. */
	/* The process gets no events until this time, since its parent's sampling windows stand for it; or 0. */
	uint64_t delayed_until_ns;
	unsigned thread_exits;
	bool has_new_samples; /* It has had samples since its maps were last read. */

	/* CPU time at the last reading: its own, and that of the children that it has waited for. */
	struct cpu_time own_time, children_time;
	bool has_children; /* It has been seen to start a process that belongs to the target. */
	uint64_t counted_children_ns; /* The growth of `children_time` since `has_children` was set. */

	/* The events that its threads pass on to the tasks that they create. */
	struct vector inherited_events;
	struct id_list inherited_sidebands; /* File descriptors, not ids. */
	uint64_t inherited_ns; /* When the last inheritable event was opened; 0 if that was before the exec. */

	/* The state of its budget; see sample_budget.h. */
	struct duty_cycle duty_cycle;
	enum sampling_phase due_phase; /* What the duty cycle asked for at the last review. */
	/* For system calls; see syscall_windows.h. The period is that of its events, or 0 for the request's. */
	bool is_hot;
	double calls_per_ns;
	uint64_t period;
	uint64_t window; /* The number of its open sampling window; or 0. */
	uint64_t running_ns; /* The running time of the events that were closed since that window began. */
	struct record_counts counts; /* The records since the budget's last review. */
	bool is_idle; /* It used no CPU time between the last two reviews. */
	uint64_t reviewed_ns, reviewed_cpu_ns;
	double switching_share; /* The overhead of its context switches at the last review, as a share of its CPU time.
	                         */
	struct sampling_usage in_interval;
};

/* Set `by_thread`; the rest starts as zeros. Free `all` once it is empty. */
struct sampled_processes {
	bool by_thread; /* As in struct sampler_setup. */
	struct id_map by_id;
	struct vector all;
	/*
	 * Sums since sampling began. A sampled child counts in `own_time`. After its exit it is in its parent's
	 * `children_time` too, and `removed_time` makes up for that.
	 */
	struct cpu_time own_time, children_time, removed_time;
};

/* The process of a thread; or NULL. */
struct sampled_process *sampled_process_find(const struct sampled_processes *processes, pid_t pid, pid_t tid);
/* Whether this process, or any thread of it, is sampled. */
bool sampled_process_has_pid(const struct sampled_processes *processes, pid_t pid);
/*
 * Adds a thread to its process, and returns whether the process is new. If `is_newborn`, its past CPU time counts too.
 */
bool sampled_process_add(struct sampled_processes *processes, struct sample_source *source, bool is_newborn);
/* Takes a thread out of its process, and frees the process with its last thread. */
void sampled_process_remove(struct sampled_processes *processes, struct sample_source *source);

/* Adds to the sums what the process has used since the last reading. Returns whether it has run. */
bool sampled_process_read_time(struct sampled_processes *processes, struct sampled_process *process);
/* The process's CPU time so far, with that of the target's children that it has waited for. */
uint64_t sampled_process_cpu_ns(struct sampled_processes *processes, struct sampled_process *process);
/* The CPU time of all processes up to their last readings, with children that were too short to get a source. */
struct cpu_time sampled_process_total_time(const struct sampled_processes *processes);
/* The process's CPU time in pauses since its last window. 0 for a parent, whose time includes its children's. */
double sampled_process_unscaled_ns(const struct sampled_process *process);
