/* The target is what the user wants measured: processes, threads, a user, a cgroup, a command, CPUs or everything. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "src/base/vector.h"

enum target_kind {
	TARGET_ALL,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_USER,
	TARGET_CGROUP,
	TARGET_COMMAND,
	TARGET_CPUS,
};

/* How threads are counted. */
enum engine_kind {
	ENGINE_AUTO,
	ENGINE_SESSIONS,
	ENGINE_BPF,
};

struct target {
	enum target_kind kind;
	struct id_list ids; /* Of processes or of threads. */
	struct id_list cpus; /* Empty for all. */
	struct vector names; /* Of processes; owned strings. */
	uid_t uid;
	const char *user;
	const char *cgroup;
	char **command;
	bool follow_exact; /* --follow exact: ptrace holds each new task of the command until it has counters. */
	enum engine_kind engine;
	bool has_budget; /* The user has given `budget`, in place of the default ones. */
	double budget; /* The most by which pfmtop may slow the target, as a share of its CPU time; 0 for no limit. */
};

/* Whether a process of this name is among those that the target names. */
bool target_has_name(const struct target *target, const char *name);
/* The kernel keeps only the start of a long name, and none of a program's folder. */
bool target_name_fits(const char *name, const char *wanted);

/* Whether the user has named the tasks themselves, and not a user, a cgroup or the whole machine. */
static inline bool target_is_named(const struct target *target)
{
	return target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS || target->kind == TARGET_COMMAND;
}

/* Whether the children that its processes have during the run belong to it too. */
static inline bool target_includes_descendants(const struct target *target)
{
	return target->kind == TARGET_PROCESSES || target->kind == TARGET_COMMAND;
}

/* Whether it has all the threads of its processes, and not only some that the user has named. */
static inline bool target_has_whole_processes(const struct target *target)
{
	return target->kind != TARGET_THREADS;
}

/* Whether no budget applies, not even to the default events. */
static inline bool target_counts_all_in_full(const struct target *target)
{
	return target->has_budget ? target->budget == 0 : target->follow_exact;
}
