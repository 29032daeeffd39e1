#include "src/live/profiling.h"

#include "src/kernel/procfs.h"
#include "src/kernel/sysfs.h"

/* The CPUs to sample, or none if it goes by threads. */
static void list_cpus(const struct target *target, const struct sampling *sampling, struct id_list *cpus)
{
	const struct task *focus = &sampling->focus;
	/* In a container, a CPU would show all the tasks outside, without names. */
	bool takes_machine = target->kind == TARGET_ALL && !focus->serial && !sampling->off_cpu &&
	                     procfs_sees_whole_machine() && perf_try_cpu_permission() == 0;

	if (focus->serial && focus->kind == ROW_CPU) {
		id_list_push(cpus, focus->processor);
	} else if (target->kind == TARGET_CPUS && target->cpus.count) {
		for (size_t i = 0; i < target->cpus.count; i++)
			id_list_push(cpus, target->cpus.ids[i]);
	} else if (target->kind == TARGET_CPUS || takes_machine) {
		sysfs_list_cpus("present", cpus);
	}
}

static size_t count_busy(const struct vector *threads)
{
	size_t count = 0;

	VECTOR_EACH (const struct thread, thread, threads)
		count += thread_is_busy(thread);
	return count;
}

static void list_threads(const struct roster *roster, const struct task *focus, enum thread_role role,
                         struct vector *threads)
{
	VECTOR_EACH (const struct process, process, &roster->processes)
		VECTOR_EACH (struct thread, thread, &process->threads)
			if (thread_is_watched(thread) && !thread->counted_to_exit &&
			    thread_role_in(thread, &roster->watch, focus) == role) {
				/* Those that run come first, in case memory does not suffice for all. */
				if (thread_is_busy(thread))
					vector_unshift(threads, thread);
				else
					vector_push(threads, thread);
			}
}

static bool try_request(const struct sampling *sampling, const struct sampler_setup *setup, const struct id_list *cpus,
                        const struct vector *threads, struct error *err)
{
	const struct thread *first = threads->count ? threads->items[0] : NULL;
	bool has_focus = sampling->focus.serial;

	if (cpus->count && sampling->off_cpu)
		return error_usage(err, "waits belong to threads and not to CPUs; use --off-cpu without -C");
	if (has_focus && !cpus->count && !first)
		return error_set(err, "%s has exited; select a task that lives", sampling->focus.name);
	/* Among many tasks, some may be another user's. */
	return sampler_try(sampling, setup, has_focus && first ? first->sheet.task.tid : 0, -1, err);
}

static void add_threads(struct roster *roster, struct vector *threads)
{
	struct watch *watch = &roster->watch;

	list_threads(roster, &watch->focus, THREAD_SIBLING, threads);
	VECTOR_EACH (const struct thread, thread, threads)
		thread_join_sampler(thread, watch, false);
}

bool profiling_begin(struct roster *roster, const struct sampling *sampling, struct analyser *analyser, uint64_t wake,
                     struct error *err)
{
	struct watch *watch = &roster->watch;
	struct id_list cpus = { 0 };
	struct vector threads = { 0 };

	list_cpus(watch->target, sampling, &cpus);
	if (cpus.count == 0)
		list_threads(roster, &sampling->focus, THREAD_SAMPLED, &threads);
	struct sampler_setup setup = { analyser,
		                       &watch->lockable,
		                       watch->epoll_fd,
		                       wake,
		                       cpus.count + threads.count,
		                       count_busy(&threads),
		                       .by_thread = !watch_takes_all_threads(watch) ||
		                                    (sampling->focus.serial && sampling->focus.kind == ROW_THREAD),
		                       .misses_siblings = !watch_takes_all_threads(watch) };
	bool works = try_request(sampling, &setup, &cpus, &threads, err);

	if (works) {
		profiling_end(watch);
		watch->sampler = sampler_open(sampling, &setup, err);
		watch->focus = sampling->focus;
		watch->sampled_since_ns = watch->awaiting_exec ? 0 : clock_now();
		watch->samples_threads = watch->sampler && cpus.count == 0;
		for (size_t i = 0; watch->sampler && i < cpus.count; i++)
			sampler_add_cpu(watch->sampler, cpus.ids[i]);
		add_threads(roster, &threads);
		works = watch->sampler && sampler_has_begun(watch->sampler, err);
		if (!works)
			profiling_end(watch);
	}
	id_list_free(&cpus);
	vector_free(&threads);
	return works;
}

void profiling_end(struct watch *watch)
{
	sampler_close(watch->sampler);
	watch->sampler = NULL;
	watch->samples_threads = false;
}

void profiling_learn_of_family(struct roster *roster, uint64_t cpu_ns, bool missed_child)
{
	const struct watch *watch = &roster->watch;

	if (watch->samples_threads && !watch->focus.serial)
		sampler_learn_of_family(watch->sampler,
		                        watch->sampled_since_ns <= watch->interval_begin_ns ? cpu_ns : 0, missed_child);
}

void profiling_end_interval(struct roster *roster)
{
	struct watch *watch = &roster->watch;

	if (!watch->sampler)
		return;
	sampler_end_interval(watch->sampler);
	if (!watch->samples_threads || !sampler_lacks_buffers(watch->sampler))
		return;
	VECTOR_EACH (const struct process, process, &roster->processes)
		VECTOR_EACH (const struct thread, thread, &process->threads)
			if (thread->busy && thread_is_watched(thread))
				sampler_favour(watch->sampler, thread->sheet.task.tid);
}
