#include "src/perf/stack_copies.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/os/fd_limit.h"

#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define COPY_TYPE (PERF_SAMPLE_IP | RECORD_SAMPLE_ID | USER_STATE)

/* The kernel writes a sample and then, at once, its copy. That takes no longer than this. */
static const uint64_t copying_ns = 50 * NS_PER_US;

struct stack_copies *stack_copies_open(struct perf_event_attr *attributes, struct perf_place place, size_t buffer_bytes,
                                       const struct stack_copies *output)
{
	struct stack_copies *copies = alloc_resize(NULL, 1, sizeof *copies);
	struct perf_event_attr own = *attributes;

	own.sample_type = COPY_TYPE;
	copies->ring = (struct ring){ 0 };
	copies->fd = fd_limit_admit(perf_open(&own, place, -1));
	attributes->sample_type &= ~(uint64_t)USER_STATE;
	attributes->sample_regs_user = attributes->sample_stack_user = 0;
	attributes->disabled = attributes->enable_on_exec = attributes->pinned = 0;
	if (copies->fd >= 0 && (output ? ioctl(copies->fd, PERF_EVENT_IOC_SET_OUTPUT, output->fd) == 0
	                               : ring_map(&copies->ring, copies->fd, buffer_bytes / (size_t)getpagesize())))
		return copies;
	int failure = copies->fd < 0 || output ? errno : ENOMEM;

	stack_copies_close(copies);
	errno = failure;
	return NULL;
}

void stack_copies_close(struct stack_copies *copies)
{
	if (!copies)
		return;
	ring_unmap(&copies->ring);
	if (copies->fd >= 0)
		close(copies->fd);
	free(copies);
}

/* Drops the copies from before this time, and decodes the next. False if there is none. */
static bool peek_from(struct stack_copies *copies, uint64_t time_ns, struct perf_record *copy)
{
	for (const struct perf_event_header *raw; (raw = ring_peek(&copies->ring, &copies->scratch));
	     ring_consume(&copies->ring, raw)) {
		if (raw->type != PERF_RECORD_SAMPLE)
			continue;
		perf_record_view_sample(raw, COPY_TYPE, copy);
		if (copy->time_ns >= time_ns)
			return true;
	}
	return false;
}

/* The time of the sample that follows `raw` in its ring; UINT64_MAX if none does. */
static uint64_t time_of_next(const struct ring *samples, const struct perf_event_header *raw)
{
	struct {
		struct perf_event_header header;
		uint64_t ip, task, time_ns;
	} next;

	return ring_peek_after(samples, raw, &next, sizeof next) && next.header.type == PERF_RECORD_SAMPLE
	               ? clock_from_perf(next.time_ns)
	               : UINT64_MAX;
}

bool stack_copies_attach(struct stack_copies *copies, const struct ring *samples, const struct perf_event_header *raw,
                         struct perf_record *view)
{
	struct perf_record copy;

	for (bool may_come = true; !peek_from(copies, view->time_ns, &copy);) {
		if (!may_come)
			return false;
		may_come = time_of_next(samples, raw) == UINT64_MAX && clock_now() < view->time_ns + copying_ns;
	}
	/* If the sample's own copy was lost, this one is of a later sample. */
	if (copy.time_ns >= time_of_next(samples, raw) || copy.time_ns > view->time_ns + copying_ns ||
	    copy.tid != view->tid || copy.sample.ip != view->sample.ip)
		return false;
	view->sample.registers = copy.sample.registers;
	view->sample.stack = copy.sample.stack;
	view->sample.stack_bytes = copy.sample.stack_bytes;
	view->sample.stack_limit = copy.sample.stack_limit;
	view->sample.copied_bytes = copy.sample.copied_bytes;
	return true;
}
