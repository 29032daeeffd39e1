/* The machine as a whole during one interval, whatever the target is. A figure that could not be read is NAN. */
#pragma once

#include <stdbool.h>

#include "src/base/array.h"

/* What a CPU can spend its time on. User time includes niced tasks and guests, and CPU_IRQ soft interrupts. */
enum cpu_part {
	CPU_USER,
	CPU_SYSTEM,
	CPU_IRQ,
	CPU_IOWAIT,
	CPU_STEAL,
	CPU_IDLE,
	CPU_PART_COUNT,
};

/* The kernel's pressure stall information: some task was waiting for a resource, or ("full") all non-idle ones were. */
enum pressure {
	PRESSURE_CPU,
	PRESSURE_IO,
	PRESSURE_MEMORY,
	PRESSURE_IO_FULL,
	PRESSURE_MEMORY_FULL,
	PRESSURE_COUNT,
};

/* Special values in `cpu_busy`, in place of a percentage. */
enum {
	CPU_BUSY_OFFLINE = -1, /* Also for a number that no CPU has. */
	CPU_BUSY_UNKNOWN = -2,
};

struct machine {
	double load;
	int cpus; /* Those that are online. */
	double busy_share; /* User, system and interrupt time, as a share of the time of all CPUs. */
	double cpu_shares[CPU_PART_COUNT]; /* They add up to 1. */
	ARRAY(int8_t) cpu_busy; /* Owned. Percentages by the CPU's number; empty if they were not read. */
	double forks; /* The processes and threads that were created. */
	double memory_used_bytes, memory_bytes, swap_used_bytes, swap_bytes; /* At the interval's end. */
	double pressure[PRESSURE_COUNT]; /* Shares of the interval. */
};

struct machine machine_unknown(void);
/* Frees what `to` held before. */
void machine_copy(struct machine *to, const struct machine *from);
void machine_free(struct machine *machine);

/* Makes `later` cover the interval before it too. `earlier_share` is that interval's part of the time of both. */
void machine_join(struct machine *later, const struct machine *earlier, double earlier_share);
bool machine_has_pressure(const struct machine *machine);
