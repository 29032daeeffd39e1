/*
 * The tables that say what a wait means: by its system call, by the kernel function that it sleeps in, and by the
 * functions on its stack. They read nothing themselves.
 */
#pragma once

#include "src/model/wait.h"

/* Where to look for more of a wait than its rule says. */
enum wait_subject {
	SUBJECT_NONE,
	SUBJECT_FUTEX, /* The first argument is the futex's address. */
	SUBJECT_INPUT, /* The first argument is a descriptor that is read. */
	SUBJECT_OUTPUT, /* The first argument is a descriptor that is written, synced or connected. */
	SUBJECT_POLLED, /* The first two arguments are an array of `struct pollfd` and its length. */
	SUBJECT_SELECTED, /* The first argument is the number of descriptors. */
	SUBJECT_FILE_LOCK, /* The first argument is a descriptor. */
	SUBJECT_CHILD, /* The first argument is as that of wait4(). */
	SUBJECT_CHILD_BY_TYPE, /* The first two arguments are as those of waitid(). */
	SUBJECT_ANY_CHILD,
	SUBJECT_INTERPRETER_LOCK, /* The runtime knows its holder. */
};

struct wait_rule {
	const char *names; /* Shell patterns, with a space after each. */
	enum wait_kind kind;
	bool is_idle;
	enum wait_subject subject;
	const char *object; /* What is waited on, if the rule alone tells; or NULL. */
};

enum frame_owner {
	OWNER_C_LIBRARY,
	OWNER_RUNTIME, /* Of a language other than C and C++. */
	OWNER_USER,
};

enum {
	WRAPPER_FRAMES = 4 /* How many frames the C library may put around a system call. */
};

/* These return NULL if no rule fits, and accept NULL. */
const struct wait_rule *wait_rules_for_call(const char *system_call);
const struct wait_rule *wait_rules_for_kernel_function(const char *function);
/* For a lock or a sleep that a program or a runtime builds from other waits, and that only its functions reveal. */
const struct wait_rule *wait_rules_for_stack(const struct wait_stack *stack);
/* The same for a stack that reveals a lock only if its system call is known to be futex(). */
const struct wait_rule *wait_rules_for_futex(const struct wait_stack *stack);

/* Whether the stack is inside glibc's code for taking a mutex, whose owner it keeps in a known place. */
bool wait_rules_is_in_mutex(const struct wait_stack *stack);
/* Whose code a frame is. `position` counts from the innermost frame in the process, and matters up to WRAPPER_FRAMES.
 */
enum frame_owner wait_rules_frame_owner(const struct wait_frame *frame, size_t position);
/* The position of the innermost frame outside the C library and the language's runtime; or -1. */
int wait_rules_own_frame(const struct wait_frame *frames, size_t depth);
