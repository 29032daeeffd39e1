#include "src/base/clock.h"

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

uint64_t clock_span(uint64_t earlier, uint64_t later)
{
	return later > earlier ? later - earlier : 0;
}

uint64_t clock_min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

uint64_t clock_max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}
