/*
 * The figures of the machine as a whole in an interval: its CPUs, forks, load, memory and pressure. A reader belongs to
 * the collector thread.
 */
#pragma once

#include "src/os/machine_files.h"

/* Zeroed means ready. */
struct machine_reader {
	struct machine_files files;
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
