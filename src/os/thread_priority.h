/* Lets the calling thread go ahead of ordinary tasks for a while, for work that harms a target if it comes late. */
#pragma once

#include <stdbool.h>

/* Zeroed means not raised. */
struct thread_priority {
	bool is_raised;
	int policy, nice; /* From before. */
};

/* Does nothing without CAP_SYS_NICE, or for a real-time thread. Threads that it starts do not inherit the priority. */
struct thread_priority thread_priority_raise(void);
/* Call on the same thread. */
void thread_priority_restore(struct thread_priority *priority);
