#include "src/base/clock.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Of CLOCK_MONOTONIC and CLOCK_BOOTTIME. Set once: a process with threads cannot change its time namespace. */
static int64_t namespace_offsets_ns[2];

uint64_t clock_from_timespec(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

struct timespec clock_to_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_SECOND), .tv_nsec = (long)(ns % NS_PER_SECOND) };
}

uint64_t clock_read(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return clock_from_timespec(time);
}

uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

double clock_unix_seconds(void)
{
	return (double)clock_read(CLOCK_REALTIME) / NS_PER_SECOND;
}

/* After `unshare --time` without a fork, an older kernel gives the new namespace only to children. */
static bool children_share_time_namespace(void)
{
	struct stat own, children;

	return stat("/proc/self/ns/time", &own) == 0 && stat("/proc/self/ns/time_for_children", &children) == 0 &&
	       own.st_ino == children.st_ino;
}

/* timens_offsets describes the children's namespace. Its lines are "monotonic SECONDS NANOSECONDS" and "boottime ...".
 */
static void read_namespace_offsets(void)
{
	FILE *file = children_share_time_namespace() ? fopen("/proc/self/timens_offsets", "re") : NULL;
	char line[128];
	char *numbers = NULL;

	if (!file)
		return;
	for (int i = 0; i < 2 && fgets(line, sizeof line, file) && (numbers = strchr(line, ' ')); i++) {
		int64_t seconds = strtoll(numbers, &numbers, 10);

		namespace_offsets_ns[i] = seconds * (int64_t)NS_PER_SECOND + strtoll(numbers, NULL, 10);
	}
	fclose(file);
}

static uint64_t namespace_offset_ns(clockid_t clock)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_namespace_offsets);
	return (uint64_t)namespace_offsets_ns[clock == CLOCK_BOOTTIME];
}

uint64_t clock_from_perf(uint64_t timestamp_ns)
{
	return timestamp_ns + namespace_offset_ns(CLOCK_MONOTONIC);
}

uint64_t clock_from_kernel_boot(uint64_t timestamp_ns)
{
	return timestamp_ns + namespace_offset_ns(CLOCK_BOOTTIME);
}
