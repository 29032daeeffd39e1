#include "src/profile/sampling/sampled_process.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/os/procfs.h"

enum {
	MOST_EAGER = 256, /* The maps of any more that already run are read when they have a sample. */
	PAUSE_FOR_MAPS = 50, /* Times as long as reading them took, which can hold up a change to them. */
};

static pid_t id_of(const struct sampled_process *subject)
{
	return subject->exposure.tid ? subject->exposure.tid : subject->exposure.pid;
}

void sampled_process_free(struct sampled_processes *subjects)
{
	vector_free(&subjects->all);
}

static void send_maps(const struct sample_source *member, enum record_kind kind, struct ordered_events *outbox)
{
	uint64_t now_ns = clock_now();
	char *maps = procfs_read_maps(member->pid, member->place.tid);

	if (maps && *maps)
		ordered_events_add(outbox, perf_record_create(kind, member->pid, member->place.tid, now_ns, maps));
	free(maps);
}

void sampled_process_send_maps(const struct sampled_processes *subjects, const struct sample_source *member,
                               bool is_newborn, struct ordered_events *outbox)
{
	/* A short-lived process would be gone by the time that the analyser came to look. */
	if (is_newborn || subjects->all.count <= MOST_EAGER)
		send_maps(member, RECORD_MAPS, outbox);
}

struct sampled_process *sampled_process_find(const struct sampled_processes *subjects, pid_t pid, pid_t tid)
{
	return id_map_find(&subjects->by_id, subjects->by_thread ? tid : pid);
}

bool sampled_process_have_process(const struct sampled_processes *subjects, pid_t pid)
{
	if (!subjects->by_thread)
		return id_map_find(&subjects->by_id, pid);
	VECTOR_EACH (const struct sampled_process, subject, &subjects->all)
		if (subject->exposure.pid == pid)
			return true;
	return false;
}

bool sampled_process_add(struct sampled_processes *subjects, struct sample_source *member, bool is_newborn)
{
	struct sampled_process *subject = sampled_process_find(subjects, member->pid, member->place.tid);
	bool is_new = !subject;

	if (is_new) {
		subject = alloc_zeroed(1, sizeof *subject);
		subject->exposure = cpu_time_open(member->pid, subjects->by_thread ? member->place.tid : 0, is_newborn);
		subject->since_ns = member->at_exec ? UINT64_MAX : 0;
		subject->reviewed_ns = clock_now();
		subject->reviewed_cpu_ns = subject->exposure.last.ns;
		vector_push(&subjects->all, subject);
		id_map_put(&subjects->by_id, id_of(subject), subject);
	}
	vector_push(&subject->members, member);
	member->subject = subject;
	return is_new;
}

void sampled_process_remove(struct sampled_processes *subjects, struct sample_source *member)
{
	struct sampled_process *subject = member->subject;

	if (!subject)
		return;
	member->subject = NULL;
	vector_remove(&subject->members, member);
	if (subject->members.count == 0 || member->place.tid == id_of(subject))
		cpu_time_read(&subject->exposure, &subjects->use);
	if (subject->members.count > 0)
		return;
	cpu_time_close(&subject->exposure, &subjects->use);
	id_map_remove(&subjects->by_id, id_of(subject), subject);
	vector_remove(&subjects->all, subject);
	vector_free(&subject->members);
	free(subject);
}

void sampled_process_send_later_maps(struct sampled_processes *subjects, struct ordered_events *outbox)
{
	if (!subjects->with_data || clock_now() < subjects->maps_due_ns)
		return;
	uint64_t begin_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);

	VECTOR_EACH (struct sampled_process, subject, &subjects->all) {
		if (subject->has_new_samples)
			send_maps(subject->members.items[0], RECORD_MAPS_UPDATE, outbox);
		subject->has_new_samples = false;
	}
	subjects->maps_due_ns = clock_now() + PAUSE_FOR_MAPS * (clock_read(CLOCK_THREAD_CPUTIME_ID) - begin_ns);
}

void sampled_process_read(struct sampled_processes *subjects,
                          bool (*has_records)(const struct sample_source *member, const void *context),
                          const void *context, struct ordered_events *outbox)
{
	VECTOR_EACH (struct sampled_process, subject, &subjects->all) {
		bool is_stale = false;

		if (!cpu_time_read(&subject->exposure, &subjects->use) && !subject->exposure.has_children)
			continue;
		VECTOR_EACH (const struct sample_source, member, &subject->members)
			is_stale |= !has_records(member, context);
		if (is_stale)
			ordered_events_add(outbox, perf_record_create(RECORD_MAPS_STALE, subject->exposure.pid, 0,
			                                              clock_now(), ""));
	}
}
