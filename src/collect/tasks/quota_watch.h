/*
 * Keeps track of the cgroups of the target's processes, and reads their CPU quotas and their throttling, with those of
 * their ancestors. A file is read at most once an interval, and only now and then while nothing in its cgroup runs.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/model/snapshot.h"
#include "src/os/cgroup_cpu.h"

struct quota_watch {
	struct cgroup_cpu cpu;
	/* The target has every process, so a cgroup whose processes are idle cannot have been throttled. */
	bool sees_all_processes;
	struct vector levels; /* Owned: the cgroups in the CPU controller's hierarchy, each after its parent. */
	struct vector homes; /* Owned: the cgroups as the processes' rows name them. */
	struct key_map homes_by_path;
	uint64_t turn;
};

/* Finds the CPU controller. Zeroing a watch instead gives one that knows of no quotas. */
void quota_watch_open(struct quota_watch *watch, bool sees_all_processes);
/* Before the first interval: takes the first readings for the cgroup of a process, which may be NULL. */
void quota_watch_add(struct quota_watch *watch, const char *cgroup, pid_t pid, uint64_t now_ns);
/* Fills in the limits of a snapshot that has its rows. */
void quota_watch_end_interval(struct quota_watch *watch, struct snapshot *snapshot);
void quota_watch_close(struct quota_watch *watch);
