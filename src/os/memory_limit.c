#include "src/os/memory_limit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/u64.h"
#include "src/os/cgroup.h"

/* UINT64_MAX if the file is missing, or says "max". */
static uint64_t read_limit(const char *hierarchy, const char *cgroup, const char *name)
{
	char path[PATH_MAX];
	char text[32] = "";

	snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/%s", hierarchy, cgroup, name);
	FILE *file = fopen(path, "re");
	uint64_t limit = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;

	if (file)
		fclose(file);
	return limit ? limit : UINT64_MAX;
}

uint64_t memory_limit_bytes(void)
{
	uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
	char *cgroup = cgroup_of(getpid());

	for (char *end = cgroup ? cgroup + strlen(cgroup) : NULL; end; end = strrchr(cgroup, '/')) {
		*end = '\0';
		limit = min_u64(limit, min_u64(read_limit("", cgroup, "memory.max"),
		                               read_limit("/memory", cgroup, "memory.limit_in_bytes")));
	}
	free(cgroup);
	return limit;
}
