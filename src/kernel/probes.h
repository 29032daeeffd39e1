/*
 * One thread's probes, in one group with its counters, so that the kernel reads them all at each hit. Nothing is
 * inherited, nothing touches the thread's stack, and all of it ends with our descriptors or, since Linux 5.13, at exec.
 */
#pragma once

#include "src/base/vector.h"
#include "src/kernel/hits.h"
#include "src/kernel/perf.h"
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
	uint64_t hit_limit; /* After this many hits of one breakpoint, the kernel disables it. 0 for no limit. */
};

/* What has happened in a thread since its probes were opened. */
struct probe_usage {
	uint64_t hits, switches;
	uint64_t cpu_ns; /* While the probes worked. */
	uint64_t unprobed_cpu_ns; /* Since a breakpoint reached its limit. */
};

struct probes;

/* An event of a group of probes. With a period, each of its records holds a reading of the whole group. */
struct perf_event_attr probes_attributes(const struct trigger *trigger, struct event_code code, enum event_scope scope,
                                         uint64_t period);
struct event_code probes_breakpoint_at(uint64_t address);
/* A number that changes with each exec that moves any code, and not with a fork. 0 if the thread has gone. */
uint64_t probes_image_of(pid_t tid);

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
/* Changes whenever the thread is given a CPU. Costs no system call. */
uint32_t probes_sequence(const struct probes *probes);
/* Brings `usage` up to date, as far as it can still be read. */
void probes_read_usage(struct probes *probes, struct probe_usage *usage);
/* For probes that were opened with a limit: lets each breakpoint have about `hits` more. A limit never falls. */
void probes_raise_limit(struct probes *probes, uint64_t hits);
/* Whether a breakpoint has reached its limit. No later hit of any site is reported. */
bool probes_have_run_out(const struct probes *probes);
/* For good. A breakpoint then costs nothing, but a uprobe still does. */
void probes_disable_site(struct probes *probes, size_t site);
/* Whether the group has lost its place on the PMU, for good. */
bool probes_are_evicted(const struct probes *probes);
