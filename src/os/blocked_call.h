/*
 * The system call in which a thread is blocked, from /proc/PID/task/TID/syscall. Reading that file neither stops nor
 * wakes the thread, but needs the permission to trace it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	BLOCKED_CALL_TEXT_SIZE = 256
};

struct blocked_call {
	long number; /* Negative outside a system call, as in a page fault, and for a kernel thread. */
	uint64_t arguments[6];
	uint64_t stack_pointer, program_counter; /* In user mode; 0 for a kernel thread. */
};

/* Parses the file's text. False if the thread is not blocked. */
bool blocked_call_parse(const char *text, struct blocked_call *call);
/* Whether a 32-bit program makes the call, which numbers its system calls differently. */
bool blocked_call_is_32_bit(const struct blocked_call *call);
/* The name of the system call; NULL if the thread is in none, or in one whose name is not known. */
const char *blocked_call_name(const struct blocked_call *call);
