#include "src/os/cgroup_cpu.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/os/cgroup.h"
#include "src/os/procfs.h"

enum {
	NS_PER_US = 1000,
	/* The fields of a line of mountinfo, from 0. */
	FIELD_ROOT = 3,
	FIELD_FOLDER,
};

/* mountinfo writes white space and backslashes as \NNN, in octal. */
static char *copy_unescaped(const char *text)
{
	char *copy = alloc_string(text);

	for (char *at = copy; (at = strchr(at, '\\')) && strspn(at + 1, "01234567") >= 3; at++) {
		*at = (char)strtol((char[]){ at[1], at[2], at[3], '\0' }, NULL, 8);
		memmove(at + 1, at + 4, strlen(at + 4) + 1);
	}
	return copy;
}

void cgroup_cpu_locate(struct cgroup_cpu *cpu, char *mountinfo)
{
	*cpu = (struct cgroup_cpu){ 0 };
	for (char *line; (line = strsep(&mountinfo, "\n"));) {
		const char *fields[FIELD_FOLDER + 1];
		bool is_v1 = strstr(line, " - cgroup ") && cgroup_lists_cpu(strrchr(line, ' ') + 1);

		if (!is_v1 && (cpu->is_v1 || !strstr(line, " - cgroup2 ")))
			continue;
		for (size_t i = 0; i < COUNT_OF(fields); i++)
			fields[i] = strsep(&line, " ");
		/* A controller that is bound to v1 is not in v2. Of two mounts, the one that shows more is better. */
		if (!line || (cpu->folder && is_v1 == cpu->is_v1 && strlen(fields[FIELD_ROOT]) > strlen(cpu->root)))
			continue;
		cgroup_cpu_free(cpu);
		*cpu = (struct cgroup_cpu){ copy_unescaped(fields[FIELD_FOLDER]), copy_unescaped(fields[FIELD_ROOT]),
			                    is_v1 };
	}
}

void cgroup_cpu_free(struct cgroup_cpu *cpu)
{
	free(cpu->folder);
	free(cpu->root);
	*cpu = (struct cgroup_cpu){ 0 };
}

bool cgroup_cpu_has(const struct cgroup_cpu *cpu, const char *path)
{
	/* A cgroup outside our cgroup namespace has a path that begins with /.. */
	return cpu->folder && cgroup_is_within(path, cpu->root) &&
	       !cgroup_is_within(path + (cpu->root[1] ? strlen(cpu->root) : 0), "/..");
}

static bool read_file(const struct cgroup_cpu *cpu, const char *path, const char *file, char *text, size_t size)
{
	char name[PATH_MAX];

	snprintf(name, sizeof name, "%s%s/%s", cpu->folder, path + (cpu->root[1] ? strlen(cpu->root) : 0), file);
	int fd = open(name, O_RDONLY | O_CLOEXEC);
	bool is_read = fd >= 0 && procfs_reread(fd, text, size);

	if (fd >= 0)
		close(fd);
	return is_read;
}

bool cgroup_cpu_read_quota(const struct cgroup_cpu *cpu, const char *path, struct cgroup_quota *quota)
{
	char text[64];
	char *period = text;

	*quota = (struct cgroup_quota){ 0 };
	if (!read_file(cpu, path, cpu->is_v1 ? "cpu.cfs_quota_us" : "cpu.max", text, sizeof text))
		return errno == ENOENT || errno == ENODEV;
	long long quota_us = strtoll(text, &period, 10); /* No limit is "max" in v2, and -1 in v1. */

	if (quota_us <= 0)
		return true;
	if (cpu->is_v1 && !read_file(cpu, path, "cpu.cfs_period_us", period = text, sizeof text))
		return false;
	*quota = (struct cgroup_quota){ (uint64_t)quota_us * NS_PER_US, strtoull(period, NULL, 10) * NS_PER_US };
	return quota->period_ns > 0;
}

bool cgroup_cpu_read_throttling(const struct cgroup_cpu *cpu, const char *path, struct cgroup_throttling *throttling)
{
	const char *time_key = cpu->is_v1 ? "\nthrottled_time " : "\nthrottled_usec ";
	char text[1024];

	if (!read_file(cpu, path, "cpu.stat", text, sizeof text))
		return false;
	const char *periods = strstr(text, "\nnr_throttled ");
	const char *time = strstr(text, time_key);
	const char *all_periods = strstr(text, "nr_periods ");

	if (periods && time && all_periods)
		*throttling = (struct cgroup_throttling){ strtoull(strchr(periods, ' '), NULL, 10),
			                                  strtoull(strchr(time, ' '), NULL, 10) *
			                                          (cpu->is_v1 ? 1 : NS_PER_US),
			                                  strtoull(strchr(all_periods, ' '), NULL, 10) };
	return periods && time && all_periods;
}

double cgroup_cpu_wall_ns(struct cgroup_quota quota, struct cgroup_throttling gain, bool *is_estimate)
{
	/* Whole periods are counted, and the times of neighbouring periods blur into each other. */
	const double most_for_one_cpu = 1.1;
	double periods = gain.periods ? (double)gain.periods : 1;
	/* In such a period, N busy CPUs share the quota and are all throttled for the rest of it. That gives N. */
	double cpus = ((double)gain.ns + periods * (double)quota.quota_ns) / (periods * (double)quota.period_ns);

	*is_estimate = gain.ns > 0 && cpus > most_for_one_cpu;
	return (double)gain.ns / (*is_estimate ? cpus : 1);
}
