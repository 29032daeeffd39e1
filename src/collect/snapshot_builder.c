#include "src/collect/snapshot_builder.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/collect/probing.h"
#include "src/collect/profiling.h"
#include "src/collect/sessions/exited_children.h"
#include "src/collect/sessions/run_queue.h"
#include "src/os/fd_limit.h"
#include "src/os/sysfs.h"
#include "src/perf/diagnosis.h"

bool snapshot_builder_open(struct snapshot_builder *survey, const struct live_setup *setup, int epoll_fd,
                           struct error *err)
{
	const struct target *target = setup->target;
	struct context *watch = &survey->roster.watch;
	pid_t command = setup->launch ? setup->launch->pid : 0;

	*watch = (struct context){
		.target = target,
		.follows_closely = target->kind == TARGET_PROCESSES || target->kind == TARGET_COMMAND,
		.awaiting_exec = command != 0,
		.is_detailed = setup->is_detailed,
		.reads_cgroups = setup->reads_cgroups,
		.events = event_list_retain(setup->events),
		.facts = proc_stat_open(),
		.epoll_fd = epoll_fd,
		.next_serial = FIRST_TASK_SERIAL,
		.interval_begin_ns = clock_now(),
		.lockable = locked_memory_init(),
		.descriptor_limit = fd_limit_for_counters(),
		.budget.target = target,
		.own_pid = getpid(),
		.interval_ns = setup->timing.interval_ns,
	};
	budget_set_events(&watch->budget, setup->events);
	sysfs_list_cpus("nohz_full", &watch->tickless_cpus);
	if (target->kind == TARGET_CPUS) {
		survey->cpus = cpu_engine_open(watch, err);
	} else {
		survey->roster.former.task = (struct task){ .serial = SERIAL_FORMER_PROCESSES,
			                                    .kind = ROW_EXITED_EARLIER,
			                                    .name = EXITED_EARLIER_NAME };
		survey->finder = discovery_start(&survey->roster, command, err);
	}
	if (!survey->cpus && !survey->finder)
		return false;
	/* Attaching to many threads takes time. Starting afresh gives them all the same beginning. */
	snapshot_builder_restart(survey);
	if (watch->follows_closely)
		survey->family = tree_totals_open(&survey->roster, command);
	survey->remainder = machine_totals_open(target);
	return true;
}

void snapshot_builder_close(struct snapshot_builder *survey)
{
	profiling_end(&survey->roster.watch);
	probing_end(&survey->roster.watch);
	cpu_engine_close(survey->cpus);
	tree_totals_close(survey->family);
	machine_totals_close(survey->remainder);
	discovery_free(survey->finder);
	process_table_free(&survey->roster);
	proc_stat_close(survey->roster.watch.facts);
	budget_free(&survey->roster.watch.budget);
	vector_free(&survey->roster.watch.open_windows);
	id_list_free(&survey->roster.watch.tickless_cpus);
	event_list_release(survey->roster.watch.events);
}

static void begin_totals(struct snapshot_builder *survey, uint64_t now_ns)
{
	survey->totals_begin_ns = now_ns;
	for (size_t i = 0; i < EVENT_LIMIT; i++)
		survey->counted_since_ns[i] = now_ns;
}

