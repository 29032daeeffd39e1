/*
 * Where the samples have fallen so far. Immutable once shared; any thread may hold a reference. Its tables refer to
 * each other by position, and position 0 of each stands for none. Later profiles of one request keep the positions.
 */
#pragma once

#include "src/base/array.h"
#include "src/base/clock.h"
#include "src/base/string_pool.h"
#include "src/model/sampling.h"

enum {
	MAX_STACK_DEPTH = 512, /* In calls. */
	MAX_INLINE_DEPTH = 32,
	MAX_STACK_FRAMES = 2048, /* Of one stack, with the inlined ones. */
};

#define RECENT_HALF_LIFE_NS (3 * NS_PER_SECOND)

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_INLINED,
	SYMBOL_UNNAMED, /* An entry of the unwind table, or all the other code of a module. */
	SYMBOL_GAP, /* Stands for callers that are not known. */
	SYMBOL_THREAD,
	SYMBOL_DATA,
};

/* Where the hardware found the data. */
enum memory_level {
	LEVEL_UNKNOWN,
	LEVEL_L1,
	LEVEL_FILL_BUFFER,
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_OTHER_CACHE,
	LEVEL_RAM,
	LEVEL_REMOTE_CACHE,
	LEVEL_REMOTE_RAM,
	LEVEL_DEVICE,
	LEVEL_MISS, /* In a cache; where it came from is not told. */
	LEVEL_COUNT,
};

extern const char *const profile_level_names[LEVEL_COUNT];

struct profile_module {
	const char *name;
	const char *remark; /* Why it lacks names or lines, and the remedy; or empty. */
};

struct symbol {
	enum symbol_kind kind;
	const char *name;
	uint32_t module; /* For a thread, a module with its process's name. */
	pid_t pid, tid; /* Of a thread. */
};

struct frame {
	uint32_t symbol;
	uint32_t inlined_into; /* The frame into which it is inlined. */
	const char *file; /* Or NULL. */
	uint32_t line;
	uint64_t address; /* As in the module's file. A caller's lies inside its call. */
};

/* A frame and its callers. */
struct call_node {
	uint32_t parent, frame;
};

struct weights {
	double samples;
	double total; /* Samples; events where their period varies; nanoseconds off the CPU. */
	double recent; /* The same, fading by half in RECENT_HALF_LIFE_NS. */
	double latency, latency_samples; /* In cycles, summed over the samples that have one. */
	double baseline; /* Where two stretches of time are compared, the other one's total. */
};

/* The samples that agree in everything. */
struct stack {
	uint32_t node, thread, data_symbol;
	enum memory_level level;
	struct weights weights;
	double decayed_total; /* The part of its total that has gone into `recent`. */
};

struct stack_delta {
	uint32_t stack;
	struct weights weights;
};

struct profile_delta {
	ARRAY(struct stack_delta) stacks;
};

struct profile {
	atomic_uint references;
	struct sampling sampling;
	struct sampling_status status;
	double time; /* Unix seconds. */
	uint64_t decayed_ns; /* The moment for which the recent weights hold. */
	uint64_t samples;
	uint64_t unwound_stacks, complete_stacks; /* Only unwinding can tell whether a stack is whole. */
	uint64_t shortened_stacks; /* Those that lost their callers because the tables were full. */
	bool has_levels; /* The hardware has told where it found some of the data. */
	struct string_pool *names; /* Retained. */
	ARRAY(struct profile_module) modules;
	ARRAY(struct symbol) symbols;
	ARRAY(struct frame) frames;
	ARRAY(struct call_node) nodes;
	ARRAY(struct stack) stacks;
};

struct profile *profile_create(const struct sampling *sampling);
struct profile *profile_copy(const struct profile *profile);
/* The status, and the figures beside the tables. */
void profile_copy_progress(struct profile *to, const struct profile *from);
size_t profile_bytes(const struct profile *profile);
struct profile *profile_retain(struct profile *profile);
void profile_release(struct profile *profile);

/* A stack's frames from the innermost out, with the inlined ones. Returns how many. */
size_t profile_stack_frames(const struct profile *profile, const struct stack *stack,
                            const struct frame *frames[MAX_STACK_FRAMES]);
/* The frame of the real function in which a frame lies. */
const struct frame *profile_outermost(const struct profile *profile, const struct frame *frame);
void profile_add_weights(struct weights *sum, const struct weights *more);
/* Leaves the recent weight as it is. */
void profile_subtract_weights(struct weights *weights, const struct weights *part);
/* What is left of a recent weight of 1 after this time. */
double profile_decay_factor(uint64_t passed_ns);
/* Brings the recent weights up to the status. Only new samples fade the old, so an idle target keeps its picture. */
void profile_decay(struct profile *profile);
/* The stacks that have gained since an earlier profile of the request, or with NULL since its start. Free them. */
struct profile_delta profile_delta(const struct profile *earlier, const struct profile *profile);
/* Whether nearly all stacks are known to reach their start. Otherwise a function's total is only a lower bound. */
bool profile_has_complete_stacks(const struct profile *profile);
/* To a full buffer or to our own limits. */
uint64_t profile_lost(const struct profile *profile);
