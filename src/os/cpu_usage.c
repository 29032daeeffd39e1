#include "src/os/cpu_usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"

bool cpu_usage_of_machine(struct cpu_usage *use)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IOWAIT,
		IRQ,
		SOFTIRQ,
		STEAL,
		FIELD_COUNT
	};
	const uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	uint64_t ticks[FIELD_COUNT];
	char text[256];
	char *next = text + strlen("cpu");

	if (!procfs_read(text, sizeof text, "stat"))
		return false;
	for (int field = USER; field < FIELD_COUNT; field++)
		ticks[field] = strtoull(next, &next, 10);
	use->in_tasks_ns = tick_ns * (ticks[USER] + ticks[NICE] + ticks[SYSTEM]);
	/* Only its growth means anything, so it may wrap. */
	use->not_elsewhere_ns = clock_now() * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) -
	                        tick_ns * (ticks[IDLE] + ticks[IOWAIT] + ticks[IRQ] + ticks[SOFTIRQ] + ticks[STEAL]);
	return true;
}

/* The number after `label` at the start of a file. */
static bool read_number(const char *folder, const char *name, const char *label, uint64_t *number)
{
	char *path = alloc_format("%s/%s", folder, name);
	FILE *file = fopen(path, "re");
	char line[64];
	bool was_read = file && fgets(line, sizeof line, file) && strncmp(line, label, strlen(label)) == 0;

	if (was_read)
		*number = strtoull(line + strlen(label), NULL, 10);
	if (file)
		fclose(file);
	free(path);
	return was_read;
}

bool cpu_usage_of_cgroup(const char *folder, struct cpu_usage *use)
{
	uint64_t used = 0;

	if (read_number(folder, "cpu.stat", "usage_usec", &used))
		used *= NS_PER_US;
	else if (!read_number(folder, "cpuacct.usage", "", &used))
		return false;
	*use = (struct cpu_usage){ used, used };
	return true;
}

uint64_t cpu_usage_between(const struct cpu_usage *before, const struct cpu_usage *after)
{
	/* Noise can turn the second backwards a little, and a CPU that comes or goes makes it jump. */
	int64_t not_elsewhere_ns = (int64_t)(after->not_elsewhere_ns - before->not_elsewhere_ns);

	return min_u64(delta_u64(before->in_tasks_ns, after->in_tasks_ns),
	               not_elsewhere_ns > 0 ? (uint64_t)not_elsewhere_ns : 0);
}
