/*
 * The second step of measuring a thread: working out its figures from two readings, and adding them to its row. Pure
 * arithmetic, without a system call or a clock.
 */
#pragma once

#include "src/collect/sessions/thread_reading.h"
#include "src/collect/tasks/process_table.h"

/* The point from which a thread's next reading is measured. */
struct thread_baseline {
	uint64_t read_ns;
	struct task_acct acct;
	struct runnable_state runnable;
	uint64_t cpu_ns; /* The CPU time reported so far, comparable with the kernel's total for the thread. */
	/*
	 * The session's clock runs ahead of `cpu_ns` by stolen time, and jitters. This is its largest lead so far less
	 * its present lead. Only a lead beyond the largest counts as newly stolen.
	 */
	uint64_t lead_slack_ns;
	uint64_t unaccounted_ns; /* CPU time from before its session, which the kernel had not accounted yet. */
	/*
	 * A thread that was running on a nohz_full CPU at the baseline may have used up to this much CPU time that the
	 * kernel accounts only later. It belongs to no interval.
	 */
	uint64_t possibly_earlier_ns;
	uint64_t earlier_ns; /* What has turned out to be such time. The caller takes it out of the process's total too.
	                      */
	uint64_t wait_advance_ns; /* Waiting time that was reported before the kernel accounted it. */
};

/* Makes `reading` the baseline, without reporting anything that came before it. */
void thread_figures_start_from(struct thread *thread, struct thread_baseline *last,
                               const struct thread_reading *reading);
/* Starts each figure at an exact 0 if a counter or /proc supplies it, and otherwise as unknown, with the reason. */
void thread_figures_begin(struct thread *thread, const struct event_list *events, const struct thread_reading *reading);
/*
 * Adds what a new thread used from its birth to `reading`. `later` is what its session counted from then until
 * `now_ns`. /proc may have included some of that already, so an event that occurred in `later` is marked as incomplete
 * instead of being counted twice.
 */
void thread_figures_credit_birth(struct thread *thread, struct thread_baseline *last,
                                 const struct thread_reading *reading, const struct session_reading *later,
                                 uint64_t now_ns, const struct context *context);
/*
 * Undoes thread_figures_credit_birth() for the figures that came from /proc. For a thread that exits before its second
 * reading, they cover only its first moment but would look like its whole life.
 */
void thread_figures_drop_birth_credit(struct thread *thread, const struct event_list *events,
                                      const struct thread_reading *reading);
/*
 * Adds what happened between the baseline and `reading`, which becomes the baseline. `uncounted_ns` is CPU time that
 * the session's counters did not see. Returns the time that a hypervisor stole, which the session's clock has counted.
 */
uint64_t thread_figures_add(struct thread *thread, struct thread_baseline *last, const struct thread_reading *reading,
                            uint64_t uncounted_ns, const struct context *context);
/*
 * For a thread that had been waiting for a CPU, for an unknown time, at its last reading. If `reading`, a moment later,
 * shows that it has got one, adds that wait and returns true.
 */
bool thread_figures_resolve_wait(struct thread *thread, struct thread_baseline *last,
                                 const struct thread_reading *reading);
