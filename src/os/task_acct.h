/*
 * Reads the kernel's own accounting of a thread from /proc, which costs the thread nothing and needs no privilege. This
 * is where the figures of src/model/figure.h come from.
 */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "src/base/error.h"
#include "src/model/count.h"
#include "src/model/row.h"

/* What one read of a thread's schedstat file gives. */
#define SCHEDSTAT_FIGURES (FIGURE_BIT(FIGURE_CPU_NS) | FIGURE_BIT(FIGURE_WAIT_NS) | FIGURE_BIT(FIGURE_TIMESLICES))
/* The unit of the times in a stat file. They are rounded down to it. */
#define PROC_TICK_NS UINT64_C(10000000)

/* A task's figures since its birth. */
struct task_acct {
	unsigned known; /* A FIGURE_BIT for each figure that was read. */
	unsigned denied; /* A FIGURE_BIT for each figure that only the task's owner may read. */
	uint64_t amounts[FIGURE_COUNT];
};

/* What a thread's stat file says besides its figures. */
struct thread_status {
	char name[TASK_NAME_SIZE];
	char state;
	bool exiting;
	int processor;
	uint64_t start_ticks;
};

/* A thread's stat and schedstat files, kept open. Zeroed means closed. */
struct task_acct_files {
	int stat_fd, schedstat_fd;
};

/* CPU time in user and kernel mode, in PROC_TICK_NS. The kernel splits it by the mode at each scheduler tick. */
struct mode_ticks {
	uint64_t user, kernel;
};

void task_acct_set(struct task_acct *acct, enum figure_id figure, uint64_t amount);
/* Sets the user and system time, given in PROC_TICK_NS. */
void task_acct_set_modes(struct task_acct *acct, uint64_t user, uint64_t system);
void task_acct_set_faults(struct task_acct *acct, uint64_t minor, uint64_t major);
/* Sets the figures that wait4() and getrusage() give. FIGURE_RSS is then the peak. */
void task_acct_set_usage(struct task_acct *acct, const struct rusage *used);
/* Copies these figures, each of which may be known, denied or neither. */
void task_acct_copy(struct task_acct *to, const struct task_acct *from, unsigned figures);
bool task_acct_has(const struct task_acct *acct, enum figure_id figure);
/* The growth of a figure while the task ran for `cpu_ns`; unknown unless both readings have it. */
struct count task_acct_between(const struct task_acct *before, const struct task_acct *after, enum figure_id figure,
                               uint64_t cpu_ns);
struct count task_acct_since_birth(const struct task_acct *acct, enum figure_id figure, uint64_t cpu_ns);

/* Reads the stat file of one thread, never that of its process. False if it is gone. `acct` may be NULL. */
bool task_acct_read_status(pid_t pid, pid_t tid, struct thread_status *status, struct task_acct *acct);
/* task_acct_read_status() for a known thread, or a process's main thread. Also false if its id has been reused. */
bool task_acct_read_task(const struct task *task, struct thread_status *status, struct task_acct *acct);
/* Like task_acct_read_task(), but if `files` are open it reads through them, and gets SCHEDSTAT_FIGURES too. */
bool task_acct_read_thread(const struct task *task, const struct task_acct_files *files, struct thread_status *status,
                           struct task_acct *acct);
/*
 * Reads those of the `wanted` figures that `acct` lacks and this kernel gives, other than those of the stat file. With
 * a tid of 0, reads those that the kernel keeps for a whole process.
 */
void task_acct_read_more(pid_t pid, pid_t tid, unsigned wanted, struct task_acct *acct);
/* How often a thread has left a CPU: at all, and in order to sleep. False if it is gone. */
bool task_acct_read_switches(pid_t pid, pid_t tid, uint64_t *switches, uint64_t *sleeps);
/* Reads the user and kernel time of one thread, or with a tid of 0 of a whole process. */
bool task_acct_read_modes(pid_t pid, pid_t tid, struct mode_ticks *ticks);
/* The CPU time of a process with all its threads, living and dead. One system call. */
bool task_acct_read_process_cpu(pid_t pid, uint64_t *cpu_ns);
/* Whether this kernel gives a figure, by trying it on pfmtop itself. */
bool task_acct_is_available(enum figure_id figure);
/* Fills `why` with the cause and the remedy for a figure that this kernel does not give. Returns false. */
bool task_acct_explain_missing(enum figure_id figure, struct error *why);
/*
 * A task that began before delay accounting was turned on shows a wait for I/O of 0 for ever. Returns a start time from
 * which all tasks are known to have it.
 */
uint64_t task_acct_delays_since_ticks(void);

/* These return how many descriptors they have opened or closed. */
unsigned task_acct_open_files(pid_t pid, pid_t tid, struct task_acct_files *files);
unsigned task_acct_close_files(struct task_acct_files *files);

/* The moment, on the clock of clock_now(), of a start time from a stat file. */
uint64_t task_acct_start_ns(uint64_t start_ticks);
/* How far the accounting of a running thread can lag: one tick of the scheduler. */
uint64_t task_acct_lag_ns(void);
