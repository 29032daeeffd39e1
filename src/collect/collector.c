#include "src/collect/collector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/signals.h"
#include "src/calls/probe_rounds.h"
#include "src/collect/command/child_monitor.h"
#include "src/collect/notices.h"
#include "src/collect/source_commands.h"
#include "src/os/fd_limit.h"
#include "src/os/pidfd.h"
#include "src/os/ptrace.h"

enum {
	/* While the front end is this many updates behind, the interval grows longer instead of the queue. */
	BACKLOG_LIMIT = 16
};

struct collector {
	const struct live_setup *setup;
	struct mailbox *commands;
	struct snapshot_builder builder;
	struct source_commands requests;
	struct interval_timer schedule;
	struct child_monitor children;
	struct notices notices;
	int epoll_fd, timer_fd;
	struct id_list pidfds; /* Descriptors, not ids. */
	bool has_exec_result; /* The started command has called exec, or has failed to. */
	uint64_t start_ns; /* When measuring is to begin; NEVER once it has. */
	uint64_t stop_ns, timer_ns;
};

static bool listen_to(struct collector *collector, int fd, enum epoll_tag tag, pid_t id, uint32_t flags)
{
	struct epoll_event interest = { .events = EPOLLIN | flags, .data.u64 = (uint64_t)tag << 32 | (uint32_t)id };

	return fd >= 0 && epoll_ctl(collector->epoll_fd, EPOLL_CTL_ADD, fd, &interest) == 0;
}

static void handle_ready(struct collector *collector, enum epoll_tag tag, uint32_t id, uint32_t events)
{
	struct snapshot_builder *builder = &collector->builder;

	if (tag == EPOLL_TAG_ENGINE)
		builder->engine->ops->handle_ready(builder->engine, id, events & EPOLLHUP);
	else if (tag == EPOLL_TAG_PIDFD)
		builder->engine->ops->read_task(builder->engine, (pid_t)id);
	else if (tag == EPOLL_TAG_SAMPLER && builder->profiling.sampler)
		sampler_handle_ring(builder->profiling.sampler, id, events & (EPOLLHUP | EPOLLERR));
	else if (tag == EPOLL_TAG_PROBER && builder->probing.prober)
		probe_rounds_handle_ring(builder->probing.prober, (pid_t)id, events);
}

static void take_commands(struct collector *collector)
{
	for (struct command *command; (command = mailbox_take(collector->commands)); free(command)) {
		if (command->kind == COMMAND_STOP)
			collector->stop_ns =
				min_u64(collector->stop_ns, clock_now() + (collector->setup->launch ? command->ns : 0));
		else
			source_commands_obey(&collector->requests, command);
	}
}

/* Handles what happens next, or returns at `deadline_ns`. */
static void wait_once(struct collector *collector, uint64_t deadline_ns)
{
	struct epoll_event events[64];
	unsigned ready_tags = 0;

	if (deadline_ns != collector->timer_ns) {
		struct itimerspec setting = { .it_value = clock_to_timespec(deadline_ns == NEVER ? 0 : deadline_ns) };

		timerfd_settime(collector->timer_fd, TFD_TIMER_ABSTIME, &setting, NULL);
		collector->timer_ns = deadline_ns;
	}
	int count = epoll_wait(collector->epoll_fd, events, COUNT_OF(events), collector->children.has_pending ? 0 : -1);

	for (int i = 0; i < count; i++) {
		enum epoll_tag tag = (enum epoll_tag)(events[i].data.u64 >> 32);

		ready_tags |= 1U << tag;
		handle_ready(collector, tag, (uint32_t)events[i].data.u64, events[i].events);
	}
	if (ready_tags & 1U << EPOLL_TAG_TIMER)
		collector->timer_ns = 0; /* Arming the timer again also resets it. */
	collector->has_exec_result |= ready_tags & 1U << EPOLL_TAG_EXEC;
	collector->children.has_pending |= ready_tags & 1U << EPOLL_TAG_CHILDREN;
	/* Commands come after the rings, which may belong to a sampler that a command replaces. */
	if (ready_tags & 1U << EPOLL_TAG_COMMANDS)
		take_commands(collector);
	const struct prober *prober = collector->builder.probing.prober;

	if ((ready_tags & 1U << EPOLL_TAG_SEARCHES) || (prober && prober_failure(prober)))
		source_commands_take_search_results(&collector->requests);
	child_monitor_run(&collector->children);
}

