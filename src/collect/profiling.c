#include "src/collect/profiling.h"

#include "src/os/procfs.h"
#include "src/os/sysfs.h"

/* The CPUs to sample, or none if it goes by threads. */
static void list_cpus(const struct target *target, const struct sampling *sampling, struct id_list *cpus)
{
	const struct task *focus = &sampling->focus;
	/* In a container, the sampler is to keep the samples of its tasks only. */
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

static void list_threads(const struct process_table *roster, const struct task *focus, struct vector *threads)
{
	VECTOR_EACH (const struct process, process, &roster->processes)
		VECTOR_EACH (struct thread, thread, &process->threads)
			if (thread_is_watched(thread) && !thread->counted_to_exit &&
			    thread_is_in_focus(thread, &roster->watch, focus)) {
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

static double allowance_for(const struct context *watch, const struct sampling *sampling)
{
	enum target_kind kind = watch->target->kind;
	bool names_target = kind == TARGET_PROCESSES || kind == TARGET_THREADS || kind == TARGET_COMMAND;

	return budget_allowance(&watch->budget, COST_SAMPLING, sampling->is_explicit && names_target);
}

static struct sampler_setup describe_target(struct context *watch, const struct sampling *sampling)
{
	enum target_kind kind = watch->target->kind;
	bool has_focus = sampling->focus.serial;

	return (struct sampler_setup){
		.locked_memory = &watch->lockable,
		.epoll_fd = watch->epoll_fd,
		.budget = allowance_for(watch, sampling),
		.by_thread = !context_takes_all_threads(watch) || (has_focus && sampling->focus.kind == ROW_THREAD),
		.follows_children = !has_focus && context_takes_all_threads(watch),
		.children_may_leave = kind == TARGET_USER || kind == TARGET_CGROUP,
		.takes_every_task = !has_focus && kind == TARGET_ALL,
		.holds_new_tasks = watch->target->follow_exact,
		.may_open_cpus = perf_try_cpu_permission() == 0,
	};
}

static void book_cost(struct context *watch)
{
	struct sampler_cost cost = watch->sampler ? sampler_take_cost(watch->sampler) : (struct sampler_cost){ 0 };

	budget_add_cost(&watch->budget, COST_SAMPLING, cost.cpu_ns, cost.worst_share);
}

bool profiling_begin(struct process_table *roster, const struct sampling *sampling, struct analyser *analyser,
                     uint64_t wake, struct error *err)
{
	struct context *watch = &roster->watch;
	struct id_list cpus = { 0 };
	struct vector threads = { 0 };

	list_cpus(watch->target, sampling, &cpus);
	if (cpus.count == 0)
		list_threads(roster, &sampling->focus, &threads);
	struct sampler_setup setup = describe_target(watch, sampling);

	setup.analyser = analyser;
	setup.epoll_tag = wake;
	setup.expected_threads = threads.count;
	setup.busy_threads = count_busy(&threads);
	bool works = try_request(sampling, &setup, &cpus, &threads, err);

	if (works) {
		profiling_end(watch);
		watch->sampler = sampler_open(sampling, &setup, &cpus, err);
		watch->focus = sampling->focus;
		watch->sampled_since_ns = watch->awaiting_exec ? 0 : clock_now();
		watch->samples_threads = watch->sampler && cpus.count == 0;
		VECTOR_EACH (const struct thread, thread, &threads)
			thread_join_sampler(thread, watch, false);
		works = watch->sampler && sampler_check_started(watch->sampler, err);
		if (!works)
			profiling_end(watch);
	}
	id_list_free(&cpus);
	vector_free(&threads);
	return works;
}

void profiling_end(struct context *watch)
{
	book_cost(watch);
	sampler_close(watch->sampler);
	watch->sampler = NULL;
	watch->samples_threads = false;
}

void profiling_learn_of_family(struct process_table *roster, uint64_t cpu_ns, bool missed_child)
{
	const struct context *watch = &roster->watch;

	if (watch->samples_threads && !watch->focus.serial)
		sampler_add_tree_time(watch->sampler, watch->sampled_since_ns <= watch->interval_begin_ns ? cpu_ns : 0,
		                      missed_child);
}

void profiling_end_interval(struct process_table *roster)
{
	struct context *watch = &roster->watch;

	if (!watch->sampler)
		return;
	book_cost(watch);
	sampler_end_interval(watch->sampler, allowance_for(watch, sampler_sampling(watch->sampler)),
	                     watch->interval_ns);
	if (!watch->samples_threads || !sampler_lacks_buffers(watch->sampler))
		return;
	VECTOR_EACH (const struct process, process, &roster->processes)
		VECTOR_EACH (const struct thread, thread, &process->threads)
			if (thread->busy && thread_is_watched(thread))
				sampler_prioritize(watch->sampler, thread->sheet.task.tid);
}

void profiling_suspend(struct process_table *roster)
{
	if (roster->watch.sampler)
		sampler_suspend(roster->watch.sampler);
}

void profiling_resume(struct process_table *roster)
{
	if (roster->watch.sampler)
		sampler_resume(roster->watch.sampler);
}
