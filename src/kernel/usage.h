/* The kernel's own accounting of a task, which costs the task nothing and needs no privilege. */
#pragma once

#include <sys/types.h>

#include "src/model/count.h"
#include "src/model/row.h"

#define USAGE_BIT(item) (1U << (item))
#define USAGE_SCHEDULER_BITS (USAGE_BIT(USAGE_CPU_NS) | USAGE_BIT(USAGE_WAIT_NS) | USAGE_BIT(USAGE_TIMESLICES))

/* Amounts since the task's birth. */
struct usage {
	unsigned known; /* A USAGE_BIT for each item that was read. */
	uint64_t amounts[USAGE_ITEM_COUNT];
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
struct usage_files {
	int stat_fd, scheduler_fd;
};

/* Both return how many descriptors that has taken or freed. */
unsigned usage_open_files(pid_t pid, pid_t tid, struct usage_files *files);
unsigned usage_close_files(struct usage_files *files);
/* usage_read_task() with the scheduler's figures, through those files if they are open. */
bool usage_read_thread(const struct task *task, const struct usage_files *files, struct thread_status *status,
                       struct usage *usage);

void usage_set(struct usage *usage, enum usage_item item, uint64_t amount);
void usage_set_faults(struct usage *usage, uint64_t minor, uint64_t major);
bool usage_has(const struct usage *usage, enum usage_item item);
/* The growth of an item over a stretch of `cpu_ns`; unknown unless both readings have it. */
struct count usage_between(const struct usage *before, const struct usage *after, enum usage_item item,
                           uint64_t cpu_ns);

/* Reads one thread's status and faults, never its process's. False if it is gone. `usage` may be NULL. */
bool usage_read_status(pid_t pid, pid_t tid, struct thread_status *status, struct usage *usage);
/* The same for a known thread, or a process's main thread. Also false if its id has passed to another. */
bool usage_read_task(const struct task *task, struct thread_status *status, struct usage *usage);
/* Adds to `usage` those of the `wanted` bits that this kernel gives; faults come from usage_read_status(). */
void usage_read_more(pid_t pid, pid_t tid, unsigned wanted, struct usage *usage);
/* How often a thread has left a CPU: at all, and in order to sleep. False if it is gone. */
bool usage_read_switches(pid_t pid, pid_t tid, uint64_t *switches, uint64_t *sleeps);
/* Whether this kernel gives an item, by trying it on ourselves. */
bool usage_is_available(enum usage_item item);

/* The CPU time of a process with all its threads, living and dead. One system call. */
bool usage_read_process_cpu(pid_t pid, uint64_t *cpu_ns);

/* CPU time by mode, in steps of 10 ms. The kernel splits it by what its own ticks have met. */
struct mode_ticks {
	uint64_t user, kernel;
};

/* Of one thread, or with a tid of 0 of a whole process. */
bool usage_read_modes(pid_t pid, pid_t tid, struct mode_ticks *ticks);

#define USAGE_BIRTH_STEP_NS UINT64_C(10000000)

/* The moment of a start time from /proc, which is rounded down to that step. */
uint64_t usage_birth_ns(uint64_t start_ticks);
/* How far the accounting of a running thread can lag: one scheduler tick. */
uint64_t usage_lag_ns(void);
