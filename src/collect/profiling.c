#include "src/collect/profiling.h"

#include "src/model/group.h"
#include "src/os/procfs.h"
#include "src/os/sysfs.h"

/* Lets a short command have its first tens of thousands of system calls counted exactly. */
static const double grace_for_syscalls_ns = 40.0 * NS_PER_MS;

static const struct task *focus_of(const struct profiling *profiling)
{
	return &sampler_sampling(profiling->sampler)->focus;
}

static void on_start(struct thread_observer *observer, const struct thread *thread, bool is_newborn)
{
	struct profiling *profiling = (struct profiling *)observer;

	if (!profiling->samples_tasks || !process_table_is_in_focus(profiling->table, thread, focus_of(profiling)))
		return;
	if (focus_of(profiling)->kind == ROW_GROUP)
		id_map_put(&profiling->group_threads, thread->row.task.tid, (void *)thread);
	sampler_add_thread(profiling->sampler, &(struct sampler_thread){ &thread->row.task, is_newborn,
	                                                                 profiling->table->context->awaiting_exec });
}

static void on_end(struct thread_observer *observer, const struct thread *thread, bool exited)
{
	struct profiling *profiling = (struct profiling *)observer;

	id_map_remove(&profiling->group_threads, thread->row.task.tid, thread);
	if (profiling->samples_tasks && id_map_find(&profiling->table->live_threads, thread->row.task.tid) == thread)
		sampler_remove_thread(profiling->sampler, thread->row.task.tid);
}

/* A process joins or leaves a group when it changes its name, its user, its cgroup or its parent. */
static void follow_group(struct profiling *profiling)
{
	VECTOR_EACH (const struct process, process, &profiling->table->processes) {
		VECTOR_EACH (const struct thread, thread, &process->threads) {
			if (!row_builder_is_live(&thread->row) || thread->is_exiting)
				continue;
			bool is_member = process_table_is_in_focus(profiling->table, thread, focus_of(profiling));
			bool is_sampled = id_map_find(&profiling->group_threads, thread->row.task.tid) != NULL;

			if (is_member && !is_sampled)
				on_start(&profiling->observer, thread, false);
			else if (is_sampled && !is_member)
				on_end(&profiling->observer, thread, false);
		}
	}
}

static bool has_thread_events(const struct thread_observer *observer)
{
	const struct profiling *profiling = (const struct profiling *)observer;

	return profiling->sampler && sampler_is_on_threads(profiling->sampler);
}

void profiling_init(struct profiling *profiling, struct process_table *table, struct waiting *waiting)
{
	*profiling =
		(struct profiling){ { on_start, on_end, NULL, has_thread_events }, .table = table, .waiting = waiting };
	vector_push(&table->observers, &profiling->observer);
}

bool profiling_takes_machine(const struct target *target, const struct sampling *sampling)
{
	/* In a container, the sampler is to keep only the samples of the container's tasks. */
	return target->kind == TARGET_ALL && !sampling->focus.serial && !sampling_has_waits(sampling) &&
	       !sampling->of_syscalls && procfs_sees_whole_machine() && perf_try_cpu_permission() == 0;
}

/* The CPUs whose every task is to be sampled; none if the request is for certain tasks. */
static void list_cpus(const struct target *target, const struct sampling *sampling, struct id_list *cpus)
{
	const struct task *focus = &sampling->focus;

	if (focus->serial && focus->kind == ROW_CPU) {
		id_list_push(cpus, focus->processor);
	} else if (target->kind == TARGET_CPUS && target->cpus.count) {
		for (size_t i = 0; i < target->cpus.count; i++)
			id_list_push(cpus, target->cpus.ids[i]);
	} else if (target->kind == TARGET_CPUS || profiling_takes_machine(target, sampling)) {
		sysfs_list_cpus("present", cpus);
	}
}

