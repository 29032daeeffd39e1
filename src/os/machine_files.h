/*
 * Reads the kernel's totals for the whole machine. This is the one module that knows procps-ng's library, which is
 * libproc2 from version 4 on and libprocps in version 3.3. Collector thread only: libprocps keeps its results in
 * globals.
 */
#pragma once

#include "src/model/machine.h"

/* The scheduler's ticks on one CPU, or on all, since the machine started. */
struct tick_reading {
	bool is_online;
	uint64_t ticks[CPU_PART_COUNT];
};

/* The kernel's running totals at one moment. A total that could not be read is NAN. */
struct machine_reading {
	uint64_t time_ns;
	struct tick_reading all_cpus;
	ARRAY(struct tick_reading) cpus; /* By the CPU's number. */
	double forks;
	double stalled_ns[PRESSURE_COUNT];
};

/* libproc2's state for each of three files, from the first reading on. Zeroed means ready. */
struct machine_files {
	struct stat_info *cpus;
	struct meminfo_info *memory;
	struct vmstat_info *paging;
};

/* These two fill in what /proc/stat and /proc/meminfo tell, and leave the rest as it is. */
void machine_files_read_ticks(struct machine_files *files, struct machine_reading *reading);
void machine_files_read_memory(struct machine_files *files, struct machine *machine);
/*
 * The sum of the pages that were stolen, deactivated and swapped out. Reclaim within a cgroup does not count among the
 * stolen pages, but among the others.
 */
uint64_t machine_files_read_reclaims(struct machine_files *files);
void machine_files_close(struct machine_files *files);
