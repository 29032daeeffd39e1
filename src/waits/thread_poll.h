/*
 * Reads what one thread is waiting in at this moment, from its files in /proc. That neither stops nor wakes it. A
 * thread that has not run since its last reading is still in the same wait, so only two small files are read then. It
 * belongs to the thread that reads waits.
 */
#pragma once

#include "src/waits/wait_maker.h"

enum {
	REMEMBERED_CALLS = 4
};

/* A thread's schedstat file. It changes whenever the thread has run. */
struct schedstat {
	uint64_t cpu_ns, wait_ns, timeslices;
};

enum poll_file {
	POLL_SYSCALL,
	POLL_SCHEDSTAT,
	POLL_WCHAN,
	POLL_FILE_COUNT,
};

/* Set the ids and the two flags, and zero the rest. */
struct thread_poll {
	pid_t pid, tid;
	bool is_close; /* Its waits get their objects and stacks. */
	bool keeps_files; /* Its files stay open between readings, which makes those cheaper. */
	int fds[POLL_FILE_COUNT]; /* 0 for a file that is not open. */
	int hidden_errno; /* Why its system call may not be read; or 0. */
	uint64_t hidden_until_ns; /* When to try that again, since an exec can give the permission back. */
	/* What the last reading that found it blocked has seen. */
	struct schedstat seen;
	struct blocked_call call;
	struct wait *wait; /* Retained; or NULL. It has no culprit. */
	struct lead lead;
	uint64_t retry_ns; /* If not 0, the wait lacks its stack or its object, and is worked out again after this. */
	/* The stacks of its last few calls, retained. They serve if it wakes before its stack has been copied. */
	struct remembered_call {
		uint64_t key;
		struct named_stack stack;
	} remembered[REMEMBERED_CALLS];
	unsigned next_remembered;
};

enum poll_result {
	POLL_GONE,
	POLL_RUNNING, /* It is on a CPU, or waits for one. */
	POLL_BLOCKED, /* `wait` and `lead` say in what. */
};

enum poll_result thread_poll_read(struct thread_poll *poll, struct wait_maker *maker);
/* Whether the thread is blocked, and has not run since the last reading. */
bool thread_poll_is_unmoved(struct thread_poll *poll);
bool thread_poll_read_schedstat(struct thread_poll *poll, struct schedstat *now);
void thread_poll_close_files(struct thread_poll *poll);
/* Closes the files and forgets all that was read. The poll can be used again. */
void thread_poll_reset(struct thread_poll *poll);
