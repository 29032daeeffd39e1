/* Why the kernel refused something that we tried. Each fills `why` with the cause and the remedy, and returns false. */
#pragma once

#include <sys/types.h>

#include "src/base/error.h"
#include "src/model/event.h"

/* perf_event_open refused even a user-mode clock on ourselves. */
bool diagnosis_no_perf(int error_number, struct error *why);
/* It counts our user mode but not our kernel mode. */
bool diagnosis_no_kernel_mode(struct error *why);
/* It refused one event in a scope that we may count. */
bool diagnosis_no_event(const struct event *event, int error_number, struct error *why);
/* It counts the event, but refused a buffer of samples of it. ENOMEM stands for a lack of locked memory. */
bool diagnosis_no_samples(const struct event *event, int error_number, struct error *why);
/* It refused a breakpoint or a uprobe, or the counters that go with them. */
bool diagnosis_no_probes(bool are_uprobes, int error_number, struct error *why);
/* It opens a counter that any work must move, but the counter stays at 0. */
bool diagnosis_stopped_counter(struct error *why);
bool diagnosis_no_pmu(struct error *why);
/* It refused to count on a whole CPU. */
bool diagnosis_no_cpus(int error_number, struct error *why);
/* It refused a session on another thread. */
bool diagnosis_no_session(int error_number, struct error *why);
bool diagnosis_no_locked_memory(struct error *why);
bool diagnosis_hidden_kernel(struct error *why);
bool diagnosis_hidden_tasks(struct error *why);
bool diagnosis_foreign_proc(struct error *why);

/* False, with `why`, if the kernel is older than we support. It may still do, since vendors add newer features. */
bool diagnosis_check_kernel(struct error *why);
/* Whether the kernel has a driver for the CPU's counters. */
bool diagnosis_has_pmu(void);
