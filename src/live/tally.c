#include "src/live/tally.h"

#include <errno.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/kernel/procfs.h"

enum {
	ATTEMPTS = 4
};

struct tally {
	struct vector sessions;
};

static bool cover(struct tally *tally, const struct id_list *tids, const struct event_list *events, unsigned flags)
{
	for (size_t i = 0; i < tids->count; i++) {
		struct session *session = session_open(tids->ids[i], events, flags | SESSION_WITH_THREADS);

		if (session)
			vector_push(&tally->sessions, session);
		else if (errno != ESRCH)
			return false;
	}
	return tally->sessions.count > 0;
}

static bool has_newcomer(pid_t pid, const struct id_list *known)
{
	struct id_list tids = { 0 };
	bool found = false;

	procfs_list_threads(pid, &tids);
	for (size_t i = 0; i < tids.count && !found; i++)
		found = !id_list_contains(known, tids.ids[i]);
	id_list_free(&tids);
	return found;
}

struct tally *tally_open(pid_t pid, const struct event_list *events, unsigned flags)
{
	struct tally *tally = alloc_zeroed(1, sizeof *tally);
	bool covered = true;
	bool certain = false;

	/*
	 * A thread born meanwhile may or may not have inherited, and counters of its own could count it twice. So
	 * start again; in the end prefer a tally that is short, since the sessions still count that thread.
	 */
	for (int attempt = 0; attempt < ATTEMPTS && covered && !certain; attempt++) {
		struct id_list tids = { 0 };

		tally_finish(tally);
		covered = procfs_list_threads(pid, &tids) && cover(tally, &tids, events, flags);
		certain = !has_newcomer(pid, &tids);
		id_list_free(&tids);
	}
	if (covered)
		return tally;
	tally_close(tally);
	return NULL;
}

void tally_finish(struct tally *tally)
{
	VECTOR_EACH (struct session, session, &tally->sessions)
		session_close(session);
	vector_free(&tally->sessions);
}

void tally_close(struct tally *tally)
{
	if (tally)
		tally_finish(tally);
	free(tally);
}

void tally_read(struct tally *tally, const struct event_list *events, struct session_reading *reading)
{
	VECTOR_EACH (struct session, session, &tally->sessions)
		session_read(session, events, reading);
}

void tally_drop_events(struct tally *tally, const struct event_list *events)
{
	VECTOR_EACH (struct session, session, &tally->sessions)
		session_switch(session, events);
}
