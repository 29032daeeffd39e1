/*
 * One thread's probes, in one group with its counters, so that the kernel reads them all at each hit. Nothing is
 * inherited, nothing touches the thread's stack, and all of it ends with our descriptors or, since Linux 5.13, at exec.
 */
#pragma once

#include "src/base/vector.h"
#include "src/kernel/hits.h"
#include "src/kernel/ring.h"

/* The start of an instruction. */
struct probe_site {
	uint64_t address; /* In the process, for a breakpoint. */
	uint64_t offset; /* In the file, for a uprobe. */
	int file_fd;
};

struct probes_setup {
	const struct trigger *trigger; /* With a period, its paced event is the only probe. Must outlive them. */
	enum probe_method method;
	const struct probe_site *sites;
	size_t site_count;
	pid_t tid;
	size_t buffer_bytes;
	bool at_exec; /* For slices only. */
};

struct probes;

/* NULL with errno set: ENOSPC for too few breakpoints, and ENOMEM for a lack of locked memory. */
struct probes *probes_open(const struct probes_setup *setup);
/* Closing a uprobe can take tenths of a second, so those descriptors are added to `slow_fds` instead. */
void probes_close(struct probes *probes, struct id_list *slow_fds);
/* Readable when a quarter of the buffer is used; hangs up when the probes end. */
int probes_fd(const struct probes *probes);
size_t probes_locked_bytes(const struct probes *probes);

/* How many bytes of records wait. */
size_t probes_backlog(const struct probes *probes);
/* The next hit among `*left` bytes of those. `missed` gets, for each site, the hits before it that have no record. */
bool probes_next(struct probes *probes, struct ring_spare *spare, size_t *left, struct hit *hit,
                 uint64_t missed[PROBE_LIMIT]);
/* No hit is recorded after this. */
void probes_stop(struct probes *probes);
/* Once stopped and drained: the hits that came after the last record. */
void probes_read_missed(struct probes *probes, uint64_t missed[PROBE_LIMIT]);
/*
 * Whether they must be placed anew: they have outlived an exec, or the thread has mapped other code in a breakpoint's
 * place. No hit of such code is reported.
 */
bool probes_are_outdated(const struct probes *probes);
/* Whether hits may be finding no room. */
bool probes_are_full(const struct probes *probes);
/* The thread's CPU time since the opening, or 0 if that cannot be read. */
uint64_t probes_read_cpu_ns(const struct probes *probes);
/* Whether the group has lost its place on the PMU, for good. */
bool probes_are_evicted(const struct probes *probes);
