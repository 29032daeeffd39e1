/*
 * One thread's probes (breakpoints or uprobes), opened in one perf group with its counters, so that the record of each
 * hit holds a reading of them all. Nothing is inherited, and nothing touches the thread's stack. The probes end when
 * their descriptors are closed and, since Linux 5.13, at exec. A group belongs to the thread that opened it. On a
 * hybrid CPU it consists of several perf groups: see probe_members.h.
 */
#pragma once

#include "src/perf/perf.h"
#include "src/perf/probes/probe_records.h"
#include "src/perf/probes/uprobe.h"
#include "src/perf/ring.h"

/* The instruction that a probe goes on. */
struct probe_site {
	uint64_t address; /* In the process, for a breakpoint. */
	uint64_t offset; /* In the file, for a uprobe. */
	int file_fd;
	bool is_entry; /* A call begins here. */
};

/* What all the probes of one call request share. It outlives them, and is zeroed at first. */
struct probe_context {
	struct worker_pool workers;
	struct uprobe_closer closer;
	struct ring_scratch scratch;
};

struct probe_group_setup {
	struct probe_context *context;
	const struct call_request *request; /* For slices, the event that ends a slice is the only probe. */
	enum probe_method method;
	const struct probe_site *sites;
	size_t site_count;
	pid_t pid, tid; /* Both 0 for the calling thread. */
	size_t buffer_bytes;
	bool at_exec; /* The group starts to count at the thread's next exec. For slices only. */
	uint64_t hit_limit; /* After this many hits of one breakpoint, the kernel disables it. 0 for no limit. */
	size_t stack_buffer_bytes; /* The most that the ring of the stack_events may take; 0 for no such events. */
	/* Is called in order with the hits when the thread blocks, and when it runs again. May be NULL. */
	void (*on_blocked)(void *owner, struct blocked_span span);
	void *owner;
};

/* What a thread has done since its probes were opened. */
struct probe_usage {
	uint64_t hits, switches;
	uint64_t cpu_ns; /* The CPU time while the probes were enabled. */
	uint64_t unprobed_cpu_ns; /* The CPU time since a breakpoint reached its hit limit. */
};

struct probe_group;
struct stack_events;

/* The attributes of a member of a group. With a period, each of its records holds a reading of the whole group. */
struct perf_event_attr probe_group_attributes(const struct call_request *request, struct event_code code,
                                              enum event_scope scope, uint64_t period);
/* Adds what the hits of a site must hold for the request's arguments to attributes that have a period. */
void probe_group_ask_for_values(const struct call_request *request, const struct probe_site *site,
                                struct perf_event_attr *attributes);
struct event_code probe_group_breakpoint_code(uint64_t address);
/* A hash of the thread's auxv: it changes with each exec that moves any code, and not with a fork. 0 if it has gone. */
uint64_t probe_group_exec_id(pid_t tid);

/* NULL with errno set: ENOSPC for too few debug registers, and ENOMEM for a lack of locked memory. */
struct probe_group *probe_group_open(const struct probe_group_setup *setup);
/* Whether the debug registers were too few for each type of core, so that the group counts no hardware event. */
bool probe_group_lacks_hardware(const struct probe_group *group);
/* Closes the group. If it has uprobes, its descriptors are only queued for the context's `closer`. */
void probe_group_close(struct probe_group *group);
/* A descriptor that is readable when a quarter of the ring is used, and hangs up at the thread's exit or exec. */
int probe_group_fd(const struct probe_group *group);
size_t probe_group_locked_bytes(const struct probe_group *group);
/* The group's stack events, which are stopped, limited and closed with it; or NULL. */
struct stack_events *probe_group_stack_events(const struct probe_group *group);

/* How many bytes of records wait in the ring. */
size_t probe_group_backlog(const struct probe_group *group);
/* Takes the next hit within `*left` bytes of the backlog. `missed` is as for probe_records_take(). */
bool probe_group_next_hit(struct probe_group *group, size_t *left, struct probe_hit *hit, uint64_t missed[SITE_LIMIT]);
/* Disables the group, so that no more hits are recorded. */
void probe_group_stop(struct probe_group *group);
/* Gives, for each site, the hits that came after the last record. Stop and drain the group first. */
void probe_group_read_missed(struct probe_group *group, uint64_t missed[SITE_LIMIT]);
/* Updates `usage`, as far as the group can still be read. */
void probe_group_read_usage(struct probe_group *group, struct probe_usage *usage);
/* A number that changes whenever the thread gets a CPU. Costs no system call. */
uint32_t probe_group_sequence(const struct probe_group *group);

/*
 * Whether the probes must be placed anew: they have outlived an exec, or the thread has mapped other code at a
 * breakpoint's address. No hit of such code is reported.
 */
bool probe_group_is_outdated(const struct probe_group *group);
/* Whether the ring is so full that records may be lost. */
bool probe_group_is_full(const struct probe_group *group);
/* Whether other programs have pushed the group off the PMU. It never gets back on. */
bool probe_group_is_evicted(const struct probe_group *group);

/* For a group with a hit limit: lets each breakpoint have about `hits` more. A limit never falls. */
void probe_group_raise_limit(struct probe_group *group, uint64_t hits);
/* Whether a breakpoint has reached its hit limit. No later hit of any site is reported. */
bool probe_group_has_reached_limit(const struct probe_group *group);
/* Disables one probe for good. A breakpoint then costs the thread nothing, but a uprobe still traps. */
void probe_group_disable_site(struct probe_group *group, size_t site);
