/*
 * Opens and closes the perf events of a probe group.
 *
 * The kernel lets a perf group have the counters of only one PMU, and keeps the whole group off while its thread runs
 * on another type of core. So on a hybrid CPU each type gets a perf group with its own copy of the probes, and all
 * write to the ring of a task clock that is in none of them.
 */
#pragma once

#include "src/perf/probes/probe_group.h"

struct probe_members {
	/* The descriptors of each of the reader's groups. The leader, a task clock, comes first. */
	struct id_list groups[EVENT_PART_LIMIT];
	struct id_list lone_clock; /* With several groups, the descriptor that has the ring. */
	struct ring ring;
	bool outlive_exec; /* Before Linux 5.13, probes stay through exec. */
};

/*
 * Opens the events, disabled, for as many groups as the reader has, and tells the reader what is where. With one group
 * on a hybrid CPU, hardware events are left out. False with errno set; close the members even then.
 */
bool probe_members_open(struct probe_members *members, const struct probe_group_setup *setup,
                        struct probe_reader *reader);
/* With a `closer`, the descriptors are only queued for it. */
void probe_members_close(struct probe_members *members, struct uprobe_closer *closer);
/* The task clock that has the ring, and runs on every type of core. */
int probe_members_clock_fd(const struct probe_members *members);
/* Sends PERF_EVENT_IOC_ENABLE or PERF_EVENT_IOC_DISABLE to all the leaders. */
bool probe_members_switch(const struct probe_members *members, unsigned long request);
