/* bare_probes breakpoint|uprobe PID OFFSET...: the kernel's probes alone, recording a time that nobody reads. */
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/os/procfs.h"
#include "src/os/sysfs.h"
#include "src/perf/perf.h"
#include "src/perf/registers.h"

int main(int argc, char **argv)
{
	pid_t pid = argc > 3 ? (pid_t)strtol(argv[2], NULL, 10) : 0;
	char maps[256];
	char type[32];
	char path[64];

	if (!procfs_read(maps, sizeof maps, "%d/maps", pid) ||
	    !sysfs_read_pmu_file(type, sizeof type, "uprobe", "type"))
		return 2;
	snprintf(path, sizeof path, "/proc/%d/exe", pid);
	for (int i = 3; i < argc; i++) {
		uint64_t offset = strtoull(argv[i], NULL, 16);
		struct event_code breakpoint = { PERF_TYPE_BREAKPOINT, HW_BREAKPOINT_X,
			                         .config1 = strtoull(maps, NULL, 16) + offset,
			                         .config2 = BREAKPOINT_BYTES };
		struct event_code uprobe = { (uint32_t)strtoul(type, NULL, 10), .config1 = (uintptr_t)path,
			                     .config2 = offset };
		struct perf_event_attr attributes =
			perf_attributes(strcmp(argv[1], "uprobe") == 0 ? uprobe : breakpoint, SCOPE_USER);

		attributes.disabled = 0;
		attributes.sample_period = 1;
		attributes.sample_type = PERF_SAMPLE_TIME;
		/* A ring that is mapped read-only is written over and over. */
		if (mmap(NULL, 257 * (size_t)getpagesize(), PROT_READ, MAP_SHARED,
		         perf_open(&attributes, perf_on_thread(pid), -1), 0) == MAP_FAILED)
			return 1;
	}
	return pause();
}
