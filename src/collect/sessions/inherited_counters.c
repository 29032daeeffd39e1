#include "src/collect/sessions/inherited_counters.h"

#include <errno.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/os/procfs.h"

enum {
	ATTEMPTS = 4
};

struct member {
	pid_t tid;
	struct session *session;
};

struct inherited_counters {
	struct vector members;
};

static bool cover(struct inherited_counters *tally, const struct id_list *tids, const struct event_list *events,
                  unsigned flags)
{
	for (size_t i = 0; i < tids->count; i++) {
		struct member member = { tids->ids[i], session_open(perf_on_thread(tids->ids[i]), events,
			                                            flags | SESSION_WITH_THREADS) };

		if (member.session)
			vector_push(&tally->members, alloc_copy(&member, sizeof member));
		else if (errno != ESRCH)
			return false;
	}
	return tally->members.count > 0;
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

struct inherited_counters *inherited_counters_open(pid_t pid, const struct event_list *events, unsigned flags)
{
	struct inherited_counters *tally = alloc_zeroed(1, sizeof *tally);
	bool covered = true;
	bool certain = false;

	/*
	 * A thread born meanwhile may or may not have inherited, and counters of its own could count it twice. So
	 * start again; in the end prefer a tally that is short, since the sessions still count that thread.
	 */
	for (int attempt = 0; attempt < ATTEMPTS && covered && !certain; attempt++) {
		struct id_list tids = { 0 };

		inherited_counters_finish(tally);
		covered = procfs_list_threads(pid, &tids) && cover(tally, &tids, events, flags);
		certain = !has_newcomer(pid, &tids);
		id_list_free(&tids);
	}
	if (covered)
		return tally;
	inherited_counters_close(tally);
	return NULL;
}

void inherited_counters_finish(struct inherited_counters *tally)
{
	VECTOR_EACH (struct member, member, &tally->members)
		session_close(member->session);
	vector_free_items(&tally->members);
}

void inherited_counters_close(struct inherited_counters *tally)
{
	if (tally)
		inherited_counters_finish(tally);
	free(tally);
}

/* A thread that has created no other, as its news would have told, is all that its counters count. */
static bool may_have_counted(const struct member *member, const struct context *watch)
{
	const struct thread *thread = id_map_find(&watch->threads, member->tid);

	return !thread || thread->has_offspring || thread_needs_process_clock(thread) ||
	       thread_may_have_run(thread, true);
}

void inherited_counters_read(struct inherited_counters *tally, const struct context *watch, bool all,
                             struct session_reading *reading)
{
	const struct member *first = tally->members.count ? tally->members.items[0] : NULL;

	/* An event that the tally holds reads as 0, not as absent, even if no member is read. */
	for (size_t i = 0; first && i < watch->events->count; i++)
		if (session_holds(first->session, watch->events->events[i].id))
			reading->counts[i] = count_exact(0, 0);
	VECTOR_EACH (struct member, member, &tally->members)
		if (all || may_have_counted(member, watch))
			session_read(member->session, watch->events, reading);
}

void inherited_counters_drop_events(struct inherited_counters *tally, const struct event_list *from,
                                    const struct event_list *to)
{
	VECTOR_EACH (struct member, member, &tally->members)
		session_switch(member->session, from, to);
}

size_t inherited_counters_size(const struct inherited_counters *tally)
{
	return tally ? tally->members.count : 0;
}

unsigned inherited_counters_counters(const struct inherited_counters *tally)
{
	return inherited_counters_size(tally)
	               ? session_descriptors(((const struct member *)tally->members.items[0])->session)
	               : 0;
}
