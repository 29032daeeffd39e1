#include "src/collect/sessions/totals/inherited_counters.h"

#include <errno.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/collect/sessions/thread_session.h"
#include "src/os/procfs.h"

enum {
	MOST_ATTEMPTS = 4
};

/* The counters that were opened on one thread. They include what the threads that it creates count. */
struct inherited_session {
	pid_t tid;
	struct session *session;
};

struct inherited_counters {
	struct vector sessions;
};

static bool open_on_threads(struct inherited_counters *counters, const struct id_list *tids,
                            const struct event_list *events, unsigned flags)
{
	for (size_t i = 0; i < tids->count; i++) {
		struct inherited_session opened = { tids->ids[i], session_open(perf_on_thread(tids->ids[i]), events,
			                                                       flags | SESSION_WITH_THREADS) };

		if (opened.session)
			vector_push(&counters->sessions, alloc_copy(&opened, sizeof opened));
		else if (errno != ESRCH)
			return false;
	}
	return counters->sessions.count > 0;
}

static bool has_new_thread(pid_t pid, const struct id_list *known)
{
	struct id_list tids = { 0 };
	bool found = false;

	procfs_list_threads(pid, &tids);
	for (size_t i = 0; i < tids.count && !found; i++)
		found = !id_list_contains(known, tids.ids[i]);
	id_list_free(&tids);
	return found;
}

struct inherited_counters *inherited_counters_open(pid_t pid, const struct event_list *events, unsigned flags)
{
	struct inherited_counters *counters = alloc_zeroed(1, sizeof *counters);
	bool is_open = true;
	bool is_complete = false;

	/*
	 * A thread born meanwhile may or may not have inherited counters, and more of them could count it twice. So
	 * start again. In the end prefer to miss that thread, since its own session still counts it.
	 */
	for (int attempt = 0; attempt < MOST_ATTEMPTS && is_open && !is_complete; attempt++) {
		struct id_list tids = { 0 };

		inherited_counters_finish(counters);
		is_open = procfs_list_threads(pid, &tids) && open_on_threads(counters, &tids, events, flags);
		is_complete = !has_new_thread(pid, &tids);
		id_list_free(&tids);
	}
	if (is_open)
		return counters;
	inherited_counters_close(counters);
	return NULL;
}

void inherited_counters_finish(struct inherited_counters *counters)
{
	VECTOR_EACH (struct inherited_session, opened, &counters->sessions)
		session_close(opened->session);
	vector_free_items(&counters->sessions);
}

void inherited_counters_close(struct inherited_counters *counters)
{
	if (counters)
		inherited_counters_finish(counters);
	free(counters);
}

/* The counters on a thread that has created no other, as its task events would have shown, count only that thread. */
static bool may_have_counted(const struct counted_thread *thread)
{
	return !thread || thread->policy.children != CHILDREN_NONE || !thread->session.is_mapped ||
	       thread_session_may_have_run(thread, true);
}

static const struct session *first_session(const struct inherited_counters *counters)
{
	return inherited_counters_threads(counters)
	               ? ((const struct inherited_session *)counters->sessions.items[0])->session
	               : NULL;
}

void inherited_counters_read(struct inherited_counters *counters, const struct session_engine *engine, bool reads_all,
                             struct session_reading *reading)
{
	const struct event_list *events = engine->context->events;
	const struct session *first = first_session(counters);

	/* An event that has counters reads as 0, and not as absent, even if none of them is read. */
	for (size_t i = 0; first && i < events->count; i++)
		if (session_holds(first, events->events[i].id))
			reading->counts[i] = count_exact(0, 0);
	VECTOR_EACH (struct inherited_session, opened, &counters->sessions)
		if (reads_all || may_have_counted(id_map_find(&engine->table->live_threads, opened->tid)))
			session_read(opened->session, events, reading);
}

void inherited_counters_drop_events(struct inherited_counters *counters, const struct event_list *from,
                                    const struct event_list *to)
{
	VECTOR_EACH (struct inherited_session, opened, &counters->sessions)
		session_switch(opened->session, from, to);
}

size_t inherited_counters_threads(const struct inherited_counters *counters)
{
	return counters ? counters->sessions.count : 0;
}

unsigned inherited_counters_per_thread(const struct inherited_counters *counters)
{
	return first_session(counters) ? session_descriptors(first_session(counters)) : 0;
}
