#include "src/kernel/session.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/kernel/descriptors.h"
#include "src/kernel/perf.h"
#include "src/kernel/ring.h"

enum {
	CLOCK_ID = 0, /* Event ids start at 1. */
	INHERITING = SESSION_WITH_THREADS | SESSION_WITH_DESCENDANTS,
};

struct counter {
	unsigned event_id;
	int fd, leader_fd;
	struct reading last;
};

struct session {
	pid_t tid;
	unsigned flags;
	struct ring ring; /* The clock's. */
	uint32_t sequence_at_reading;
	/* The clock is first. A group's members follow their leader in the order in which the kernel reports them. */
	struct counter *counters;
	size_t count;
};

static bool open_counter(struct session *session, unsigned event_id, struct perf_event_attr attributes, int leader_fd)
{
	attributes.read_format |= PERF_FORMAT_GROUP;
	attributes.disabled = leader_fd < 0;
	attributes.enable_on_exec = leader_fd < 0 && (session->flags & SESSION_AT_EXEC);
	attributes.inherit = (session->flags & INHERITING) != 0;
	attributes.inherit_thread = (session->flags & SESSION_WITH_THREADS) != 0;
	/* News is stamped on our clock, and the clock's group must agree with it. */
	attributes.use_clockid = attributes.type == PERF_TYPE_SOFTWARE && (session->flags & SESSION_NEWS);
	attributes.clockid = attributes.use_clockid ? CLOCK_MONOTONIC : 0;
	int fd = descriptors_keep(perf_open(&attributes, session->tid, leader_fd));

	if (fd < 0)
		return false;
	session->counters = alloc_resize(session->counters, session->count + 1, sizeof *session->counters);
	session->counters[session->count++] =
		(struct counter){ .event_id = event_id, .fd = fd, .leader_fd = leader_fd < 0 ? fd : leader_fd };
	return true;
}

static bool open_clock(struct session *session)
{
	struct perf_event_attr attributes = perf_attributes(perf_task_clock(), CLOCK_SCOPE);
	bool news = session->flags & SESSION_NEWS;

	attributes.task = attributes.comm = attributes.watermark = news;
	attributes.wakeup_watermark = news;
	if (!open_counter(session, CLOCK_ID, attributes, -1))
		return false;
	if (!(session->flags & INHERITING))
		ring_map(&session->ring, session->counters[0].fd, news ? 1 : 0);
	return true;
}

bool session_holds(const struct session *session, unsigned event_id)
{
	for (size_t i = 0; i < session->count; i++)
		if (session->counters[i].event_id == event_id)
			return true;
	return false;
}

static bool has_own_counter(const struct event *event)
{
	return event->via_perf && event->usage != USAGE_CPU_NS;
}

bool session_is_inheritable(const struct event *event)
{
	return has_own_counter(event) && event->code.type == PERF_TYPE_SOFTWARE;
}

static bool needs_counter(const struct session *session, const struct event *event)
{
	return (session->flags & INHERITING ? session_is_inheritable(event) : has_own_counter(event)) &&
	       !session_holds(session, event->id);
}

/* The group for `event` among the counters from `first_new` on, or -1. A group that is running takes no more. */
static int find_leader(const struct session *session, const struct event_list *events, const struct event *event,
                       size_t first_new)
{
	/* Reading an inherited group fails while a child holds only a part of it. */
	if (session->flags & INHERITING)
		return -1;
	if (event->code.type == PERF_TYPE_SOFTWARE)
		return first_new == 0 ? session->counters[0].fd : -1;
	for (size_t i = first_new; event->group && i < session->count; i++) {
		int position = event_list_find(events, session->counters[i].event_id);

		if (position >= 0 && events->events[position].group == event->group)
			return session->counters[i].leader_fd;
	}
	return -1;
}

