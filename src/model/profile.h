/*
 * A profile: the weight of each distinct call stack that has been sampled so far, with the symbols, frames and call
 * tree that the stacks refer to. The analyser thread publishes a copy at each interval. Once shared, a profile is
 * immutable, and any thread may hold a reference.
 *
 * The tables refer to each other by index, and index 0 of each stands for none. They only grow, so an index means the
 * same in every later profile of the same sampling request.
 */
#pragma once

#include "src/base/array.h"
#include "src/base/clock.h"
#include "src/base/string_pool.h"
#include "src/model/sampling.h"

enum {
	MAX_STACK_DEPTH = 512, /* In real calls, without inlined ones. */
	MAX_INLINE_DEPTH = 32,
	MAX_STACK_FRAMES = 2048, /* The frames of one stack, with the inlined ones. */
};

#define KERNEL_NAME "[kernel]" /* The module of the kernel's functions. */
#define JIT_MODULE "[jit]" /* The module of generated code. */
/* The frame beyond which a stack's callers are not from its sample, but were read from the thread afterwards. */
#define LATE_CALLERS_NAME "[callers read later]"
/* The frame for Python callers that were not read at the time of a sample. */
#define UNREAD_CALLERS_NAME "[Python callers not read]"
#define RECENT_HALF_LIFE_NS (3 * NS_PER_SECOND)

/* In a profile of system calls, an unknown call is named "#NUMBER", with this prefix if a 32-bit program made it. */
#define SYSCALL_32_BIT_PREFIX "32-bit "

/* If waits are polled: the modules of the frames that name a wait, and of the one for CPU time without samples. */
#define WAITING_MODULE "[waiting]"
#define RUNNING_MODULE "[running]"
/* The frame for blocked time of which there is no reading. */
#define UNREAD_NAME "[blocked, not read]"

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_INLINED,
	SYMBOL_UNNAMED, /* Code without a name: one entry of the unwind table, or all the rest of a module. */
	SYMBOL_GAP, /* Stands for callers that are not known. */
	SYMBOL_THREAD,
	SYMBOL_DATA,
};

/* Where in the memory hierarchy the hardware found the data of a sampled access. */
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
	LEVEL_MISS, /* A cache miss for which the hardware does not tell where the data came from. */
	LEVEL_COUNT,
};

extern const char *const profile_level_names[LEVEL_COUNT];

struct profile_module {
	const char *name;
	const char *remark; /* Why the module lacks names or lines, and the remedy; or empty. */
	/* Its file, as the target named it, and that file's build id in hex. Each is NULL if the module has none. */
	const char *path, *build_id;
};

/* The remark of a module that has lines, but lacks some of its inlined functions, says so in these words. */
#define INLINED_NOT_SHOWN "inlined functions are not shown"

struct symbol {
	enum symbol_kind kind;
	const char *name;
	uint32_t module; /* For a thread, a pseudo-module with the name of its process. */
	pid_t pid, tid; /* Only for SYMBOL_THREAD. */
};

/* A symbol of another profile. */
struct symbol_origin {
	unsigned sampling_id;
	uint32_t symbol;
};

struct frame {
	uint32_t symbol;
	uint32_t inlined_into; /* The frame into which this one is inlined; 0 for a real function. */
	const char *file; /* The source file; or NULL. */
	uint32_t line;
	/* A virtual address of the module's file. A caller's address lies inside its call instruction. */
	uint64_t address;
};

/* A node of the call tree: a frame, and as its parent the chain of that frame's callers. */
struct call_node {
	uint32_t parent, frame;
};

struct weights {
	double samples;
	double total; /* In samples; in events if the period varies; in nanoseconds in a profile with waits. */
	double recent; /* Like `total`, but older weight decays by half in each RECENT_HALF_LIFE_NS. */
	double latency, latency_samples; /* The sum of access latencies in cycles, and how many samples had one. */
	double baseline; /* When two ranges of time are compared, the `total` of the other range. */
};

