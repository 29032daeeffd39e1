/*
 * One thread's probes, in one group with its counters, so that the kernel reads them all at each hit. Nothing is
 * inherited, nothing touches the thread's stack, and all of it ends with our descriptors or, since Linux 5.13, at exec.
 */
#pragma once

#include "src/base/vector.h"
#include "src/perf/perf.h"
#include "src/perf/probes/probe_records.h"
#include "src/perf/ring.h"

/* The start of an instruction. */
struct probe_site {
	uint64_t address; /* In the process, for a breakpoint. */
	uint64_t offset; /* In the file, for a uprobe. */
	int file_fd;
};

struct probe_group_setup {
	const struct call_request *request; /* With a period, its paced event is the only probe. Must outlive them. */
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

struct probe_group;

/* An event of a group of probes. With a period, each of its records holds a reading of the whole group. */
struct perf_event_attr probe_group_attributes(const struct call_request *request, struct event_code code,
                                              enum event_scope scope, uint64_t period);
struct event_code probe_group_breakpoint_code(uint64_t address);
/* A number that changes with each exec that moves any code, and not with a fork. 0 if the thread has gone. */
uint64_t probe_group_exec_id(pid_t tid);

/* NULL with errno set: ENOSPC for too few breakpoints, and ENOMEM for a lack of locked memory. */
struct probe_group *probe_group_open(const struct probe_group_setup *setup);
/* Closing a uprobe can take tenths of a second, so those descriptors are added to `slow_fds` instead. */
void probe_group_close(struct probe_group *group, struct id_list *slow_fds);
/* Readable when a quarter of the buffer is used; hangs up when the probes end. */
int probe_group_fd(const struct probe_group *group);
size_t probe_group_locked_bytes(const struct probe_group *group);

/* How many bytes of records wait. */
size_t probe_group_backlog(const struct probe_group *group);
/* The next hit among `*left` bytes of those. `missed` gets, for each site, the hits before it that have no record. */
bool probe_group_next_hit(struct probe_group *group, struct ring_scratch *scratch, size_t *left, struct probe_hit *hit,
                          uint64_t missed[SITE_LIMIT]);
/* No hit is recorded after this. */
void probe_group_stop(struct probe_group *group);
/* Once stopped and drained: the hits that came after the last record. */
void probe_group_read_missed(struct probe_group *group, uint64_t missed[SITE_LIMIT]);
/*
 * Whether they must be placed anew: they have outlived an exec, or the thread has mapped other code in a breakpoint's
 * place. No hit of such code is reported.
 */
bool probe_group_is_outdated(const struct probe_group *group);
/* Whether hits may be finding no room. */
bool probe_group_is_full(const struct probe_group *group);
/* Changes whenever the thread is given a CPU. Costs no system call. */
uint32_t probe_group_sequence(const struct probe_group *group);
/* Brings `usage` up to date, as far as it can still be read. */
void probe_group_read_usage(struct probe_group *group, struct probe_usage *usage);
/* For probes that were opened with a limit: lets each breakpoint have about `hits` more. A limit never falls. */
void probe_group_raise_limit(struct probe_group *group, uint64_t hits);
/* Whether a breakpoint has reached its limit. No later hit of any site is reported. */
bool probe_group_has_reached_limit(const struct probe_group *group);
/* For good. A breakpoint then costs nothing, but a uprobe still does. */
void probe_group_disable_site(struct probe_group *group, size_t site);
/* Whether the group has lost its place on the PMU, for good. */
bool probe_group_is_evicted(const struct probe_group *group);
