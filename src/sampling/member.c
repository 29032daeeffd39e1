#include "src/sampling/member.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "src/kernel/blocked.h"

static void listen_to(const struct member *member, const struct common *common, int fd, bool is_sideband)
{
	struct epoll_event interest = { .events = EPOLLIN,
		                        .data.u64 = common->wake + 2 * (uint64_t)member->serial + is_sideband };

	epoll_ctl(common->epoll_fd, EPOLL_CTL_ADD, fd, &interest);
}

int member_open_sideband(struct member *member, struct common *common, size_t pages)
{
	if (!sideband_open(&member->sideband, member->place, common->sampling.with_data, pages))
		return errno;
	listen_to(member, common, member->sideband.fd, true);
	common->lockable->for_samples += ring_locked_bytes(&member->sideband.ring);
	return 0;
}

size_t member_buffer_bytes(const struct member *member)
{
	return member->tap ? tap_shape(member->tap)->buffer_bytes : 0;
}

void member_drain_sideband(struct member *member, struct common *common)
{
	if (!sideband_drain(&member->sideband, &common->spare, &common->outbox.taker))
		outbox_add(&common->outbox, trace_create(TRACE_STALE, member->pid, 0, clock_now(), ""));
}

void member_drain_buffer(struct member *member, struct common *common)
{
	if (member->tap && tap_drain(member->tap, &common->spare, &common->outbox.taker) > 0)
		member->ran = true;
}

static void close_buffer(struct member *member, struct common *common)
{
	if (!member->tap)
		return;
	member_drain_buffer(member, common);
	tap_read(member->tap);
	common->may_hide_losses |= tap_may_hide_losses(member->tap);
	epoll_ctl(common->epoll_fd, EPOLL_CTL_DEL, tap_fd(member->tap), NULL);
	common->lockable->for_samples -= member_buffer_bytes(member) + (size_t)getpagesize();
	tap_close(member->tap);
	member->tap = NULL;
}

static void add_present_wait(const struct member *member, struct common *common, uint64_t since_ns)
{
	struct trace *sample = blocked_sample(member->pid, member->place.tid, since_ns);

	if (!sample)
		return;
	outbox_add(&common->outbox, sample);
	outbox_add(&common->outbox, trace_create(TRACE_BLOCK, member->pid, member->place.tid, since_ns, ""));
}

int member_open_buffer(struct member *member, struct common *common, const struct shape *shape)
{
	struct sampling_status *status = &common->status;
	struct tap_setup setup = { &common->sampling, *shape, member->place, status->stops_late, &status->counts };
	struct tap *tap = tap_open(&setup, member->at_exec);

	if (!tap)
		return errno;
	uint64_t start_ns = clock_now();
	bool is_first = !member->tap;

	if (member->tap)
		tap_finish(member->tap);
	tap_start(tap);
	close_buffer(member, common);
	if (common->sampling.off_cpu && is_first && !member->at_exec)
		add_present_wait(member, common, start_ns);
	listen_to(member, common, tap_fd(tap), false);
	common->lockable->for_samples += shape->buffer_bytes + (size_t)getpagesize();
	status->places_sampled += !member->was_sampled;
	status->entries = shape->entries;
	if (!status->largest_buffer)
		status->smallest_buffer = status->largest_buffer = shape->buffer_bytes;
	member->tap = tap;
	member->at_exec = false;
	member->was_sampled = true;
	return 0;
}

void member_close(struct member *member, struct common *common)
{
	if (member->tap)
		tap_finish(member->tap);
	close_buffer(member, common);
	if (!member->sideband.ring.page)
		return;
	member_drain_sideband(member, common);
	epoll_ctl(common->epoll_fd, EPOLL_CTL_DEL, member->sideband.fd, NULL);
	common->lockable->for_samples -= ring_locked_bytes(&member->sideband.ring);
	sideband_close(&member->sideband);
}
