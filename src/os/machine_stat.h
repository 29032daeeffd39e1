/* The load, memory and CPU use of the machine as a whole, from libproc2. A reader belongs to one thread. */
#pragma once

#include "src/model/snapshot.h"

/* Zeroed means ready. Each member is libproc2's state for one file, from the first reading on. */
struct machine_reader {
	struct stat_info *cpus;
	struct meminfo_info *memory;
	struct vmstat_info *paging;
};

/* The scheduler's ticks on one CPU since it came up. */
struct cpu_ticks {
	uint64_t busy, all;
};

/* The busy share is that since the previous call. */
struct machine machine_stat_read(struct machine_reader *reader);
/* Fills in `ticks` for the CPUs that are online and have a number below `count`. Needs a reader of its own. */
void machine_stat_read_cpus(struct machine_reader *reader, struct cpu_ticks *ticks, size_t count);
/* A number that changes whenever the kernel reclaims or swaps out pages. */
uint64_t machine_stat_read_reclaims(struct machine_reader *reader);
void machine_stat_close(struct machine_reader *reader);
