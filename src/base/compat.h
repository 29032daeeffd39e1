/*
 * What older C libraries and kernel headers lack. The build puts this before every source file if configure has found
 * something missing, so no file includes it, and all code is written for the newer interfaces.
 */
#pragma once

#ifdef LACKS_CLOSEFROM /* Before glibc 2.34. */
#include <unistd.h>

static inline void closefrom(int first)
{
	const long close_range_call = 436; /* From Linux 5.9 on. */

	if (syscall(close_range_call, first, ~0U, 0) < 0)
		for (int fd = first, end = getdtablesize(); fd < end; fd++)
			close(fd);
}
#endif

#ifdef LACKS_MALLINFO2 /* Before glibc 2.33. */
#define mallinfo2 mallinfo
#endif

#ifdef LACKS_SIGABBREV_NP /* Before glibc 2.32, which also brought the other two. */
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/syscall.h>

#ifndef SYS_openat2
#define SYS_openat2 __NR_openat2
#endif

extern const char *const sys_sigabbrev[];

static inline const char *sigabbrev_np(int number)
{
	return number > 0 && number < NSIG ? sys_sigabbrev[number] : NULL;
}

static inline const char *strerrorname_np(int number)
{
	static const char *const names[] = {
#include "error_names.inc"
	};

	return number > 0 && (size_t)number < sizeof names / sizeof *names ? names[number] : NULL;
}
#endif

#ifdef LACKS_INHERIT_THREAD /* Before Linux 5.13. Makefile.in adds the newer flags of perf_event_attr. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff
#endif
