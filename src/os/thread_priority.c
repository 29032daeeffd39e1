#include "src/os/thread_priority.h"

#include <sched.h>
#include <sys/resource.h>

struct thread_priority thread_priority_raise(void)
{
	/* On Linux, these calls apply to one thread. */
	struct thread_priority before = { false, sched_getscheduler(0), getpriority(PRIO_PROCESS, 0) };
	int policy = before.policy & ~SCHED_RESET_ON_FORK;

	before.is_raised = (policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE) &&
	                   setpriority(PRIO_PROCESS, 0, PRIO_MIN) == 0;
	if (before.is_raised)
		sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){ 0 });
	return before;
}

void thread_priority_restore(struct thread_priority *priority)
{
	if (!priority->is_raised)
		return;
	sched_setscheduler(0, priority->policy, &(struct sched_param){ 0 });
	setpriority(PRIO_PROCESS, 0, priority->nice);
	priority->is_raised = false;
}
