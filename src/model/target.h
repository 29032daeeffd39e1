/* Which tasks or CPUs to watch, as the user put it. */
#pragma once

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

struct target {
	enum target_kind kind;
	struct id_list ids; /* Of processes or of threads. */
	struct id_list cpus; /* Empty for all. */
	struct vector names; /* Of processes; owned strings. */
	uid_t uid;
	const char *user;
	const char *cgroup;
	char **command;
	bool follow_exact;
	bool names_budget; /* The user has given `budget`, in place of the default ones. */
	double budget; /* The most by which pfmtop may slow the target, as a share of its CPU time; 0 for no limit. */
};
