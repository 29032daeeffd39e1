/* Clocks, in nanoseconds. A point in time is on CLOCK_MONOTONIC unless its name says otherwise. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

uint64_t clock_from_timespec(struct timespec time);
struct timespec clock_to_timespec(uint64_t ns);

/* The time on `clock`, which must be one that always exists: a failure gives 0. */
uint64_t clock_read(clockid_t clock);
uint64_t clock_now(void);
double clock_unix_seconds(void);

/*
 * Converts a perf record's CLOCK_MONOTONIC timestamp to the clock of clock_now(). The two differ in a time namespace,
 * whose offset the kernel does not apply to records.
 */
uint64_t clock_from_perf(uint64_t timestamp_ns);
/* Like clock_from_perf(), for a time that the kernel keeps on CLOCK_BOOTTIME. */
uint64_t clock_from_kernel_boot(uint64_t timestamp_ns);
