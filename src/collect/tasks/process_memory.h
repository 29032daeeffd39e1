/*
 * Keeps the levels of the processes in the table, such as their resident memory, up to date. A process that has run is
 * read in every interval. An idle one's memory can change too, so it is read every five seconds while the kernel
 * reclaims pages, and otherwise every half minute.
 */
#pragma once

#include "src/collect/tasks/process_table.h"
#include "src/os/machine_stat.h"

/* Zeroed at first. Close its `machine` at the end. */
struct process_memory {
	/* Brings the size in an idle process's `stat` up to date; NULL to have it read from /proc. */
	void (*read_idle)(struct engine *engine, struct process *process);
	struct machine_reader machine;
	uint64_t reclaims; /* machine_stat_read_reclaims() at the last reading. */
	uint64_t readings;
	uint64_t reclaims_due_ns, hurry_until_ns;
};

/*
 * Updates the levels in the processes' rows. The `stat` of each process whose row has changed must be fresh. Call
 * before the rows are published, and also when the totals begin and after a switch of events, to take the baselines.
 */
void process_memory_read(struct process_memory *levels, struct process_table *table);
