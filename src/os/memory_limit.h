/* How much memory pfmtop may hope for. A target in the same cgroup would suffer too if it took more. */
#pragma once

#include <stdint.h>

/* The machine's memory, or the lowest limit on pfmtop's cgroup and on those above it if that is less. */
uint64_t memory_limit_bytes(void);
