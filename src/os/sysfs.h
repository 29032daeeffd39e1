/* What /sys says of the CPUs and of the kernel's PMUs. */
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

/* Adds owned `struct pmu`s, by name. */
void sysfs_list_pmus(struct vector *pmus);
/* Adds the names in a PMU's folder "events" or "format", as owned strings in order. */
void sysfs_list_pmu_files(const char *pmu, const char *folder, struct vector *names);
/* The first line of a file in a PMU's folder. */
bool sysfs_read_pmu_file(char *text, size_t size, const char *pmu, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
/* The CPUs on which to open a PMU's events now; they change as CPUs come and go. False if it names none. */
bool sysfs_list_pmu_cpus(const char *pmu, struct id_list *cpus);
/* Whether this CPU is among those. An empty name serves all. */
bool sysfs_pmu_serves(const char *pmu, int cpu);

/* `state` is "present" or "online". */
bool sysfs_list_cpus(const char *state, struct id_list *cpus);
