/*
 * A source of the scheduler's events for chosen threads. The collector supplies it, as only that may use BPF. No call
 * waits for a target. All belong to the thread that reads waits, except as noted.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "src/base/error.h"
#include "src/waits/timing/sched_records.h"

struct sched_source;

struct sched_policy {
	double budget; /* The share of a thread's CPU time that timing it may take; 0 for no limit. */
	bool follows_threads, follows_processes; /* Whether those that a timed thread starts are timed too. */
};

struct sched_source_ops {
	/* `extras` has an `enum sched_extra` for each system call. Attaches the hooks too. NULL on failure. */
	struct sched_source *(*open)(const uint8_t extras[SCHED_CALL_LIMIT], struct error *err);
	void (*close)(struct sched_source *source);
	/* Any thread may call these two, but only one at a time. */
	bool (*attach)(struct sched_source *source);
	void (*detach)(struct sched_source *source);

	void (*set_policy)(struct sched_source *source, const struct sched_policy *policy);
	/* Begins to time a thread, or begins anew. False if there is no room. */
	bool (*watch)(struct sched_source *source, pid_t pid, pid_t tid);
	void (*unwatch)(struct sched_source *source, pid_t tid);
	/* Has the records of a process's threads carry the frames of its interpreter. */
	void (*copy_frames)(struct sched_source *source, pid_t pid, const struct sched_frame_list *list);
	/* Has a record sent for each timed thread that is awake or spared. False if some did not fit. */
	bool (*request_reports)(struct sched_source *source);
	/* Passes on the records that have been sent so far. */
	void (*drain)(struct sched_source *source, void (*take)(void *context, const struct sched_record *record),
	              void *context);

	/* The most context switches that the hooks have seen on one CPU since the last call. */
	uint64_t (*take_most_switches)(struct sched_source *source);
	/* False if the address is in no function of the kernel. */
	bool (*name_kernel_function)(struct sched_source *source, uint64_t address, char *name, size_t size);
};
