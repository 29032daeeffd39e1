/* The stack of a thread that was blocked before sampling began, which no sample can show. */
#pragma once

#include "src/perf/perf_record.h"

/* A sample as of `time_ns`; NULL if the thread is running or may not be looked at. It is neither stopped nor woken. */
struct perf_record *blocked_stack_sample(pid_t pid, pid_t tid, uint64_t time_ns);
