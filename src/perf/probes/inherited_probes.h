/*
 * Breakpoints that a thread passes on to the threads and processes that it creates, so that those have them from their
 * first instruction. They end at exec. They cannot be taken from a single thread, and the kernel cannot limit their
 * hits. Uprobes cannot be inherited: they would make the target's fork() fail.
 */
#pragma once

#include "src/perf/probes/inherited_records.h"

struct inherited_probes;

/*
 * The setup's two sizes of buffer are each for the rings of all CPUs together. Returns NULL if the kernel cannot
 * inherit the probes: that needs Linux 5.13 and, for hardware events and tracepoints, Linux 6.12 and the right to
 * sample the kernel.
 */
struct inherited_probes *inherited_probes_open(const struct probe_group_setup *setup);
void inherited_probes_close(struct inherited_probes *inherited);
/* The descriptor of a CPU's ring, or -1 beyond the last CPU. Readable when a quarter of the ring is used. */
int inherited_probes_fd(const struct inherited_probes *inherited, size_t cpu);
size_t inherited_probes_locked_bytes(const struct inherited_probes *inherited);
/* These do for all CPUs what their namesakes in stack_events.h do. */
void inherited_probes_set_sampling(struct inherited_probes *inherited, bool is_on);
bool inherited_probes_are_sampling(const struct inherited_probes *inherited);
unsigned inherited_probes_lacks(const struct inherited_probes *inherited, size_t site);
void inherited_probes_drain_stacks(struct inherited_probes *inherited, struct vector *records);
/* How many perf events the kernel makes for each new thread. */
size_t inherited_probes_event_count(const struct inherited_probes *inherited);

/*
 * Notes which records are in the rings now. inherited_probes_next_event() then gives those in time order, and returns
 * false after the last. The wall time of any event's `hit` is that of its record.
 */
void inherited_probes_begin_reading(struct inherited_probes *inherited);
bool inherited_probes_next_event(struct inherited_probes *inherited, struct inherited_event *event);
/* Disables the probes, so that no more hits are recorded. */
void inherited_probes_stop(struct inherited_probes *inherited);
/* Gives, for each site, the hits that have no record and were not yet reported as missed. Stop and drain first. */
void inherited_probes_read_missed(const struct inherited_probes *inherited, uint64_t missed[SITE_LIMIT]);