/* Opens what is missing and starts the counters from `first_new` on. False if descriptors ran out. */
static bool open_events(struct session *session, const struct event_list *events, size_t first_new)
{
	bool complete = true;

	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->events[i];

		if (!needs_counter(session, event))
			continue;
		struct perf_event_attr attributes =
			perf_attributes(event->code, event->is_clock ? CLOCK_SCOPE : event->scope);
		int leader_fd = find_leader(session, events, event, first_new);

		if (!open_counter(session, event->id, attributes, leader_fd) &&
		    (leader_fd < 0 || !open_counter(session, event->id, attributes, -1)))
			complete = complete && errno != EMFILE;
	}
	for (size_t i = first_new; i < session->count && !(session->flags & SESSION_AT_EXEC); i++)
		if (session->counters[i].fd == session->counters[i].leader_fd)
			ioctl(session->counters[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	return complete;
}

struct session *session_open(pid_t tid, const struct event_list *events, unsigned flags)
{
	struct session *session = alloc_zeroed(1, sizeof *session);

	*session = (struct session){ .tid = tid, .flags = flags };
	int failure = open_clock(session) ? 0 : errno;

	if (!failure && !open_events(session, events, 0))
		failure = EMFILE;
	session->flags &= ~(unsigned)SESSION_AT_EXEC;
	if (!failure)
		return session;
	session_close(session);
	errno = failure;
	return NULL;
}

void session_close(struct session *session)
{
	if (!session)
		return;
	ring_unmap(&session->ring);
	while (session->count)
		close(session->counters[--session->count].fd);
	free(session->counters);
	free(session);
}

static bool holds_descriptor(const struct session *session, int fd)
{
	for (size_t i = 0; i < session->count; i++)
		if (session->counters[i].fd == fd)
			return true;
	return false;
}

/* Whether the counter's event stays, and needs no new partner in its group. */
static bool can_stay(const struct session *session, const struct counter *counter, const struct event_list *events)
{
	int position = event_list_find(events, counter->event_id);
	unsigned group = position < 0 ? 0 : events->events[position].group;

	for (size_t i = 0; group && i < events->count; i++)
		if (events->events[i].group == group && !session_holds(session, events->events[i].id))
			return false;
	return position >= 0;
}

bool session_switch(struct session *session, const struct event_list *events)
{
	size_t old_count = session->count;
	bool stays[1 + EVENT_LIMIT];

	for (size_t i = 1; i < old_count; i++)
		stays[i] = can_stay(session, &session->counters[i], events);
	session->count = 1;
	for (size_t i = 1; i < old_count; i++) {
		struct counter counter = session->counters[i];

		/* The members of a group whose leader goes are opened anew. */
		if (stays[i] && (counter.fd == counter.leader_fd || holds_descriptor(session, counter.leader_fd)))
			session->counters[session->count++] = counter;
		else
			close(counter.fd);
	}
	return open_events(session, events, session->count);
}

static void read_group(struct session *session, size_t leader, const struct event_list *events,
                       struct session_reading *reading)
{
	struct {
		uint64_t members, enabled_ns, running_ns, counts[1 + EVENT_LIMIT];
	} group;
	int fd = session->counters[leader].fd;
	size_t member = 0;

	if (read(fd, &group, sizeof group) <= 0)
		return;
	for (size_t i = leader; i < session->count && member < group.members; i++) {
		struct counter *counter = &session->counters[i];

		if (counter->leader_fd != fd)
			continue;
		struct reading now = { group.counts[member++], group.enabled_ns, group.running_ns };
		int position = event_list_find(events, counter->event_id);

		if (counter->event_id == CLOCK_ID)
			reading->clock_ns += now.count - counter->last.count;
		else if (position >= 0)
			reading->counts[position] =
				count_add(reading->counts[position], count_between(counter->last, now));
		counter->last = now;
	}
}

void session_read(struct session *session, const struct event_list *events, struct session_reading *reading)
{
	/* Taken first: a thread that is scheduled during the read must look scheduled afterwards. */
	if (session->ring.page)
		session->sequence_at_reading = ring_sequence(&session->ring);
	for (size_t i = 0; i < session->count; i++)
		if (session->counters[i].fd == session->counters[i].leader_fd)
			read_group(session, i, events, reading);
}

int session_fd(const struct session *session)
{
	return session->ring.page ? session->counters[0].fd : -1;
}

bool session_has_hung_up(const struct session *session)
{
	struct pollfd wait = { .fd = session_fd(session) };

	return poll(&wait, 1, 0) > 0;
}

bool session_gives_news(const struct session *session)
{
	return session->ring.data_bytes > 0;
}

bool session_was_scheduled(const struct session *session)
{
	return ring_sequence(&session->ring) != session->sequence_at_reading;
}

bool session_next_news(struct session *session, struct news *news)
{
	struct {
		struct perf_event_header header;
		union {
			struct {
				uint32_t pid, parent_pid, tid, parent_tid;
				uint64_t time;
			} fork;
			struct {
				uint32_t pid, tid;
				char name[TASK_NAME_SIZE];
			} comm;
		};
	} record;

	memset(&record, 0, sizeof record);
	if (!ring_next(&session->ring, &record, sizeof record - 1))
		return false;
	*news = (struct news){ .kind = NEWS_OTHER };
	if (record.header.type == PERF_RECORD_FORK) {
		*news = (struct news){ .kind = NEWS_BIRTH,
			               .pid = (pid_t)record.fork.pid,
			               .tid = (pid_t)record.fork.tid,
			               .birth_ns = record.fork.time };
	} else if (record.header.type == PERF_RECORD_COMM) {
		*news = (struct news){ .kind = NEWS_NAME,
			               .pid = (pid_t)record.comm.pid,
			               .tid = (pid_t)record.comm.tid };
		text_copy_clean(news->name, sizeof news->name, record.comm.name);
	}
	return true;
}
