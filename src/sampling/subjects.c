#include "src/sampling/subjects.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/kernel/procfs.h"

enum {
	MOST_EAGER = 256 /* The maps of any more that already run are read when they have a sample. */
};

struct subject {
	struct exposure exposure;
	struct vector members;
};

static pid_t id_of(const struct subject *subject)
{
	return subject->exposure.tid ? subject->exposure.tid : subject->exposure.pid;
}

void subjects_free(struct subjects *subjects)
{
	vector_free(&subjects->all);
}

static void send_maps(const struct member *member, enum trace_kind kind, struct outbox *outbox)
{
	uint64_t now_ns = clock_now();
	char *maps = procfs_read_maps(member->pid, member->place.tid);

	if (maps && *maps)
		outbox_add(outbox, trace_create(kind, member->pid, member->place.tid, now_ns, maps));
	free(maps);
}

void subjects_add(struct subjects *subjects, struct member *member, bool is_newborn, struct outbox *outbox)
{
	if (member->subject)
		return;
	/* A sibling goes with the one thread that is wanted. */
	pid_t tid = subjects->by_thread ? member->place.tid : 0;
	struct subject *subject = member->is_wanted     ? id_map_find(&subjects->by_id, tid ? tid : member->pid)
	                          : subjects->all.count ? subjects->all.items[0]
	                                                : NULL;

	if (!subject && member->is_wanted) {
		subject = alloc_zeroed(1, sizeof *subject);
		subject->exposure = exposure_open(member->pid, tid, is_newborn);
		vector_push(&subjects->all, subject);
		id_map_put(&subjects->by_id, id_of(subject), subject);
		/* A short-lived process would be gone by the time that the analyser came to look. */
		if (!member->at_exec && (is_newborn || subjects->all.count <= MOST_EAGER))
			send_maps(member, TRACE_MAPS, outbox);
	}
	if (subject)
		vector_push(&subject->members, member);
	member->subject = subject;
}

void subjects_remove(struct subjects *subjects, struct member *member)
{
	struct subject *subject = member->subject;

	if (!subject)
		return;
	member->subject = NULL;
	vector_remove(&subject->members, member);
	if (subject->members.count == 0 || member->place.tid == id_of(subject))
		exposure_read(&subject->exposure, &subjects->used);
	if (subject->members.count > 0)
		return;
	id_map_remove(&subjects->by_id, id_of(subject), subject);
	vector_remove(&subjects->all, subject);
	vector_free(&subject->members);
	free(subject);
}

static bool misses_mappings(const struct subjects *subjects, const struct subject *subject)
{
	VECTOR_EACH (const struct member, member, &subject->members)
		if (!member->sideband.ring.page)
			return true;
	return subjects->misses_siblings;
}

void subjects_read(struct subjects *subjects, struct outbox *outbox)
{
	VECTOR_EACH (struct subject, subject, &subjects->all) {
		if (!exposure_read(&subject->exposure, &subjects->used))
			continue;
		if (subjects->with_data) /* Memory that mremap moves leaves no record. */
			send_maps(subject->members.items[0], TRACE_LATER_MAPS, outbox);
		else if (misses_mappings(subjects, subject))
			outbox_add(outbox, trace_create(TRACE_STALE, subject->exposure.pid, 0, clock_now(), ""));
	}
}
