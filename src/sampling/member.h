/* One thread or CPU of a sampler, with the rings that it has at the moment. */
#pragma once

#include "src/kernel/lockable.h"
#include "src/kernel/sideband.h"
#include "src/kernel/tap.h"
#include "src/sampling/outbox.h"

/* What the members of one sampler share. */
struct common {
	struct sampling sampling;
	struct sampling_status status;
	struct lockable *lockable;
	int epoll_fd;
	uint64_t wake; /* A ring's epoll datum is this plus twice its member's serial, plus 1 for the sideband. */
	struct outbox outbox;
	struct ring_spare spare;
	int refusal; /* The first errno that kept a living member from being sampled. */
	bool may_hide_losses; /* A buffer that is closed by now. */
	bool lacked_copies; /* A busy member's buffer had no room for copies of the stack. */
};

struct member {
	pid_t serial;
	pid_t pid; /* 0 for a CPU. */
	struct perf_place place;
	bool is_wanted; /* Otherwise it only tells of the mappings of its process. */
	bool at_exec, was_sampled, has_gone;
	bool ran; /* In the last interval, or since. */
	bool was_full; /* At the last round. */
	struct sideband sideband;
	struct tap *tap; /* Or NULL. */
	struct subject *subject;
};

/* Both give 0 or an errno. A new buffer replaces the old one, which stays if that fails. */
int member_open_sideband(struct member *member, struct common *common, size_t pages);
int member_open_buffer(struct member *member, struct common *common, const struct shape *shape);
/* Takes what is left in its rings, and closes them. */
void member_close(struct member *member, struct common *common);

void member_drain_sideband(struct member *member, struct common *common);
void member_drain_buffer(struct member *member, struct common *common);
/* 0 without one. */
size_t member_buffer_bytes(const struct member *member);
