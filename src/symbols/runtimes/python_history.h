/*
 * The recent readings of one process's Python stacks, and the choice of the one that goes with a sample.
 *
 * A sample itself tells which function and line each level of the interpreter was in, but not the Python callers inside
 * a level. Those come from a reading of the same thread that has the same functions at the same places of the native
 * stack. Where calls are too short for the nearest such reading to be of the same call, readings are handed out so that
 * each counts as often as it was the nearest to some sample, which keeps the callers' shares unbiased. Where callers
 * may differ in what their samples look like, even that would be a guess, and the callers in doubt are left out.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/base/range_map.h"
#include "src/symbols/runtimes/python_poller.h"

enum {
	MAX_PYTHON_LEVELS = 128
};

/* A call of the interpreter's loop in a native stack. */
struct python_level {
	size_t index; /* Of its frame in the call chain. */
	uint64_t start, end; /* The addresses of that frame. */
	struct python_code code; /* What it was running, if the sample tells. */
	uint32_t line;
	uint32_t offset; /* Of its instruction pointer in that code. */
};

struct python_sample {
	pid_t tid;
	uint64_t time_ns;
	bool is_whole; /* The native stack reaches the start of the thread. */
	uint64_t callee; /* Stands for the native function that the innermost level was calling; or 0. */
	size_t level_count;
	struct python_level levels[MAX_PYTHON_LEVELS]; /* From the innermost out. */
};

struct python_match {
	const struct python_reading *reading; /* Or NULL. It is valid until the history next changes. */
	size_t inner, outer; /* How many of its innermost and of its outermost frames hold for the sample. */
	bool is_inferred; /* The sample may have had other callers: only the shares over many samples are right. */
};

/* Which native function the samples of one line or one instruction of Python have been in. */
struct callee_votes {
	uint64_t favourite;
	uint32_t votes, total;
};

/* Set `watch`, and zero the rest. */
struct python_history {
	struct runtime_watch watch;
	struct id_map threads;
	struct range_map codes; /* The bytecode that readings have met. */
	struct vector sightings; /* Owns the values of `codes`. */
	struct key_map anchors;
	struct key_map callees_by_place;
	ARRAY(struct callee_votes) callees;
};

void python_history_free(struct python_history *history);
/* Takes over a reading. They must come in the order of time. */
void python_history_add(struct python_history *history, struct python_reading *reading);
/* Forgets the readings that are of no use for samples from this time on. */
void python_history_sweep(struct python_history *history, uint64_t time_ns);

/* The thread's reading that is nearest to a time; or NULL. */
struct python_reading *python_history_nearest(const struct python_history *history, pid_t tid, uint64_t time_ns);
bool python_history_has_anchor(const struct python_history *history, uint64_t address);
/* The code that a pointer pointed into at a time, as far as readings have met it. `nearest` may be NULL. */
struct python_code python_history_find_code(const struct python_history *history, const struct python_reading *nearest,
                                            uint64_t time_ns, uint64_t pointer);

/* Whether the levels of these frames are those of a native stack. */
bool python_history_fits(const struct python_frame *frames, size_t depth, const struct python_sample *sample);
/* Call it once for each sample, in the order of time. */
struct python_match python_history_match(struct python_history *history, const struct python_sample *sample);
/*
 * For a sample that no reading fits, and that shows no native code inside its innermost level. For each such sample of
 * a rare function there is, on average, a reading of a rare function that no sample fits. This finds one with the same
 * levels to be shown in the sample's place, and forgets the sample's own code.
 */
struct python_match python_history_stand_in(struct python_history *history, struct python_sample *sample);