static void post_notice(struct collector *collector, char *message)
{
	if (message)
		source_commands_post(&collector->requests,
		                     (struct update){ .kind = UPDATE_NOTICE, .message = message });
}

static void post_notices(struct collector *collector)
{
	struct sampler *sampler = collector->builder.profiling.sampler;

	for (char *message; (message = notices_next(&collector->notices, &collector->builder.context));)
		post_notice(collector, message);
	for (char *message; sampler && (message = sampler_next_notice(sampler));)
		post_notice(collector, message);
}

static bool command_has_exited(const struct collector *collector)
{
	return collector->setup->launch && collector->setup->launch->exit_status >= 0;
}

static void end_interval(struct collector *collector, uint64_t now_ns)
{
	struct snapshot *snapshot = snapshot_builder_end_interval(
		&collector->builder, now_ns, command_has_exited(collector) ? &collector->children.reaped : NULL);

	post_notices(collector);
	source_commands_post_inspection(&collector->requests);
	source_commands_post(&collector->requests, (struct update){ .kind = UPDATE_SNAPSHOT, .snapshot = snapshot });
}

static void free_collector(struct collector *collector)
{
	for (size_t i = 0; i < collector->pidfds.count; i++)
		close(collector->pidfds.ids[i]);
	id_list_free(&collector->pidfds);
	event_list_release(collector->requests.next_events);
	child_monitor_close(&collector->children);
	close(collector->timer_fd);
	close(collector->epoll_fd);
	free(collector);
}

static bool open_descriptors(struct collector *collector, struct error *err)
{
	const struct target *target = collector->setup->target;

	collector->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	collector->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	collector->children.fd = signals_open_children();
	if (!fd_limit_check_free(err))
		return false;
	if (!listen_to(collector, mailbox_fd(collector->commands), EPOLL_TAG_COMMANDS, 0, 0) ||
	    !listen_to(collector, mailbox_fd(analyser_finished_jobs(collector->requests.analyser)), EPOLL_TAG_SEARCHES,
	               0, 0) ||
	    !listen_to(collector, collector->timer_fd, EPOLL_TAG_TIMER, 0, 0) ||
	    (collector->setup->launch && !listen_to(collector, collector->children.fd, EPOLL_TAG_CHILDREN, 0, 0)))
		return error_set(
			err, "cannot set up the collector (%s); free some memory, or raise fs.epoll.max_user_watches",
			strerror(errno));
	/* Without a pidfd, the end of a process is noticed at the end of the interval. */
	for (size_t i = 0; target->kind == TARGET_PROCESSES && i < target->ids.count; i++) {
		int fd = fd_limit_admit(pidfd_for(target->ids.ids[i]));

		if (listen_to(collector, fd, EPOLL_TAG_PIDFD, target->ids.ids[i], EPOLLONESHOT))
			id_list_push(&collector->pidfds, fd);
	}
	return true;
}

/* Waits a little for the functions of a call request to be found in the command, so that a refusal opens no screen. */
static bool await_verdict(struct collector *collector, struct error *err)
{
	const struct probing *probing = &collector->builder.probing;
	uint64_t until_ns = clock_now() + NS_PER_SECOND;

	while (probing->prober && prober_may_refuse_command(probing->prober) && !command_has_exited(collector) &&
	       clock_now() < until_ns)
		wait_once(collector, min_u64(until_ns, probe_rounds_run_timers(probing->prober)));
	return !*probing->command_refusal.message || error_set(err, "%s", probing->command_refusal.message);
}

static bool start_command(struct collector *collector, struct error *err)
{
	struct launch *launch = collector->setup->launch;

	if (collector->setup->target->follow_exact && !ptrace_seize(launch->pid, err))
		return error_set(err, "--follow exact cannot work: %s", err->message);
	listen_to(collector, launch->gate_fd, EPOLL_TAG_EXEC, 0, EPOLLONESHOT);
	launch_release(launch);
	while (!collector->has_exec_result)
		wait_once(collector, NEVER);
	waiting_note_exec(&collector->builder.waiting);
	return launch_confirm(launch, err) && await_verdict(collector, err);
}

