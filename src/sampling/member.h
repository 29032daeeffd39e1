/* One thread or CPU of a sampler, with the rings that it has at the moment. */
#pragma once

#include "src/kernel/tap.h"

struct common;

struct member {
	pid_t serial; /* A ring's epoll datum is the setup's plus twice this, plus 1 for the sideband. */
	pid_t pid; /* 0 for a CPU. */
	struct perf_place place;
	bool at_exec, was_sampled, has_gone;
	bool ran; /* In the last interval, or since. */
	bool was_full; /* At the last round. */
	bool creates_tasks, cannot_inherit;
	struct sideband sideband;
	struct tap *tap; /* Or NULL. */
	struct subject *subject;

	/* What passes from one of its taps to the next. */
	struct period_control period;
	uint64_t batch; /* With ON_FULL_STOP. */
	uint64_t running_ns; /* Of the last one. */

	/* For counting how often it gets a CPU. */
	uint32_t sequence;
	uint64_t timeslices; /* One more than at the last reading of /proc; 0 if there has been none. */
	uint64_t cpu_ns; /* At that reading. */
};

/* With a pid of 0, a CPU. */
struct member *member_add(struct common *common, pid_t pid, struct perf_place place);
/* Closes it. The next round frees it. */
void member_remove(struct member *member, struct common *common);

/* Both give 0 or an errno. A new buffer replaces the old one, which stays if that fails. */
int member_open_sideband(struct member *member, struct common *common, size_t pages);
int member_open_buffer(struct member *member, struct common *common, const struct shape *shape);
/* Takes what is left in its rings, and closes them. */
void member_close(struct member *member, struct common *common);
/* In a profile of waits, for a thread that has just got an event: the wait that it is in, which no sample will show. */
void member_add_present_wait(const struct member *member, struct common *common, uint64_t since_ns);
void member_note_sampled(struct member *member, struct common *common);

void member_drain_sideband(struct member *member, struct common *common);
void member_drain_buffer(struct member *member, struct common *common);
/* 0 without one. */
size_t member_buffer_bytes(const struct member *member);
/* Whether its rings only take what inherited events write. */
bool member_only_holds_rings(const struct member *member, const struct common *common);
/* After it has got an event. */
void member_start_timeslices(struct member *member, const struct common *common);
/* How often the thread has got a CPU since the last call. Where that is read from /proc, adds its CPU time too. */
double member_take_timeslices(struct member *member, const struct common *common, double *cpu_ns);
