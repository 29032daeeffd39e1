/*
 * Accounts for the locked memory that perf rings take, in bytes. The limit is RLIMIT_MEMLOCK plus
 * kernel.perf_event_mlock_kb for each CPU. The user's other programs share that, so mapping a ring can fail although
 * memory seems to be left. The account belongs to the collector thread.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct locked_memory {
	bool is_limited; /* The kernel enforces `limit`. Otherwise pfmtop chose it, and applies it only to sampling. */
	size_t limit;
	size_t for_sessions, for_samples; /* What the rings of counting and of sampling have in use. */
};

/* Works out the limit, after raising the soft RLIMIT_MEMLOCK to the hard one. Fork a started command before this. */
struct locked_memory locked_memory_init(void);
/* The most that pfmtop takes for samples on a machine with so many CPUs, even if the kernel allows more. */
size_t locked_memory_own_limit(size_t cpus);
size_t locked_memory_left(const struct locked_memory *memory);
/*
 * Whether another counting session may map a ring. Sessions also work without one, so some memory is held back for
 * sampling.
 */
bool locked_memory_allows_session(const struct locked_memory *memory);
