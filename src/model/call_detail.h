/*
 * What explains a single call: its callers, the places where it spent its time and, if the user asked for them, its
 * arguments and its result. The analyser thread or a replay fills a detail in before it is first posted. From then on
 * it does not change, and any thread may hold a reference.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "src/base/array.h"

struct call_frame {
	const char *function, *module;
	const char *file; /* Empty without line information. */
	uint32_t line;
	bool is_gap; /* It stands for frames that could not be unwound. */
};

/* Function calls, from the outermost in. Many details share one. */
struct call_stack {
	atomic_uint references;
	uint64_t hash; /* Of the frames. */
	size_t depth;
	struct call_frame frames[]; /* Their strings follow them. */
};

/* Somewhere inside a call, and the time that the call spent there. */
struct call_place {
	struct call_stack *stack; /* Retained. It starts at the measured function, if the call is of one. */
	bool is_blocked; /* The thread was blocked here. Otherwise it ran here. */
	bool is_estimate; /* The time comes from samples. */
	uint64_t ns;
	uint64_t count; /* How many samples, or how many times the thread blocked. */
};

enum call_value_kind {
	CALL_VALUE_UNKNOWN, /* The text says why. */
	CALL_VALUE_INTEGER, /* The text of these two is a decimal number. */
	CALL_VALUE_REAL,
	CALL_VALUE_REGISTER, /* The text is all of a register as a signed decimal number. The type is not known. */
	CALL_VALUE_BOOL, /* The text is "true" or "false". */
	CALL_VALUE_WORD, /* The text is an address, or the name of an enumerator. */
	CALL_VALUE_STRING,
	CALL_VALUE_STRUCT, /* Its members are the values that follow it with a greater depth. */
	CALL_VALUE_KINDS,
};

/* An argument, the result, or a member of one of those. */
struct call_value {
	const char *name, *type, *text;
	enum call_value_kind kind;
	unsigned depth;
	bool is_result;
};

/* What kept a detail from being complete, as bits. Recordings store these numbers. */
enum call_lack {
	CALL_LACKS_MEMORY = 1 << 0, /* The thread had no ring for copies of its stack. */
	CALL_LACKS_BREAKPOINT = 1 << 1, /* No debug register was left for copying the stack at the entry. */
	CALL_LACKS_PTRACE = 1 << 2, /* The stack of the blocked thread could not be read for want of permission. */
	CALL_LACKS_KERNEL = 1 << 3, /* Time in the kernel is not sampled, and blocking is only seen by polling. */
	CALL_LACKS_CONSTANT_SAMPLING = 1 << 4, /* To save overhead, sampling began only once the call was long. */
};

struct call_detail {
	atomic_uint references;
	/* If the detail is the first member of a larger struct: frees what the rest of that holds. Or NULL. */
	void (*on_free)(struct call_detail *detail);
	unsigned lacks;
	struct call_stack *stack; /* Retained: the callers, and last the measured function; or NULL. */
	ARRAY(struct call_place) places; /* The longest first. */
	ARRAY(struct call_value) values; /* The arguments in order, and then the result. */
};

/* Copies the frames with their strings, which it makes printable. The stack has one reference. */
struct call_stack *call_detail_create_stack(const struct call_frame *frames, size_t depth);
/* These four accept NULL. A zeroed detail has no reference yet. */
struct call_stack *call_detail_retain_stack(struct call_stack *stack);
void call_detail_release_stack(struct call_stack *stack);
struct call_detail *call_detail_retain(struct call_detail *detail);
void call_detail_release(struct call_detail *detail);

/* Adds a value with printable copies of its strings. */
void call_detail_add_value(struct call_detail *detail, struct call_value value);
/* Roughly the detail's memory without its stacks, which are shared. It is the same at every call. Accepts NULL. */
size_t call_detail_bytes(const struct call_detail *detail);
