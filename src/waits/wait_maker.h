/*
 * Works out a wait from what is known of a blocked thread: its system call, the kernel function that it sleeps in, and
 * its stack. It also says where the culprit is to be found, which culprits.c follows up. It belongs to the thread that
 * reads waits.
 */
#pragma once

#include "src/waits/endpoints.h"
#include "src/waits/stack_reader.h"

enum {
	RECENT_WAITS = 256
};

/* To set one up, zero it and call wait_maker_open(). It must not move. */
struct wait_maker {
	struct stack_reader stacks;
	struct endpoints endpoints;
	struct wait *recent[RECENT_WAITS]; /* Retained, by their hashes, so that threads that wait alike share one. */
};

/* A blocked thread, as far as it could be read. */
struct blocked_thread {
	pid_t pid, tid;
	bool is_hidden; /* The call may not be read. */
	struct blocked_call call;
	char kernel_function[64]; /* Or empty. */
	char state; /* As in /proc. It need only be read if the kernel function is not known; otherwise 0. */
	const struct named_stack *stack; /* Or NULL. */
	/* If the thread may have gone on since: what its descriptor was then, with an inode of 0 if none. Or NULL. */
	const struct awaited_file *file;
};

enum lead_kind {
	LEAD_NONE,
	LEAD_MUTEX, /* `address` is that of a glibc mutex. */
	LEAD_FUTEX_OWNER, /* The futex at `address` holds the id of its owner, as it does with priority inheritance. */
	LEAD_INTERPRETER_LOCK,
	LEAD_THREAD, /* The thread `id` is being joined. */
	LEAD_CHILD, /* The child `id`, or with 0 any child, is to end. */
	LEAD_FILE_LOCK,
	LEAD_PEER,
};

/* Where to find the culprit of a wait. Ids are those of the thread's own PID namespace. */
struct lead {
	enum lead_kind kind;
	bool is_inferred; /* No stack has confirmed that the futex is a mutex. */
	bool may_time_out;
	bool is_shared; /* The futex may be shared with other processes. */
	uint64_t address;
	pid_t id;
	struct awaited_file file;
};

void wait_maker_open(struct wait_maker *maker);
void wait_maker_close(struct wait_maker *maker);

/*
 * The thread's wait without a culprit, for the caller to release. Unless `with_object` is set, it has only its kind,
 * which takes no search and no binary.
 */
struct wait *wait_maker_make(struct wait_maker *maker, const struct blocked_thread *thread, bool with_object,
                             struct lead *lead);