static bool try_request(const struct sampling *sampling, const struct sampler_setup *setup, const struct id_list *cpus,
                        const struct vector *threads, struct error *err)
{
	const struct thread *first = threads->count ? threads->items[0] : NULL;
	bool has_focus = sampling->focus.serial;

	if (cpus->count && sampling_has_waits(sampling))
		return error_usage(err, "waits belong to threads and not to CPUs; use --%s without -C",
		                   sampling->wall ? "wall" : "off-cpu");
	if (has_focus && !cpus->count && !first)
		return error_set(err, "%s has exited; select a task that lives", sampling->focus.name);
	/* Without a focus the trial is on pfmtop itself, since some of many tasks may be another user's. */
	return sampling->has_no_event ||
	       sampler_try(sampling, setup, has_focus && first ? first->row.task.tid : 0, -1, err);
}

static double allowance_for(const struct context *context, const struct sampling *sampling)
{
	return overhead_budget_allowance(&context->budget, COST_SAMPLING,
	                                 sampling->is_explicit && target_is_named(context->target));
}

static struct sampler_setup describe_target(struct context *context, const struct sampling *sampling,
                                            const struct vector *threads)
{
	const struct target *target = context->target;
	bool has_focus = sampling->focus.serial;
	enum group_by by = group_kind(sampling->focus.serial);
	/* A child starts in its parent's cgroup and tree, and with its user. Most soon take another name. */
	bool has_children = by == GROUP_BY_USER || by == GROUP_BY_CGROUP || by == GROUP_BY_TREE;
	size_t busy_threads = 0;

	VECTOR_EACH (const struct thread, thread, threads)
		busy_threads += thread_has_run_lately(thread);
	return (struct sampler_setup){
		.locked_memory = &context->locked_memory,
		.epoll_fd = context->epoll_fd,
		.grace_ns = sampling->of_syscalls && context->awaiting_exec && !target->has_budget
		                    ? grace_for_syscalls_ns
		                    : 0,
		.budget = allowance_for(context, sampling),
		.expected_threads = threads->count,
		.busy_threads = busy_threads,
		.by_thread = !target_has_whole_processes(target) || (has_focus && sampling->focus.kind == ROW_THREAD),
		.follows_children = (!has_focus || has_children) && target_has_whole_processes(target),
		.children_may_leave = target->kind == TARGET_USER || target->kind == TARGET_CGROUP ||
		                      by == GROUP_BY_USER || by == GROUP_BY_CGROUP,
		.takes_every_task = !has_focus && target->kind == TARGET_ALL,
		.holds_new_tasks = target->follow_exact,
		.may_open_cpus = perf_try_cpu_permission() == 0,
	};
}

static bool open_sampler(struct profiling *profiling, const struct sampling *sampling,
                         const struct sampler_setup *setup, const struct id_list *cpus, const struct vector *threads,
                         struct error *err)
{
	profiling->sampler = sampler_open(sampling, setup, cpus, err);
	profiling->samples_tasks = profiling->sampler && cpus->count == 0;
	VECTOR_EACH (const struct thread, thread, threads)
		on_start(&profiling->observer, thread, false);
	return profiling->sampler && sampler_check_started(profiling->sampler, err);
}

static bool poll_waits(struct profiling *profiling, const struct sampling *sampling, struct analyser *analyser,
                       struct error *err)
{
	const struct context *context = profiling->table->context;
	bool may_name_pfmtop = sampling->focus.serial ? sampling->focus.kind != ROW_GROUP : context->target->ids.count;

	if (!waiting_serve_profile(profiling->waiting, sampling, err))
		return false;
	profiling->analyser = analyser;
	profiling->bounds =
		(struct wall_bounds){ clock_now(), context->awaiting_exec, may_name_pfmtop ? 0 : context->own_pid };
	profiling->status = (struct sampling_status){ true, .begin_ns = clock_now(), .end_ns = clock_now(),
		                                      .unsampleable = count_unknown(VALUE_NOT_COUNTED, 0),
		                                      .missed = count_unknown(VALUE_NOT_COUNTED, 0) };
	return true;
}

