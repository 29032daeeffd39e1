/* Reads what sysfs says of the CPUs and of the kernel's PMUs, which are in /sys/bus/event_source/devices. */
#pragma once

#include <stdint.h>

#include "src/base/vector.h"
#include "src/model/event.h"

enum pmu_kind {
	PMU_OTHER, /* Counts for threads and for CPUs, like msr. */
	PMU_CORE,
	PMU_CPUS_ONLY, /* Counts for a socket or a device, which it opens through one CPU. */
};

struct pmu {
	char name[PMU_NAME_SIZE];
	uint32_t type;
	enum pmu_kind kind;
};

/* Adds a `struct pmu` for each PMU, in the order of their names. The caller frees them. */
void sysfs_list_pmus(struct vector *pmus);
/* Adds the names of the files in a PMU's folder "events" or "format", in order. The caller frees them. */
void sysfs_list_pmu_files(const char *pmu, const char *folder, struct vector *names);
/* The first line of a file in a PMU's folder. */
bool sysfs_read_pmu_file(char *text, size_t size, const char *pmu, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
/* The CPUs on which to open a PMU's events now; they change with hotplug. False if the PMU names none. */
bool sysfs_list_pmu_cpus(const char *pmu, struct id_list *cpus);
/* Whether a CPU is among those of a PMU. An empty name stands for a PMU that serves all. */
bool sysfs_pmu_serves(const char *pmu, int cpu);

/* Lists the CPUs that are in a state: "present" or "online". */
bool sysfs_list_cpus(const char *state, struct id_list *cpus);
