/*
 * A wait describes what a thread was doing at one moment: the kind of wait, the object that it waited on, its stack,
 * and the task that it waited for. Running counts as one more kind, so that the kinds add up to all of the wall time.
 * Waits and stacks are immutable, and any thread may hold a reference. All their texts are retained shared texts.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum wait_kind {
	WAIT_RUNNING,
	WAIT_CPU, /* The thread was ready to run, but had no CPU. */
	WAIT_THROTTLED, /* The thread was ready to run, but its cgroup had used up its CPU quota. */
	WAIT_LOCK,
	WAIT_CONDITION,
	WAIT_DISK,
	WAIT_FAULT,
	WAIT_NETWORK,
	WAIT_PIPE,
	WAIT_POLL,
	WAIT_SLEEP,
	WAIT_CHILD, /* For a child process or another thread to end. */
	WAIT_STOPPED,
	WAIT_OTHER,
	WAIT_KIND_COUNT,
};

/* What a culprit has to do with the wait. */
enum culprit_role {
	CULPRIT_NONE,
	CULPRIT_HOLDER, /* It holds the lock. */
	CULPRIT_CHILD, /* It is the process or thread that is to end. */
	CULPRIT_PEER, /* It has the other end of the pipe or the connection. */
	CULPRIT_RIVAL, /* It ran on the CPU that the thread waited for. */
	CULPRIT_WAKER, /* It ended the wait. */
	CULPRIT_PARENT, /* It starts the processes. Only findings have this role. */
	CULPRIT_ROLE_COUNT,
};

enum {
	MAX_CULPRIT_CHAIN = 16, /* The most culprits that follow one wait. */
	MAX_WAIT_FRAMES = 256,
};

extern const char *const wait_kind_names[WAIT_KIND_COUNT];
extern const char *const wait_role_names[CULPRIT_ROLE_COUNT];

struct wait_frame {
	const char *function;
	const char *module; /* NULL for a frame that stands for unknown callers. */
	const char *file; /* The source file; or NULL. */
	uint32_t line;
	uint64_t address; /* In the process's memory. 0 for an inlined function, and in a replay. */
};

struct wait_stack {
	atomic_uint references;
	uint64_t hash; /* Of all but the addresses. */
	uint64_t names_hash; /* Of the functions' names alone. */
	int own_frame; /* The innermost frame outside the C library and the language's runtime; or -1. */
	size_t depth;
	struct wait_frame frames[]; /* From the innermost out. */
};

struct culprit {
	enum culprit_role role;
	pid_t pid, tid; /* The tid is 0 if only the process is known. */
	const char *name;
	bool is_inferred; /* It is the likeliest task, and neither the kernel nor the lock has named it. */
	bool is_deadlock; /* Its own chain of culprits leads back to the waiting thread, and no wait in it can end. */
	struct wait *doing; /* Retained: what it was doing at that moment, with its own culprit; or NULL. */
};

struct wait {
	atomic_uint references; /* 0 for the constant waits below. */
	uint64_t hash; /* Of all the rest. */
	enum wait_kind kind;
	bool is_idle; /* The thread is waiting for work, as most threads of a healthy server do. */
	bool is_hidden; /* pfmtop lacked the permission to read the thread's system call and stack. */
	const char *object; /* Such as a lock's variable, a file's path or a peer's address; or NULL. */
	const char *call; /* The system call, or else the kernel function that the thread slept in; or NULL. */
	struct wait_stack *stack; /* Retained; or NULL. */
	struct culprit culprit;
};

/* Constant waits that have nothing but a kind. `wait_unread` stands for blocked time of which there is no reading. */
extern struct wait *const wait_running, *const wait_for_cpu, *const wait_throttled, *const wait_unread;

/* Copies the frames, and retains their texts. */
struct wait_stack *wait_stack_create(const struct wait_frame *frames, size_t depth, int own_frame);
/* These two accept NULL. */
struct wait_stack *wait_stack_retain(struct wait_stack *stack);
void wait_stack_release(struct wait_stack *stack);

/* A model for another wait like this one, which borrows all that this one points to. */
struct wait wait_model(const struct wait *wait);
/* Copies the model, and retains all that it points to. */
struct wait *wait_create(const struct wait *model);
/* These two accept NULL. */
struct wait *wait_retain(struct wait *wait);
void wait_release(struct wait *wait);

/* The frame of the user's own function; NULL if it is not known. Accepts NULL. */
const struct wait_frame *wait_own_frame(const struct wait *wait);
/* The last culprit of the wait's chain, or in a deadlock the first that is part of it. NULL if the wait has none. */
const struct culprit *wait_chain_head(const struct wait *wait);