bool profiling_begin(struct profiling *profiling, const struct sampling *sampling, struct analyser *analyser,
                     uint64_t epoll_tag, struct error *err)
{
	struct context *context = profiling->table->context;
	struct id_list cpus = { 0 };
	struct vector threads = { 0 };

	list_cpus(context->target, sampling, &cpus);
	if (cpus.count == 0)
		process_table_list_threads(profiling->table, &sampling->focus, &threads);
	struct sampler_setup setup = describe_target(context, sampling, &threads);

	setup.analyser = analyser;
	setup.epoll_tag = epoll_tag;
	bool works = try_request(sampling, &setup, &cpus, &threads, err);

	if (works) {
		profiling_end(profiling);
		works = (sampling->has_no_event ? analyser_begin(analyser, sampling, err)
		                                : open_sampler(profiling, sampling, &setup, &cpus, &threads, err)) &&
		        (!sampling->polls_waits || poll_waits(profiling, sampling, analyser, err));
		/* No rate bounds the cost of system calls: a window lasts until the collector gets a CPU. */
		if (works && sampling->of_syscalls && setup.budget > 0)
			profiling->priority = thread_priority_raise();
		profiling->since_ns = context->awaiting_exec ? 0 : clock_now();
		if (!works)
			profiling_end(profiling);
	}
	id_list_free(&cpus);
	vector_free(&threads);
	return works || error_prefix(err, "cannot sample %s", sampling_subject(sampling));
}

static void add_overhead_to_budget(struct profiling *profiling)
{
	struct sampler_cost cost = sampler_take_cost(profiling->sampler);

	overhead_budget_add_cost(&profiling->table->context->budget, COST_SAMPLING, cost.cpu_ns, cost.worst_share);
}

void profiling_end(struct profiling *profiling)
{
	profiling->status.is_running = false;
	if (profiling->analyser && !profiling->sampler)
		analyser_publish(profiling->analyser, &profiling->status);
	if (profiling->analyser)
		waiting_serve_profile(profiling->waiting, NULL, NULL);
	profiling->analyser = NULL;
	if (!profiling->sampler)
		return;
	add_overhead_to_budget(profiling);
	sampler_close(profiling->sampler);
	thread_priority_restore(&profiling->priority);
	id_map_clear(&profiling->group_threads);
	profiling->sampler = NULL;
	profiling->samples_tasks = profiling->table->context->budget.samples_threads_in_full = false;
}

void profiling_end_interval(struct profiling *profiling, struct snapshot *snapshot,
                            const struct interval_totals *totals)
{
	const struct context *context = profiling->table->context;
	struct sampler *sampler = profiling->sampler;

	profiling->status.end_ns = snapshot->end_ns;
	if (profiling->analyser)
		analyser_feed_interval(profiling->analyser, snapshot, &profiling->bounds);
	if (profiling->analyser && !sampler)
		analyser_publish(profiling->analyser, &profiling->status);
	if (!sampler)
		return;
	if (profiling->samples_tasks && focus_of(profiling)->kind == ROW_GROUP)
		follow_group(profiling);
	if (profiling->samples_tasks && !focus_of(profiling)->serial && target_includes_descendants(context->target))
		sampler_add_tree_time(
			sampler, profiling->since_ns <= context->interval_begin_ns ? (uint64_t)totals->tree_cpu_ns : 0,
			totals->missed_child);
	add_overhead_to_budget(profiling);
	double allowance = allowance_for(context, sampler_sampling(sampler));

	sampler_end_interval(sampler, allowance, context->interval_ns);
	profiling->table->context->budget.samples_threads_in_full =
		allowance == 0 && sampler_is_on_threads(sampler) && !focus_of(profiling)->serial &&
		sampler_sampling(sampler)->event.is_clock && sampler_sampling(sampler)->on_full == ON_FULL_DRAIN;
	if (!profiling->samples_tasks || !sampler_lacks_buffers(sampler))
		return;
	VECTOR_EACH (const struct process, process, &profiling->table->processes)
		VECTOR_EACH (const struct thread, thread, &process->threads)
			if (thread->is_busy && row_builder_is_live(&thread->row))
				sampler_prioritize(sampler, thread->row.task.tid);
}
