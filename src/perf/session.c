#include "src/perf/session.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/perf/ring.h"

struct session {
	struct counters counters;
	struct ring ring; /* The clock's. */
	uint32_t sequence_at_reading;
	bool has_only_clock;
};

static void map_page(struct session *session, unsigned flags)
{
	const struct counters *counters = &session->counters;

	if (!counters->inherit && counters->place.cpu < 0 && !(flags & SESSION_UNMAPPED))
		ring_map(&session->ring, counters->items[0].fd, counters->has_task_events ? 1 : 0);
	session->sequence_at_reading = session->ring.page ? ring_sequence(&session->ring) : 0;
}

struct session *session_open(struct perf_place place, const struct event_list *events, unsigned flags)
{
	struct session *session = alloc_zeroed(1, sizeof *session);
	struct counters *counters = &session->counters;

	*counters = (struct counters){ .place = place,
		                       .at_exec = flags & SESSION_AT_EXEC,
		                       .inherit = flags & (SESSION_WITH_THREADS | SESSION_WITH_DESCENDANTS),
		                       .inherit_thread = flags & SESSION_WITH_THREADS,
		                       .has_task_events = flags & SESSION_TASK_EVENTS };
	session->has_only_clock = flags & SESSION_ONLY_CLOCK;
	int failure = counters_open_clock(counters);

	if (!failure)
		map_page(session, flags);
	if (!failure && counters_start(counters, events))
		return session;
	session_close(session);
	errno = failure ? failure : EMFILE;
	return NULL;
}

void session_close(struct session *session)
{
	if (!session)
		return;
	ring_unmap(&session->ring);
	counters_close(&session->counters);
	free(session);
}

void session_take_failures(struct session *session, struct counter_failures *failures)
{
	struct counter_failures *own = &session->counters.failures;

	/* A thread that has gone is no failures, and a lack of descriptors has a notice of its own. */
	if (own->refused_event && own->refusal != ESRCH && own->refusal != EMFILE) {
		failures->refused_event = own->refused_event;
		failures->refusal = own->refusal;
	}
	failures->has_split |= own->has_split;
	*own = (struct counter_failures){ 0 };
}

bool session_is_ticking(struct session *session)
{
	return counters_are_ticking(&session->counters);
}

bool session_switch(struct session *session, const struct event_list *from, const struct event_list *to)
{
	return session->has_only_clock || counters_switch(&session->counters, from, to);
}

bool session_strip(struct session *session, const struct event_list *from, const struct event_list *to)
{
	bool has_all = counters_open_clock(&session->counters) == 0 && session_switch(session, from, to);

	ring_unmap(&session->ring);
	counters_drop_clock(&session->counters);
	return has_all;
}

bool session_restore(struct session *session, const struct event_list *events, unsigned flags)
{
	if (counters_open_clock(&session->counters) != 0)
		return false;
	map_page(session, flags);
	return session_switch(session, events, events);
}

bool session_has_only_clock(const struct session *session)
{
	return session->has_only_clock;
}

unsigned session_descriptors(const struct session *session)
{
	return (unsigned)session->counters.count;
}

bool session_holds(const struct session *session, unsigned event_id)
{
	return counters_hold(&session->counters, event_id);
}

void session_read(struct session *session, const struct event_list *events, struct session_reading *reading)
{
	/* Taken first: a thread that is scheduled during the read must look scheduled afterwards. */
	if (session->ring.page)
		session->sequence_at_reading = ring_sequence(&session->ring);
	reading->clock_ns += counters_read(&session->counters, events, reading->counts);
}

void session_split_starved_groups(struct session *session, const struct event_list *events)
{
	counters_split_starved_groups(&session->counters, events);
}

int session_fd(const struct session *session)
{
	return session->ring.page ? session->counters.items[0].fd : -1;
}

size_t session_locked_bytes(const struct session *session)
{
	return ring_locked_bytes(&session->ring);
}

bool session_has_hung_up(const struct session *session)
{
	struct pollfd wait = { .fd = session_fd(session) };

	return poll(&wait, 1, 0) > 0;
}

bool session_has_task_events(const struct session *session)
{
	return session->ring.data_bytes > 0;
}

uint32_t session_unread_timeslices(const struct session *session)
{
	/* The kernel raises the sequence number before and after each update of the page. */
	return session->ring.page ? (ring_sequence(&session->ring) - session->sequence_at_reading + 1) / 2 : 0;
}

bool session_next_task_event(struct session *session, struct task_event *event)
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
	*event = (struct task_event){ .kind = TASK_EVENT_OTHER };
	if (record.header.type == PERF_RECORD_FORK) {
		*event = (struct task_event){ .kind = TASK_EVENT_FORK,
			                      .pid = (pid_t)record.fork.pid,
			                      .tid = (pid_t)record.fork.tid,
			                      .birth_ns = clock_from_perf(record.fork.time) };
	} else if (record.header.type == PERF_RECORD_COMM) {
		*event = (struct task_event){ .kind = TASK_EVENT_COMM,
			                      .pid = (pid_t)record.comm.pid,
			                      .tid = (pid_t)record.comm.tid };
		text_copy_clean(event->name, sizeof event->name, record.comm.name);
	}
	return true;
}
