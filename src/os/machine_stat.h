/*
 * Reads the figures of the machine as a whole: its CPUs, forks, load and memory through libproc2, and its pressure from
 * /proc/pressure. A reader belongs to one thread.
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

/* Zeroed means ready. */
struct machine_reader {
	struct stat_info *cpus; /* libproc2's state for each of three files, from the first reading on. */
	struct meminfo_info *memory;
	struct vmstat_info *paging;
	struct machine_reading last;
};

/* The scheduler's ticks on one CPU since it came up. */
struct cpu_ticks {
	uint64_t busy, all;
};

/* Begins an interval. */
void machine_stat_begin(struct machine_reader *reader);
/* Ends an interval and begins the next. The caller frees the result. */
struct machine machine_stat_read(struct machine_reader *reader);
/* The machine's figures that follow from two readings. Pure arithmetic. */
struct machine machine_stat_between(const struct machine_reading *before, const struct machine_reading *after);
/* Fills in `ticks` for the CPUs that are online and have a number below `count`. */
void machine_stat_read_cpus(struct machine_reader *reader, struct cpu_ticks *ticks, size_t count);
/* A number that changes whenever the kernel reclaims or swaps out pages. */
uint64_t machine_stat_read_reclaims(struct machine_reader *reader);
void machine_stat_close(struct machine_reader *reader);
