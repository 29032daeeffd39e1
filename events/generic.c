#include "events/generic.h"

#include <linux/perf_event.h>

const struct generic_event generic_events[] = {
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "CPU", "time on a CPU", .usage = USAGE_CPU_NS,
	  .is_clock = true },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "CYCLES", "CPU cycles", .is_half_of_ipc = true },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "INSTR", "instructions retired",
	  .is_half_of_ipc = true },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "CMISS",
	  .description = "cache misses, on most CPUs of the last level" },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, "BMISS",
	  .description = "mispredicted branches" },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "FAULTS", "page faults, minor and major",
	  .usage = USAGE_FAULTS },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, "CSW",
	  "context switches, voluntary or forced", .usage = USAGE_SWITCHES, .kernel_only = true },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, NULL, "moves to another CPU",
	  .usage = USAGE_MIGRATIONS, .kernel_only = true },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, NULL, "page faults served from memory",
	  .usage = USAGE_MINOR_FAULTS },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, NULL, "page faults that waited for a disk",
	  .usage = USAGE_MAJOR_FAULTS },
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, NULL, "time on a CPU, by perf's own clock",
	  .is_clock = true },
	{ "cgroup-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES, NULL,
	  "switches to a task of another cgroup", .kernel_only = true },
	{ 0 },
};

const struct generic_event *generic_find(struct event_code code)
{
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == code.type && event->config == code.config)
			return event;
	return NULL;
}
