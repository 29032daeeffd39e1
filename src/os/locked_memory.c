#include "src/os/locked_memory.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "src/base/u64.h"
#include "src/os/procfs.h"

/* Each CPU may need a sideband, and a ring with room for copies of the user stack. */
size_t locked_memory_own_limit(size_t cpus)
{
	size_t for_a_cpu = max_u64(1 << 20, 16 * (size_t)getpagesize());

	return max_u64(64 << 20, for_a_cpu * cpus);
}

/* Whether the kernel lets this process map perf rings of any size. */
static bool is_exempt(void)
{
	char status[4096];
	const char *capabilities =
		procfs_read(status, sizeof status, "self/status") ? procfs_field(status, "CapEff") : NULL;

	return procfs_setting("perf_event_paranoid", 2) < 0 ||
	       (capabilities && strtoull(capabilities, NULL, 16) >> CAP_IPC_LOCK & 1);
}

struct locked_memory locked_memory_init(void)
{
	size_t own_limit = locked_memory_own_limit((size_t)sysconf(_SC_NPROCESSORS_ONLN));
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_MEMLOCK, &limit);
	if (is_exempt() || limit.rlim_cur >= own_limit)
		return (struct locked_memory){ .limit = own_limit };
	long budget = 1024L * procfs_setting("perf_event_mlock_kb", 0) * sysconf(_SC_NPROCESSORS_ONLN);

	return (struct locked_memory){ true, .limit = min_u64(limit.rlim_cur + (size_t)budget, own_limit) };
}

size_t locked_memory_left(const struct locked_memory *memory)
{
	return delta_u64(memory->for_samples + (memory->is_limited ? memory->for_sessions : 0), memory->limit);
}

bool locked_memory_allows_session(const struct locked_memory *memory)
{
	return !memory->is_limited || memory->for_sessions < memory->limit / 4 * 3;
}
