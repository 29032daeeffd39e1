/* Facts about whole processes and about the machine, from libproc2. A reader belongs to one thread. */
#pragma once

#include "src/model/snapshot.h"
#include "src/os/task_acct.h"

struct proc_stat_reader;

struct process_stat {
	uint64_t start_ticks;
	char state; /* Of its main thread. */
	unsigned threads; /* Includes a main thread that has exited. */
	uid_t uid;
	char user[USER_NAME_SIZE];
	uint64_t resident_bytes;
	struct task_acct usage; /* The faults of all its threads, living and dead. */
	pid_t parent;
	/* The CPU time, in steps of 10 ms, and the faults of the children that it has waited for, and of theirs. */
	struct task_acct children;
};

/* The kernel's ticks on one CPU since it started. */
struct cpu_ticks {
	uint64_t busy, all;
};

struct proc_stat_reader *proc_stat_open(void);
void proc_stat_close(struct proc_stat_reader *reader);

/* False if the process is gone. */
bool proc_stat_read_process(struct proc_stat_reader *reader, pid_t pid, struct process_stat *facts);
/* All but the user, through its open stat file. */
bool proc_stat_reread_process(int stat_fd, struct process_stat *facts);
/* As cmdline_read() gives it. `is_asleep` says that none of its threads can be holding its memory lock. */
char *proc_stat_read_command_line(struct proc_stat_reader *reader, pid_t pid, bool is_asleep);
/* The busy share is that since the previous call. */
struct machine proc_stat_read_machine(struct proc_stat_reader *reader);
/* Fills in the CPUs that are online, by their numbers, which are below `count`. */
void proc_stat_read_cpus(struct proc_stat_reader *reader, struct cpu_ticks *ticks, size_t count);
