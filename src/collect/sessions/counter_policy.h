/*
 * Which counters a thread has, as descriptors and the budget allow. A thread that would pay too much becomes lean: it
 * keeps only the counters of the events in full. Its other figures come from /proc, or from windows.
 */
#pragma once

#include "src/collect/sessions/thread_reading.h"

/*
 * Before a thread's first counter_policy_open(): makes it lean from the start if it could not afford counters, going by
 * its past or, for a newborn, by its process. Counters that are closed at once still leave a residue of cost.
 */
void counter_policy_screen(struct thread *thread, struct context *watch, bool is_newborn);
/* `is_running` is whether it should be among the first to get counters if descriptors are short. */
void counter_policy_open(struct thread *thread, struct context *watch, bool is_running);
void counter_policy_close(struct thread *thread, struct context *watch);
/* Moves its session, if it has one, to the events that `watch` already has. */
void counter_policy_switch(struct thread *thread, struct context *watch, const struct event_list *from);

/* What the thread has paid since its last reading, as far as making it lean would save that. No system call. */
double counter_policy_avoidable_cost_ns(const struct thread *thread, const struct context *watch);
/* Before a look is added: books its cost, and gives a spared thread's look what its window has seen. */
void counter_policy_charge(struct thread *thread, struct context *watch, struct thread_reading *look);
/* After that: makes the thread lean, or gives it the counters that it lacks. `cpu_ns` is what the look has added. */
void counter_policy_review(struct thread *thread, struct context *watch, double cpu_ns, uint64_t wall_ns);
/* Takes the descriptors of a thread that is idle, if others are waiting for some. Returns whether it did. */
bool counter_policy_yield(struct thread *thread, struct context *watch);

/* Right after a reading: takes all counters off the thread while context_bars_counters(), and puts them back. */
void counter_policy_suspend(struct thread *thread, struct context *watch);
void counter_policy_resume(struct thread *thread, struct context *watch);
