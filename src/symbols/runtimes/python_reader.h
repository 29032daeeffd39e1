/*
 * Reads the Python stack of a thread from its process's memory, without stopping it. A running thread changes its
 * frames meanwhile, so a reading whose frames are not all alive and linked is dropped.
 *
 * One call of the interpreter's loop, `_PyEval_EvalFrameDefault`, runs a *level*: a Python function, and all the Python
 * functions that it calls without C code in between. Each level keeps an *anchor* among the local variables of that
 * call, whose address therefore tells where in the native stack the level belongs.
 */
#pragma once

#include "src/symbols/runtimes/python_code.h"

enum {
	MAX_PYTHON_FRAMES = 400
};

struct python_frame {
	struct python_code code;
	uint32_t line;
	uint64_t anchor; /* That of its level if it is the level's outermost frame; otherwise 0. */
};

struct python_stack {
	size_t depth;
	bool is_cut; /* It has more frames. */
	struct python_frame frames[MAX_PYTHON_FRAMES]; /* From the innermost out. */
};

/* Set the first two members, and zero the rest. It belongs to one thread. */
struct python_reader {
	struct python_layout layout;
	pid_t pid;
	struct python_codes codes;
	size_t namespace_depth; /* One more than how many PID namespaces below ours the process is; 0 until known. */
	struct key_map inner_ids;
	/* The states of the process's threads, which are listed again when one is missing. */
	struct key_map threads_by_id;
	ARRAY(uint64_t) threads;
	uint64_t listing_due_ns;
	uint64_t lock; /* The address of the main interpreter's lock; 0 until the threads have been listed. */
	uint64_t thread_list; /* Where the main interpreter has the address of its newest thread's state. */
};

void python_reader_free(struct python_reader *reader);

/* The id by which the process knows one of its threads. */
pid_t python_reader_inner_id(struct python_reader *reader, pid_t tid);
/* Finds `lock` and `thread_list`, unless they are known or the interpreter has not started yet. */
void python_reader_locate(struct python_reader *reader, const struct runtime_memory *memory);
/* The inner id of the thread that has the interpreter lock; or 0. */
pid_t python_reader_lock_holder(struct python_reader *reader, const struct runtime_memory *memory);

/* False if the thread runs no Python code, or no whole reading could be had. */
bool python_reader_read(struct python_reader *reader, const struct runtime_memory *memory, pid_t tid,
                        struct python_stack *stack);
/*
 * The same from `copy`, which has the frames as they were while the thread stood still. `top` is what the thread's
 * state had at `thread_top` then. Only the code objects are read from `memory`.
 */
bool python_reader_read_copy(struct python_reader *reader, const struct runtime_memory *memory,
                             const struct runtime_memory *copy, uint64_t top, struct python_stack *stack);
