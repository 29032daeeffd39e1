/*
 * Breakpoints that a thread passes on to the threads and processes that it creates, so that those have them from their
 * first instruction. They end at exec. They cannot be taken from a single thread, and the kernel cannot limit their
 * hits. Uprobes cannot be inherited: they would make the target's fork() fail.
 */
#pragma once

#include "src/kernel/inherited_hits.h"

struct inherited;

/*
 * `buffer_bytes` is for all CPUs together. NULL if it cannot be done: that takes Linux 5.13 and, for hardware events
 * and tracepoints, Linux 6.12 and the right to sample the kernel.
 */
struct inherited *inherited_open(const struct probes_setup *setup);
void inherited_close(struct inherited *inherited);
/* The descriptor of each CPU's ring, and -1 beyond the last. Readable when a quarter of that is used. */
int inherited_fd(const struct inherited *inherited, size_t cpu);
size_t inherited_locked_bytes(const struct inherited *inherited);
/* How many events the kernel makes for each new thread. */
size_t inherited_event_count(const struct inherited *inherited);

/* Takes note of the records that wait now. inherited_next() then gives their news in order, and false at the end. */
void inherited_begin_reading(struct inherited *inherited);
bool inherited_next(struct inherited *inherited, struct ring_spare *spare, struct inherited_news *news);
/* No hit is recorded after this. */
void inherited_stop(struct inherited *inherited);
/* Once stopped and drained: for each site, the hits that have no record and that no thread's news has told of. */
void inherited_read_missed(const struct inherited *inherited, uint64_t missed[PROBE_LIMIT]);
