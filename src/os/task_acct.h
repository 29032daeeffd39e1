/* The kernel's own accounting of a task, which costs the task nothing and needs no privilege. */
#pragma once

#include <sys/types.h>

#include "src/model/count.h"
#include "src/model/row.h"

#define FIGURE_BIT(item) (1U << (item))
#define SCHEDSTAT_FIGURES (FIGURE_BIT(FIGURE_CPU_NS) | FIGURE_BIT(FIGURE_WAIT_NS) | FIGURE_BIT(FIGURE_TIMESLICES))

/* Amounts since the task's birth. */
struct task_acct {
	unsigned known; /* A FIGURE_BIT for each item that was read. */
	uint64_t amounts[FIGURE_COUNT];
};

/* What a task's stat file says besides its faults. */
struct thread_status {
	char name[TASK_NAME_SIZE];
	char state;
	bool exiting;
	int processor;
	uint64_t start_ticks;
};

/* A thread's stat and schedstat, kept open. Zeroed means closed. */
struct task_acct_files {
	int stat_fd, scheduler_fd;
};

/* Both return how many descriptors that has taken or freed. */
unsigned task_acct_open_files(pid_t pid, pid_t tid, struct task_acct_files *files);
unsigned task_acct_close_files(struct task_acct_files *files);
/* task_acct_read_task() with the scheduler's figures, through those files if they are open. */
bool task_acct_read_thread(const struct task *task, const struct task_acct_files *files, struct thread_status *status,
                           struct task_acct *usage);

void task_acct_set(struct task_acct *usage, enum figure_id item, uint64_t amount);
void task_acct_set_faults(struct task_acct *usage, uint64_t minor, uint64_t major);
bool task_acct_has(const struct task_acct *usage, enum figure_id item);
/* The growth of an item over a stretch of `cpu_ns`; unknown unless both readings have it. */
struct count task_acct_between(const struct task_acct *before, const struct task_acct *after, enum figure_id item,
                               uint64_t cpu_ns);

/* Reads one thread's status and faults, never its process's. False if it is gone. `usage` may be NULL. */
bool task_acct_read_status(pid_t pid, pid_t tid, struct thread_status *status, struct task_acct *usage);
/* The same for a known thread, or a process's main thread. Also false if its id has passed to another. */
bool task_acct_read_task(const struct task *task, struct thread_status *status, struct task_acct *usage);
/* Adds to `usage` those of the `wanted` bits that this kernel gives; faults come from task_acct_read_status(). */
void task_acct_read_more(pid_t pid, pid_t tid, unsigned wanted, struct task_acct *usage);
/* How often a thread has left a CPU: at all, and in order to sleep. False if it is gone. */
bool task_acct_read_switches(pid_t pid, pid_t tid, uint64_t *switches, uint64_t *sleeps);
/* Whether this kernel gives an item, by trying it on ourselves. */
bool task_acct_is_available(enum figure_id item);

/* The CPU time of a process with all its threads, living and dead. One system call. */
bool task_acct_read_process_cpu(pid_t pid, uint64_t *cpu_ns);

/* CPU time by mode, in steps of 10 ms. The kernel splits it by what its own ticks have met. */
struct mode_ticks {
	uint64_t user, kernel;
};

/* Of one thread, or with a tid of 0 of a whole process. */
bool task_acct_read_modes(pid_t pid, pid_t tid, struct mode_ticks *ticks);

#define PROC_TICK_NS UINT64_C(10000000)

/* The moment of a start time from /proc, which is rounded down to that step. */
uint64_t task_acct_start_ns(uint64_t start_ticks);
/* How far the accounting of a running thread can lag: one scheduler tick. */
uint64_t task_acct_lag_ns(void);
