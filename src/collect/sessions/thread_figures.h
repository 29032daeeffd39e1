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
	uint64_t cpu_ns; /* How far its CPU time has been reported, on the scale of the kernel's accounting. */
	uint64_t lead_slack_ns; /* How far its session clock's lead over that is below the most that it has been. */
	uint64_t unaccounted_ns; /* CPU time from before its session, which the kernel had not accounted yet. */
	uint64_t wait_advance_ns; /* Waiting time that was reported before the kernel accounted it. */
};

/* Makes `reading` the baseline, without reporting anything that came before it. */
void thread_figures_start_from(struct thread *thread, struct thread_baseline *last,
                               const struct thread_reading *reading);
/* Gives each figure its first state: a true zero where it has a source, and otherwise the reason why not. */
void thread_figures_begin(struct thread *thread, const struct event_list *events, const struct thread_reading *reading);
/*
 * Credits a newborn thread with its life up to `reading`. `later` is what its session counted from then until `now_ns`.
 * The accounting in `reading` may or may not include that, so it is dropped and marked as missed.
 */
void thread_figures_credit_birth(struct thread *thread, struct thread_baseline *last,
                                 const struct thread_reading *reading, const struct session_reading *later,
                                 uint64_t now_ns, const struct context *context);
/*
 * For a thread that is gone by its second reading: what /proc said of its first moment would pass for its whole life.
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
