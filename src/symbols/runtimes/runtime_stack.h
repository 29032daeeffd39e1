/*
 * What passes between pfmtop and a runtime that keeps its frames apart from the native stack, as Python's interpreter
 * does. Neither a sample nor a copy of the stack has those frames, so the runtime reads them from the process.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

struct callchain;
struct registers;
struct sample;

/* A process's memory, or a copy of some of it. `read` is false unless it has all of the bytes. It may block. */
struct runtime_memory {
	bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
	void *context;
};

/* The samples of a profile, for which a runtime is to read frames in the background. */
struct runtime_watch {
	uint64_t period_ns; /* About how far apart they are; 0 if that is not known. */
	bool measures_time; /* They come steadily while a thread runs. */
	bool of_blocked_threads; /* Each is taken as a thread begins to wait. */
};

/* An unwound stack, into whose call chain a runtime is to put its frames. */
struct runtime_stack {
	const struct sample *sample;
	struct callchain *callchain;
	const struct registers *registers; /* Of each frame of the chain. */
	pid_t tid;
	uint64_t time_ns; /* Only for a sample of a profile. */

	/* The rest is for a blocked thread, and `memory` is NULL for a sample of a profile. */
	const struct runtime_memory *memory;
	uint64_t futex; /* The first argument of its system call. */
	/* If the thread may have gone on since: its frames as copied by a `struct runtime_frame_list`. Or NULL. */
	const struct runtime_memory *copy;
	uint64_t copied_top; /* What its state had at `thread_top`; 0 if nothing was copied. */
};

enum runtime_outcome {
	RUNTIME_NATIVE, /* The chain follows from the native stack alone. */
	RUNTIME_READ,
	RUNTIME_INFERRED, /* A sample has got the frames of another moment, which may not be its own. */
	RUNTIME_NOT_READ, /* The frames of a blocked thread could not be had. */
};

/* How to copy a thread's frames with no more knowledge of the runtime, as the hooks in the scheduler do. */
struct runtime_frame_list {
	uint64_t threads; /* Where the address of the first thread's state is. The rest are offsets in bytes. */
	/* In a state: the address of the next state, the thread's id, and the address of its innermost frame. */
	uint32_t thread_next, thread_id, thread_top;
	int32_t top_frame; /* If not negative, `thread_top` leads to something that has that address at this offset. */
	uint32_t frame_previous;
};

static inline bool runtime_memory_read(const struct runtime_memory *memory, uint64_t address, void *bytes, size_t size)
{
	return address <= INT64_MAX && memory->read(memory->context, address, bytes, size);
}

static inline uint64_t runtime_word(const unsigned char *bytes, size_t offset)
{
	uint64_t word = 0;

	memcpy(&word, bytes + offset, sizeof word);
	return word;
}
