/* The locked memory that rings may take, in bytes. The kernel has the last word: the user's other programs share it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct locked_memory {
	bool is_limited; /* By the kernel. Otherwise the limit is our own, and applies to sample buffers alone. */
	size_t limit;
	size_t for_sessions, for_samples; /* In use. */
};

/* Raises our soft limit to the hard one. A started command must be forked before this. */
struct locked_memory locked_memory_init(void);
size_t locked_memory_left(const struct locked_memory *memory);
/* Sessions can do without a ring, so they leave a part of the memory to the sample buffers. */
bool locked_memory_allows_session(const struct locked_memory *memory);