static bool attach(struct collector *collector, struct error *err)
{
	const struct live_setup *setup = collector->setup;

	if (!snapshot_builder_open(&collector->builder, setup, collector->epoll_fd, err) ||
	    (!setup->timing.start_after_ns && !source_commands_begin_first(&collector->requests, err)))
		return false;
	collector->builder.context.awaiting_exec = false;
	return !setup->launch || start_command(collector, err);
}

struct collector *collector_open(const struct live_setup *setup, struct mailbox *commands, struct mailbox *updates,
                                 struct analyser *analyser, struct error *err)
{
	struct collector *collector = alloc_zeroed(1, sizeof *collector);

	*collector = (struct collector){
		.setup = setup,
		.commands = commands,
		.requests = { &collector->builder, &collector->schedule, updates, analyser,
		              .first_sampling = setup->sampling, .is_sampling_optional = setup->is_sampling_optional,
		              .first_call_request = setup->call_request },
		.schedule.timing = setup->timing,
		.children = { &collector->builder.probing, .launch = setup->launch },
		.start_ns = NEVER,
		.stop_ns = NEVER,
	};
	if (open_descriptors(collector, err)) {
		if (attach(collector, err))
			return collector;
		snapshot_builder_close(&collector->builder);
	}
	free_collector(collector);
	return NULL;
}

/* Begins measuring or ends an interval, if that is due. False, with the reason, once the run is over. */
static bool follow_schedule(struct collector *collector, enum ending *ending)
{
	struct snapshot_builder *builder = &collector->builder;
	struct interval_timer *schedule = &collector->schedule;
	uint64_t now_ns = clock_now();
	bool target_ended = command_has_exited(collector) || snapshot_builder_target_has_ended(builder);

	if (target_ended || now_ns >= collector->stop_ns) {
		*ending = target_ended ? ENDED_BY_TARGET : ENDED_BY_REQUEST;
		if (collector->start_ns == NEVER)
			end_interval(collector, now_ns);
		return false;
	}
	if (now_ns >= collector->start_ns) {
		snapshot_builder_restart(builder);
		interval_timer_start(schedule, builder->context.interval_begin_ns);
		collector->start_ns = NEVER;
		source_commands_begin_first(&collector->requests, NULL);
	} else if (now_ns < schedule->due_ns) {
		return true;
	} else if (collector->start_ns != NEVER) { /* Still waiting to begin, but keeping track of the tasks. */
		snapshot_release(snapshot_builder_end_interval(builder, now_ns, NULL));
		interval_timer_postpone(schedule, now_ns);
	} else if (mailbox_backlog(collector->requests.updates) >= BACKLOG_LIMIT && now_ns < schedule->limit_ns) {
		interval_timer_postpone(schedule, now_ns);
	} else {
		end_interval(collector, now_ns);
		target_ended = snapshot_builder_target_has_ended(builder);
		*ending = target_ended ? ENDED_BY_TARGET : ENDED_BY_LIMIT;
		if (!interval_timer_advance(schedule, now_ns) || target_ended)
			return false;
		source_commands_apply_deferred(&collector->requests);
	}
	return true;
}

void collector_run(struct collector *collector)
{
	struct snapshot_builder *builder = &collector->builder;
	const struct launch *launch = collector->setup->launch;
	struct outcome outcome = { 0 };

	interval_timer_start(&collector->schedule, builder->context.interval_begin_ns);
	if (collector->setup->timing.start_after_ns) {
		collector->start_ns = builder->context.interval_begin_ns + collector->setup->timing.start_after_ns;
		collector->schedule.limit_ns = NEVER;
	}
	post_notices(collector);
	while (follow_schedule(collector, &outcome.ending)) {
		uint64_t deadline_ns = min_u64(snapshot_builder_run_timers(builder), collector->schedule.due_ns);

		if (!snapshot_builder_target_has_ended(builder))
			wait_once(collector, min_u64(deadline_ns, min_u64(collector->start_ns, collector->stop_ns)));
	}
	uint64_t exited_threads = builder->table.threads_seen - id_map_count(&builder->table.live_threads);

	post_notice(collector, notices_describe_overhead(&builder->context, exited_threads));
	outcome.exit_status = launch ? launch->exit_status : -1;
	outcome.threads = builder->table.threads_seen;
	outcome.threads_counted = builder->table.threads_counted;
	outcome.cost = builder->context.budget.total;
	snapshot_builder_close(builder);
	analyser_forward(collector->requests.analyser, (struct update){ .kind = UPDATE_END, .outcome = outcome });
	free_collector(collector);
}
