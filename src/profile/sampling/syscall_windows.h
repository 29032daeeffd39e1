/*
 * What the budget does differently when system calls are sampled. Normally each call is a sample, so the counts are
 * exact. A process is called hot if it makes calls so fast that the tracepoint alone would take it over the budget. It
 * pays a part of that while the tracepoint is on for any task at all, so every process pauses when a hot one does.
 * Pure arithmetic.
 */
#pragma once

#include "src/perf/sample_overhead.h"
#include "src/profile/sampling/sampled_process.h"

/* Judges from the usage since the last review, with sampling on, whether the process is hot. */
void syscall_windows_note_usage(struct sampled_process *process, const struct sample_overhead *cost,
                                struct sampling_usage usage, double limit);
/* Whether a hot process that still runs is due to pause, or to stay paused. */
bool syscall_windows_must_all_pause(const struct sampled_processes *processes);
/* How many calls each sample of the process's next window is to stand for. `chance` is any random number. */
uint64_t syscall_windows_period(const struct sampled_process *process, unsigned long chance);
/* A window's usage without the overhead, which made the process's calls slower than they are unobserved. */
struct sampling_usage syscall_windows_without_cost(struct sampling_usage seen, const struct sample_overhead *cost,
                                                   uint64_t period);
