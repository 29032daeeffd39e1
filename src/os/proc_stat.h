/* The figures of a whole process, from /proc/PID/stat and its CPU clock. Any user may read them. */
#pragma once

#include "src/os/task_acct.h"

struct process_stat {
	uint64_t start_ticks;
	char state; /* The state of the main thread. */
	unsigned threads; /* The number of threads, including a main thread that has exited. */
	uid_t uid;
	pid_t parent;
	uint64_t resident_bytes;
	struct task_acct acct; /* The CPU time and the faults of all its threads, living and dead. */
	/* The CPU time, in steps of 10 ms, and the faults of the children that it has waited for, and of theirs. */
	struct task_acct children;
};

/* False if the process is gone; `stat` is then undefined. */
bool proc_stat_read(pid_t pid, struct process_stat *stat);
/* Like proc_stat_read(), but through a stat file that the caller keeps open, which is cheaper. */
bool proc_stat_read_fd(pid_t pid, int stat_fd, struct process_stat *stat);

/* Whether all the process's threads have exited, so that it only waits to be reaped. */
static inline bool proc_stat_has_exited(const struct process_stat *stat)
{
	return (stat->state == 'Z' || stat->state == STATE_EXITED) && stat->threads <= 1;
}