/* All the samples that have the same call stack, thread, data symbol and memory level. */
struct stack {
	uint32_t node, thread, data_symbol;
	enum memory_level level;
	struct weights weights;
	double decayed_total; /* The part of the total weight that has been added to `recent`. */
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
	double time; /* When the profile was published, in Unix seconds. */
	uint64_t decayed_ns; /* The moment up to which the recent weights have been decayed. */
	uint64_t samples;
	uint64_t calls; /* With `sampling.during`: how many calls the samples are from. */
	/* How many stacks DWARF unwinding could check, and how many of those reached their outermost frame. */
	uint64_t unwound_stacks, whole_stacks;
	uint64_t late_stacks; /* The stacks with LATE_CALLERS_NAME, or with Python's frames of another moment. */
	uint64_t shortened_stacks; /* The stacks that lost their callers because the tables were full. */
	double estimated_ns; /* If waits are polled: the part of all weight that was divided up by samples or readings.
	                      */
	bool has_levels; /* The hardware has reported the memory level of some sample. */
	struct string_pool *names; /* A reference to the pool that holds every string of the tables. */
	ARRAY(struct profile_module) modules;
	ARRAY(struct symbol) symbols;
	ARRAY(struct frame) frames;
	ARRAY(struct call_node) nodes;
	ARRAY(struct stack) stacks;
	ARRAY(struct symbol_origin) origins; /* Only in a sum of profiles: where each symbol was last taken from. */
};

/* Both return a profile with one reference. */
struct profile *profile_create(const struct sampling *sampling);
struct profile *profile_copy(const struct profile *profile);
/* Copies the status, the time and the sample counts, but no table. */
void profile_copy_progress(struct profile *to, const struct profile *from);
size_t profile_bytes(const struct profile *profile);
struct profile *profile_retain(struct profile *profile);
void profile_release(struct profile *profile);

/* Lists a stack's frames from the innermost out, with the inlined ones. Returns how many there are. */
size_t profile_stack_frames(const struct profile *profile, const struct stack *stack,
                            const struct frame *frames[MAX_STACK_FRAMES]);
/* The frame of the real function into which `frame` is inlined, or `frame` itself. */
const struct frame *profile_outermost(const struct profile *profile, const struct frame *frame);
/* The name of the module of a stack's innermost frame, by which WAITING_MODULE and RUNNING_MODULE are known. */
const char *profile_innermost_module(const struct profile *profile, const struct stack *stack);
/* The symbol as the profile that was measured has it. That is this one, unless it is a sum. */
struct symbol_origin profile_symbol_origin(const struct profile *profile, uint32_t symbol);
/* These tell whether an item has stayed the same between two profiles of one request. */
bool profile_symbol_equals(const struct symbol *a, const struct symbol *b);
bool profile_frame_equals(const struct frame *a, const struct frame *b);
void profile_add_weights(struct weights *sum, const struct weights *more);
/* Subtracts every weight but `recent` and `baseline`. */
void profile_subtract_weights(struct weights *weights, const struct weights *part);
/* What is left of a recent weight of 1 after this time. */
double profile_decay_factor(uint64_t passed_ns);
/*
 * Decays the recent weights up to `status.end_ns`, and adds the new weight. Without new samples nothing decays, so the
 * profile of an idle target stays as it is.
 */
void profile_decay(struct profile *profile);
/*
 * What each stack has gained since an earlier profile of the same request, or with NULL since its start. The caller
 * frees the items.
 */
struct profile_delta profile_delta(const struct profile *earlier, const struct profile *profile);
/* Whether nearly all stacks are known to be whole. If not, a function's total weight is only a lower bound. */
bool profile_has_whole_stacks(const struct profile *profile);
/* Whether more than a few stacks have callers that were read later. A function's total weight is then an estimate. */
bool profile_has_late_stacks(const struct profile *profile);
bool profile_lacks_inlined(const struct profile_module *module);
/* The samples that were lost to a full ring, or dropped at pfmtop's own memory limits. */
uint64_t profile_lost(const struct profile *profile);
