#include "src/profile/sampling/sampled_process.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/os/procfs.h"

enum {
	MAX_EAGER_MAPS = 256, /* The maps of any more that already run are read when they have a sample. */
	PAUSE_FOR_MAPS = 50, /* Times as long as reading them took, which can hold up a change to them. */
};

static pid_t id_of(const struct sampled_process *process)
{
	return process->cpu_time.tid ? process->cpu_time.tid : process->cpu_time.pid;
}

void sampled_process_free(struct sampled_processes *processes)
{
	vector_free(&processes->all);
}

static void send_maps(const struct sample_source *source, enum record_kind kind, struct ordered_events *queue)
{
	uint64_t now_ns = clock_now();
	char *maps = procfs_read_maps(source->pid, source->place.tid);

	if (maps && *maps)
		ordered_events_add(queue, perf_record_create(kind, source->pid, source->place.tid, now_ns, maps));
	free(maps);
}

void sampled_process_send_maps(const struct sampled_processes *processes, const struct sample_source *source,
                               bool is_newborn, struct ordered_events *queue)
{
	/* A short-lived process would be gone by the time that the analyser came to look. */
	if (is_newborn || processes->all.count <= MAX_EAGER_MAPS)
		send_maps(source, RECORD_MAPS, queue);
}

struct sampled_process *sampled_process_find(const struct sampled_processes *processes, pid_t pid, pid_t tid)
{
	return id_map_find(&processes->by_id, processes->by_thread ? tid : pid);
}

bool sampled_process_has_pid(const struct sampled_processes *processes, pid_t pid)
{
	if (!processes->by_thread)
		return id_map_find(&processes->by_id, pid);
	VECTOR_EACH (const struct sampled_process, process, &processes->all)
		if (process->cpu_time.pid == pid)
			return true;
	return false;
}

bool sampled_process_add(struct sampled_processes *processes, struct sample_source *source, bool is_newborn)
{
	struct sampled_process *process = sampled_process_find(processes, source->pid, source->place.tid);
	bool is_new = !process;

	if (is_new) {
		process = alloc_zeroed(1, sizeof *process);
		process->cpu_time =
			cpu_time_open(source->pid, processes->by_thread ? source->place.tid : 0, is_newborn);
		process->since_ns = source->at_exec ? UINT64_MAX : 0;
		process->reviewed_ns = clock_now();
		process->reviewed_cpu_ns = process->cpu_time.last.ns;
		vector_push(&processes->all, process);
		id_map_put(&processes->by_id, id_of(process), process);
	}
	vector_push(&process->sources, source);
	source->process = process;
	return is_new;
}

void sampled_process_remove(struct sampled_processes *processes, struct sample_source *source)
{
	struct sampled_process *process = source->process;

	if (!process)
		return;
	source->process = NULL;
	vector_remove(&process->sources, source);
	if (process->sources.count == 0 || source->place.tid == id_of(process))
		cpu_time_read(&process->cpu_time, &processes->totals);
	if (process->sources.count > 0)
		return;
	cpu_time_close(&process->cpu_time, &processes->totals);
	id_map_remove(&processes->by_id, id_of(process), process);
	vector_remove(&processes->all, process);
	vector_free(&process->sources);
	free(process);
}

void sampled_process_update_maps(struct sampled_processes *processes, struct ordered_events *queue)
{
	if (!processes->with_data || clock_now() < processes->maps_due_ns)
		return;
	uint64_t begin_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);

	VECTOR_EACH (struct sampled_process, process, &processes->all) {
		if (process->has_new_samples)
			send_maps(process->sources.items[0], RECORD_MAPS_UPDATE, queue);
		process->has_new_samples = false;
	}
	processes->maps_due_ns = clock_now() + PAUSE_FOR_MAPS * (clock_read(CLOCK_THREAD_CPUTIME_ID) - begin_ns);
}

void sampled_process_read(struct sampled_processes *processes,
                          bool (*has_records)(const struct sample_source *source, const void *context),
                          const void *context, struct ordered_events *queue)
{
	VECTOR_EACH (struct sampled_process, process, &processes->all) {
		bool is_stale = false;

		if (!cpu_time_read(&process->cpu_time, &processes->totals) && !process->cpu_time.has_children)
			continue;
		VECTOR_EACH (const struct sample_source, source, &process->sources)
			is_stale |= !has_records(source, context);
		if (is_stale)
			ordered_events_add(queue, perf_record_create(RECORD_MAPS_STALE, process->cpu_time.pid, 0,
			                                             clock_now(), ""));
	}
}
