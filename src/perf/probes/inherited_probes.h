/*
 * Breakpoints that a thread passes on to the threads and processes that it creates, so that those have them from their
 * first instruction. They end at exec. They cannot be taken from a single thread, and the kernel cannot limit their
 * hits. Uprobes cannot be inherited: they would make the target's fork() fail.
 */
#pragma once

#include "src/perf/probes/inherited_records.h"

struct inherited_probes;

/*
 * `buffer_bytes` is for all CPUs together. NULL if it cannot be done: that takes Linux 5.13 and, for hardware events
 * and tracepoints, Linux 6.12 and the right to sample the kernel.
 */
struct inherited_probes *inherited_probes_open(const struct probe_group_setup *setup);
void inherited_probes_close(struct inherited_probes *inherited);
/* The descriptor of each CPU's ring, and -1 beyond the last. Readable when a quarter of that is used. */
int inherited_probes_fd(const struct inherited_probes *inherited, size_t cpu);
size_t inherited_probes_locked_bytes(const struct inherited_probes *inherited);
/* How many events the kernel makes for each new thread. */
size_t inherited_probes_event_count(const struct inherited_probes *inherited);

/* Takes note of the records that wait now. inherited_probes_next_event() then gives their news in order, and false at
 * the end. */
void inherited_probes_begin_reading(struct inherited_probes *inherited);
bool inherited_probes_next_event(struct inherited_probes *inherited, struct ring_scratch *scratch,
                                 struct inherited_event *event);
/* No hit is recorded after this. */
void inherited_probes_stop(struct inherited_probes *inherited);
/* Once stopped and drained: for each site, the hits that have no record and that no thread's news has told of. */
void inherited_probes_read_missed(const struct inherited_probes *inherited, uint64_t missed[SITE_LIMIT]);