void snapshot_builder_restart(struct snapshot_builder *survey)
{
	if (survey->finder)
		discovery_refresh(survey->finder);
	uint64_t now_ns = survey->cpus ? cpu_engine_restart(survey->cpus) : process_table_restart(&survey->roster);

	if (survey->family)
		tree_totals_restart(survey->family, now_ns);
	if (survey->remainder)
		machine_totals_restart(survey->remainder);
	if (survey->roster.watch.is_detailed)
		proc_stat_read_machine(survey->roster.watch.facts);
	begin_totals(survey, now_ns);
	survey->own_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

/* Returns their CPU time. */
static double publish_tasks(struct snapshot_builder *survey, struct snapshot *snapshot, const struct task_acct *reaped)
{
	struct process_table *roster = &survey->roster;
	struct count exited[SLOT_LIMIT] = { 0 };

	if (survey->family)
		tree_totals_measure(survey->family);
	run_queue_find_woken(roster, &survey->idle_turn);
	process_table_measure(roster);
	run_queue_resolve(roster);
	/* After the reading, so that the time this takes does not shift it. A newborn task comes with its figures. */
	discovery_refresh(survey->finder);
	discovery_dismiss(survey->finder);
	exited_children_catch_up(roster);
	if (survey->family)
		tree_totals_stand_in_for_tally(survey->family);
	process_table_settle(roster);
	exited_children_settle(roster, survey->family ? exited : NULL);
	if (survey->family) {
		bool missed_child = roster->missed_child;

		profiling_learn_of_family(roster, (uint64_t)tree_totals_settle(survey->family, exited), missed_child);
	}
	if (survey->remainder)
		machine_totals_publish(survey->remainder, roster, snapshot);
	if (survey->family && reaped)
		tree_totals_complete(survey->family, reaped);
	if (survey->family)
		tree_totals_publish(survey->family, snapshot);
	process_table_publish(roster, snapshot);
	double cpu_ns = process_table_book_overhead(roster, snapshot->end_ns - snapshot->begin_ns);

	process_table_expire(roster, snapshot->end_ns);
	return cpu_ns;
}

struct snapshot *snapshot_builder_snapshot(struct snapshot_builder *survey, uint64_t now_ns,
                                           const struct task_acct *reaped)
{
	struct context *watch = &survey->roster.watch;
	struct snapshot *snapshot = snapshot_create(watch->events);
	uint64_t own_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	double target_cpu_ns = 0;

	snapshot->time = clock_unix_seconds();
	snapshot->begin_ns = watch->interval_begin_ns;
	snapshot->end_ns = now_ns;
	snapshot->totals_begin_ns = survey->totals_begin_ns;
	memcpy(snapshot->counted_since_ns, survey->counted_since_ns, sizeof snapshot->counted_since_ns);
	snapshot->own_cpu_ns = own_cpu_ns - survey->own_cpu_ns;
	survey->own_cpu_ns = own_cpu_ns;

	if (survey->cpus)
		cpu_engine_publish(survey->cpus, snapshot);
	else
		target_cpu_ns = publish_tasks(survey, snapshot, reaped);
	if (watch->is_detailed)
		snapshot->machine = proc_stat_read_machine(watch->facts);
	watch->interval_begin_ns = now_ns;
	watch->births = 0;
	watch->threads_coming = 0;
	profiling_end_interval(&survey->roster);
	probing_end_interval(&survey->roster);
	snapshot->overhead = budget_end_interval(&watch->budget, target_cpu_ns);
	return snapshot;
}

void snapshot_builder_suspend(struct snapshot_builder *survey, bool is_suspended)
{
	if (!is_suspended) {
		process_table_bar_counters(&survey->roster, &survey->roster.watch.is_suspended, false);
		profiling_resume(&survey->roster);
		probing_resume(&survey->roster.watch);
		return;
	}
	probing_suspend(&survey->roster.watch);
	profiling_suspend(&survey->roster);
	process_table_bar_counters(&survey->roster, &survey->roster.watch.is_suspended, true);
	if (survey->family)
		tree_totals_suspend(survey->family);
}

void snapshot_builder_zero(struct snapshot_builder *survey)
{
	uint64_t now_ns = survey->roster.watch.interval_begin_ns;

	process_table_zero(&survey->roster, now_ns);
	if (survey->family)
		tree_totals_zero(survey->family, now_ns);
	if (survey->remainder)
		row_builder_forget(&survey->remainder->sheet);
	if (survey->cpus)
		cpu_engine_zero(survey->cpus, now_ns);
	begin_totals(survey, now_ns);
}

static void carry_beginnings(struct snapshot_builder *survey, const struct event_list *from,
                             const struct event_list *to)
{
	uint64_t old[EVENT_LIMIT];

	memcpy(old, survey->counted_since_ns, sizeof old);
	for (size_t i = 0; i < to->count; i++) {
		int origin = event_list_find(from, to->events[i].id);

		survey->counted_since_ns[i] = origin < 0 ? survey->roster.watch.interval_begin_ns : old[origin];
		if (to->events[i].figure == FIGURE_CPU_NS) /* CPU time is measured whether or not it is asked for. */
			survey->counted_since_ns[i] = survey->totals_begin_ns;
	}
}

bool snapshot_builder_switch(struct snapshot_builder *survey, struct event_list *events, struct error *err)
{
	struct context *watch = &survey->roster.watch;
	struct event_list *from = watch->events;
	long growth = survey->cpus ? cpu_engine_descriptor_growth(survey->cpus, events)
	                           : process_table_descriptor_growth(&survey->roster, events);

	if (growth > 0 && (uint64_t)growth > fd_limit_left())
		return diagnosis_no_session(EMFILE, err);
	carry_beginnings(survey, from, events);
	if (survey->family)
		tree_totals_switch(survey->family, events);
	if (survey->remainder)
		row_builder_switch(&survey->remainder->sheet, from, events);
	budget_set_events(&watch->budget, events);
	watch->events = event_list_retain(events);
	if (survey->cpus)
		cpu_engine_switch(survey->cpus, from);
	process_table_switch(&survey->roster, from);
	event_list_release(from);
	return true;
}

static bool is_news(bool happened, bool *told)
{
	bool news = happened && !*told;

	*told |= happened;
	return news;
}

static char *next_trouble(struct snapshot_builder *survey)
{
	const struct context *watch = &survey->roster.watch;
	const struct counter_failures *trouble = &watch->trouble;
	int position = event_list_find(watch->events, trouble->refused_event);
	struct error why;

	if (position >= 0 && trouble->refused_event > survey->told_of_event) {
		survey->told_of_event = trouble->refused_event;
		diagnosis_no_event(&watch->events->events[position], trouble->refusal, &why);
		return alloc_format("%s is not counted on some %s: %s", watch->events->events[position].name,
		                    survey->cpus ? "CPUs" : "threads", why.message);
	}
	if (is_news(trouble->has_split, &survey->told_of_split))
		return alloc_string("a group of events got no turn on the counters and was split, so its ratios are "
		                    "estimates; stop whatever else holds counters, or count fewer events");
	return NULL;
}

char *snapshot_builder_next_notice(struct snapshot_builder *survey)
{
	const struct context *watch = &survey->roster.watch;
	struct error why;

	if (is_news(true, &survey->checked_kernel) && !diagnosis_check_kernel(&why))
		return alloc_format("some figures and names may be missing: %s", why.message);
	if (is_news(watch->ran_out_of_descriptors, &survey->told_of_descriptors)) {
		diagnosis_no_session(EMFILE, &why);
		return alloc_format("some threads have no counters: %s", why.message);
	}
	if (is_news(watch->was_denied && event_list_needs_sessions(watch->events), &survey->told_of_denial)) {
		diagnosis_no_session(EACCES, &why);
		return alloc_format("some threads have no counters: %s", why.message);
	}
	if (is_news(watch->ran_out_of_locked_memory && watch->follows_closely, &survey->told_of_locked_memory)) {
		diagnosis_no_locked_memory(&why);
		return alloc_format("new threads are found by polling, a little later: %s", why.message);
	}
	if (is_news(watch->budget.total.spared && watch->budget.windowed->count, &survey->told_of_budget))
		return alloc_format("counters would slow some threads by over %g%%, so the events that /proc lacks are "
		                    "scaled up from short windows there; raise --budget, or give --budget off",
		                    100 * budget_counting_limit(&watch->budget));
	char *of_sampler = watch->sampler ? sampler_next_notice(watch->sampler) : NULL;

	return of_sampler ? of_sampler : next_trouble(survey);
}

char *snapshot_builder_describe_cost(const struct snapshot_builder *survey)
{
	const double noticeable_share = 0.03;
	const double noticeable_ns = 20.0 * NS_PER_MS;
	const struct target_overhead *cost = &survey->roster.watch.budget.total;

	if (cost->worst_share < noticeable_share || cost->cpu_ns < noticeable_ns)
		return NULL;
	return alloc_format("measuring has slowed the target by an estimated %.0f%%; give --budget 2 to make that less",
	                    100 * cost->worst_share);
}

bool snapshot_builder_is_over(const struct snapshot_builder *survey)
{
	const struct target *target = survey->roster.watch.target;

	return target->ids.count > 0 && target->names.count == 0 && process_table_named_have_ended(&survey->roster);
}
