/*
 * Explains why the kernel refused something that pfmtop tried, by looking at the errno, the sysctls and seccomp. Unless
 * its comment says otherwise, each function sets `why` to the cause and the remedy, and returns false.
 */
#pragma once

#include <sys/types.h>

#include "src/base/error.h"
#include "src/model/event.h"

/* perf_event_open refused even a user-mode clock on pfmtop itself. */
bool diagnosis_no_perf(int error_number, struct error *why);
/* The kernel lets pfmtop count user mode but not kernel mode. */
bool diagnosis_no_kernel_mode(struct error *why);
/* The kernel refused one event, in a mode that pfmtop may count. */
bool diagnosis_no_event(const struct event *event, int error_number, struct error *why);
/* The kernel counts the event, but refused to sample it. ENOMEM stands for a lack of locked memory. */
bool diagnosis_no_samples(const struct event *event, int error_number, struct error *why);
/* The kernel refused a breakpoint or a uprobe, or the counters in its group. */
bool diagnosis_no_probes(bool are_uprobes, int error_number, struct error *why);
/* A counter that any work must move has opened, but stays at 0. */
bool diagnosis_stopped_counter(struct error *why);
bool diagnosis_no_pmu(struct error *why);
/* The kernel refused to count on a whole CPU. */
bool diagnosis_no_cpus(int error_number, struct error *why);
/* The kernel refused counters on another process's thread. */
bool diagnosis_no_session(int error_number, struct error *why);
bool diagnosis_no_locked_memory(struct error *why);
bool diagnosis_hidden_kernel(struct error *why);
bool diagnosis_hidden_tasks(struct error *why);
bool diagnosis_foreign_proc(struct error *why);

/* True unless the kernel is older than pfmtop supports. An older one may still work, since vendors add features. */
bool diagnosis_check_kernel(struct error *why);
/* Whether the kernel has a driver for the CPU's counters. */
bool diagnosis_has_pmu(void);
