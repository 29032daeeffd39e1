/* Reads the CPU controller of cgroups, v1 or v2: a cgroup's own quota, and for how long that has throttled it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Where the hierarchy with the CPU controller is mounted. */
struct cgroup_cpu {
	char *folder; /* Owned; NULL if it is not mounted. */
	char *root; /* Owned: the cgroup at that folder, which in a container need not be "/". */
	bool is_v1;
};

struct cgroup_quota {
	uint64_t quota_ns; /* The CPU time that the cgroup may use in each period; 0 for no limit. */
	uint64_t period_ns;
};

/* How much a cgroup has been throttled since it was created. */
struct cgroup_throttling {
	uint64_t periods; /* The periods in which the quota ran out. */
	uint64_t ns; /* The throttled time, summed over the CPUs. */
	uint64_t all_periods; /* The periods that have ended while the cgroup had work. */
};

/* Finds the controller's mount in `mountinfo`, the text of /proc/self/mountinfo, which this overwrites. */
void cgroup_cpu_locate(struct cgroup_cpu *cpu, char *mountinfo);
void cgroup_cpu_free(struct cgroup_cpu *cpu);

/* Whether the cgroup is the one at the mount, or below it. */
bool cgroup_cpu_has(const struct cgroup_cpu *cpu, const char *path);
/* False if the quota may not be read. A cgroup that lacks the controller, or is gone, has no limit. */
bool cgroup_cpu_read_quota(const struct cgroup_cpu *cpu, const char *path, struct cgroup_quota *quota);
bool cgroup_cpu_read_throttling(const struct cgroup_cpu *cpu, const char *path, struct cgroup_throttling *throttling);

/*
 * The wall time for which a cgroup was throttled, from what the kernel has summed over the CPUs. It is an estimate if
 * several CPUs were throttled at once.
 */
double cgroup_cpu_wall_ns(struct cgroup_quota quota, struct cgroup_throttling gain, bool *is_estimate);
