#include "src/collect/collector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/base/u64.h"
#include "src/collect/child_monitor.h"
#include "src/collect/probing.h"
#include "src/collect/profiling.h"
#include "src/collect/sessions/counting_window.h"
#include "src/collect/sessions/overhead_guard.h"
#include "src/collect/snapshot_builder.h"
#include "src/os/fd_limit.h"
#include "src/os/inspect.h"
#include "src/os/pidfd.h"
#include "src/os/ptrace.h"

#define NEVER UINT64_MAX

enum {
	/* While a reader is this far behind, the interval grows longer instead of the queue. */
	BACKLOG_LIMIT = 16
};

static const uint64_t poll_period_ns = 10 * NS_PER_MS;
static const uint64_t exits_period_ns = 2 * NS_PER_MS;
/* A new task can create others before its own session is open. This long after a birth, we look for those. */
static const uint64_t after_birth_ns = 2 * NS_PER_MS;

/* The upper half of an epoll datum. The lower half is a task's id. */
enum wake {
	WAKE_SESSION,
	WAKE_COMMANDS,
	WAKE_TIMER,
	WAKE_CHILDREN,
	WAKE_GATE,
	WAKE_PIDFD,
	WAKE_SAMPLER,
	WAKE_PROBER,
	WAKE_ANSWERS,
};

struct collector {
	const struct live_setup *setup;
	struct mailbox *commands, *updates;
	struct analyser *analyser;
	struct snapshot_builder survey;
	struct schedule schedule;
	struct child_monitor children;
	int epoll_fd, timer_fd;
	struct id_list pidfds; /* Descriptors, not ids. */
	bool gate_is_ready, commands_pending, answers_pending;
	uint64_t start_ns; /* When measuring is to begin; NEVER once it has. */
	uint64_t probe_ns, exits_ns, guard_ns, stop_ns, armed_ns;
	struct event_list *next_events;
	bool zero_next;
	struct task inspected;
	const struct sampling *first_sampling; /* While it waits for measuring to begin. */
	const struct call_request *first_call_request; /* Likewise. */
};

static void post(struct collector *collector, struct update update)
{
	mailbox_post(collector->updates, alloc_copy(&update, sizeof update));
}

static bool listen_to(struct collector *collector, int fd, enum wake wake, pid_t id, uint32_t flags)
{
	struct epoll_event interest = { .events = EPOLLIN | flags, .data.u64 = (uint64_t)wake << 32 | (uint32_t)id };

	return fd >= 0 && epoll_ctl(collector->epoll_fd, EPOLL_CTL_ADD, fd, &interest) == 0;
}

static void post_inspection(struct collector *collector)
{
	if (!collector->inspected.tid)
		return;
	struct inspection *inspection = alloc_zeroed(1, sizeof *inspection);

	inspect_thread(&collector->inspected, inspection);
	post(collector, (struct update){ .kind = UPDATE_INSPECTION, .inspection = inspection });
}

static void send_signal(struct collector *collector, const struct command *command)
{
	struct error err;
	pid_t pid = command->task.pid;
	char *message = pidfd_signal(pid, command->task.start_ticks, command->signal, &err)
	                        ? alloc_format("sent signal %d (%s) to %s (%d)", command->signal,
	                                       strsignal(command->signal), command->task.name, pid)
	                        : alloc_string(err.message);

	post(collector, (struct update){ .kind = UPDATE_REPLY, .message = message });
}

static bool begin_sampling(struct collector *collector, const struct sampling *sampling, struct error *err)
{
	return profiling_begin(&collector->survey.roster, sampling, collector->analyser, (uint64_t)WAKE_SAMPLER << 32,
	                       err) ||
	       error_prefix(err, "cannot sample %s", sampling->off_cpu ? "waits" : sampling->event.name);
}

static void request_sampling(struct collector *collector, const struct sampling *sampling)
{
	struct error err;

	if (!begin_sampling(collector, sampling, &err))
		post(collector, (struct update){ UPDATE_SAMPLING_REFUSED, .message = alloc_string(err.message),
		                                 .request_id = sampling->id });
}

static bool begin_trigger(struct collector *collector, const struct call_request *request, struct error *err)
{
	return probing_begin(&collector->survey.roster, request,
	                     (struct prober_setup){ collector->analyser, collector->updates,
	                                            .epoll_tag = (uint64_t)WAKE_PROBER << 32 },
	                     err);
}

static void refuse_trigger(struct collector *collector, unsigned id, const struct error *err)
{
	post(collector,
	     (struct update){ UPDATE_CALLS_REFUSED, .message = alloc_string(err->message), .request_id = id });
}

/* With NULL, only ends the present one. */
static void request_trigger(struct collector *collector, const struct call_request *request)
{
	struct error err;

	collector->first_call_request = NULL;
	probing_end(&collector->survey.roster.watch);
	if (request && !begin_trigger(collector, request, &err))
		refuse_trigger(collector, request->id, &err);
}

static void take_answers(struct collector *collector)
{
	struct context *watch = &collector->survey.roster.watch;
	unsigned id = watch->prober ? prober_request(watch->prober)->id : 0;
	struct error err;

	collector->answers_pending = false;
	if (!probing_follow(watch, collector->analyser, &err))
		refuse_trigger(collector, id, &err);
}

static void obey(struct collector *collector, const struct command *command)
{
	struct context *watch = &collector->survey.roster.watch;
	switch (command->kind) {
	case COMMAND_SWITCH_EVENTS:
		event_list_release(collector->next_events);
		collector->next_events = command->events;
		schedule_hasten(&collector->schedule);
		break;
	case COMMAND_ZERO_TOTALS:
		collector->zero_next = true;
		schedule_hasten(&collector->schedule);
		break;
	case COMMAND_SET_INTERVAL:
		schedule_set_interval(&collector->schedule, command->ns);
		watch->interval_ns = command->ns;
		break;
	case COMMAND_INSPECT:
		collector->inspected = command->task;
		post_inspection(collector);
		break;
	case COMMAND_SIGNAL:
		send_signal(collector, command);
		break;
	case COMMAND_SAMPLE:
		collector->first_sampling = NULL;
		request_sampling(collector, &command->sampling);
		break;
	case COMMAND_END_SAMPLING:
		collector->first_sampling = NULL;
		profiling_end(watch);
		break;
	case COMMAND_RESTART_SAMPLING:
		if (watch->sampler)
			sampler_restart(watch->sampler);
		break;
	case COMMAND_MEASURE_CALLS:
		request_trigger(collector, command->call_request);
		event_list_release(command->events);
		free(command->call_request);
		break;
	case COMMAND_SUSPEND:
		snapshot_builder_suspend(&collector->survey, true);
		sem_post(command->done);
		break;
	case COMMAND_RESUME:
		snapshot_builder_suspend(&collector->survey, false);
		break;
	case COMMAND_STOP:
		collector->stop_ns =
			min_u64(collector->stop_ns, clock_now() + (collector->setup->launch ? command->ns : 0));
		break;
	default: /* For the analyser, or for a replay. */
		break;
	}
}

static void handle(struct collector *collector, const struct epoll_event *event)
{
	pid_t id = (pid_t)(uint32_t)event->data.u64;

	switch ((enum wake)(event->data.u64 >> 32)) {
	case WAKE_SESSION:
		if (process_table_hear(&collector->survey.roster, id, event->events & EPOLLHUP))
			collector->probe_ns = min_u64(collector->probe_ns, clock_now() + after_birth_ns);
		break;
	case WAKE_COMMANDS:
		collector->commands_pending = true;
		break;
	case WAKE_TIMER:
		collector->armed_ns = 0; /* Arming it again also resets it. */
		break;
	case WAKE_CHILDREN:
		collector->children.are_pending = true;
		break;
	case WAKE_GATE:
		collector->gate_is_ready = true;
		break;
	case WAKE_PIDFD:
		process_table_measure_task(&collector->survey.roster, id);
		break;
	case WAKE_SAMPLER:
		if (collector->survey.roster.watch.sampler)
			sampler_handle_ring(collector->survey.roster.watch.sampler, (uint32_t)id,
			                    event->events & (EPOLLHUP | EPOLLERR));
		break;
	case WAKE_PROBER:
		if (collector->survey.roster.watch.prober)
			prober_handle_ring(collector->survey.roster.watch.prober, id, event->events);
		break;
	case WAKE_ANSWERS:
		collector->answers_pending = true;
		break;
	}
}

/* Handles what happens next, or returns at `deadline_ns`. */
static void wait_once(struct collector *collector, uint64_t deadline_ns)
{
	struct epoll_event events[64];

	if (deadline_ns != collector->armed_ns) {
		struct itimerspec setting = { .it_value = clock_to_timespec(deadline_ns == NEVER ? 0 : deadline_ns) };

		timerfd_settime(collector->timer_fd, TFD_TIMER_ABSTIME, &setting, NULL);
		collector->armed_ns = deadline_ns;
	}
	int count = epoll_wait(collector->epoll_fd, events, COUNT_OF(events), collector->children.are_pending ? 0 : -1);

	for (int i = 0; i < count; i++)
		handle(collector, &events[i]);
	/* After the others, which may be of a sampler that a command replaces. */
	for (struct command *command; collector->commands_pending && (command = mailbox_take(collector->commands));
	     free(command))
		obey(collector, command);
	collector->commands_pending = false;
	const struct prober *prober = collector->survey.roster.watch.prober;

	if (collector->answers_pending || (prober && prober_failure(prober)))
		take_answers(collector);
	if (collector->children.are_pending)
		child_monitor_follow(&collector->children, &collector->survey.roster, collector->setup->launch);
	child_monitor_release(&collector->children, &collector->survey.roster.watch);
}

static void post_notices(struct collector *collector)
{
	for (char *message; (message = snapshot_builder_next_notice(&collector->survey));)
		post(collector, (struct update){ .kind = UPDATE_NOTICE, .message = message });
}

static bool command_has_exited(const struct collector *collector)
{
	return collector->setup->launch && collector->setup->launch->exit_status >= 0;
}

static void end_interval(struct collector *collector, uint64_t now_ns)
{
	struct snapshot_builder *survey = &collector->survey;
	struct snapshot *snapshot = snapshot_builder_snapshot(
		survey, now_ns, command_has_exited(collector) ? &collector->children.reaped : NULL);

	post_notices(collector);
	post_inspection(collector);
	post(collector, (struct update){ .kind = UPDATE_SNAPSHOT, .snapshot = snapshot });
}

/* What was asked for between intervals shows in a short one, so that the user need not wait for it. */
static void apply_requests(struct collector *collector)
{
	if (!collector->next_events && !collector->zero_next)
		return;
	struct error err;

	if (collector->next_events && !snapshot_builder_switch(&collector->survey, collector->next_events, &err))
		post(collector, (struct update){ .kind = UPDATE_EVENTS_REFUSED,
		                                 .message = alloc_string(err.message),
		                                 .events = event_list_retain(collector->next_events) });
	event_list_release(collector->next_events);
	if (collector->zero_next)
		snapshot_builder_zero(&collector->survey);
	collector->next_events = NULL;
	collector->zero_next = false;
	schedule_hasten(&collector->schedule);
}

static void close_collector(struct collector *collector)
{
	for (size_t i = 0; i < collector->pidfds.count; i++)
		close(collector->pidfds.ids[i]);
	id_list_free(&collector->pidfds);
	event_list_release(collector->next_events);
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
	if (!listen_to(collector, mailbox_fd(collector->commands), WAKE_COMMANDS, 0, 0) ||
	    !listen_to(collector, mailbox_fd(analyser_finished_jobs(collector->analyser)), WAKE_ANSWERS, 0, 0) ||
	    !listen_to(collector, collector->timer_fd, WAKE_TIMER, 0, 0) ||
	    (collector->setup->launch && !listen_to(collector, collector->children.fd, WAKE_CHILDREN, 0, 0)))
		return error_set(
			err, "cannot set up the collector (%s); free some memory, or raise fs.epoll.max_user_watches",
			strerror(errno));
	/* Without one, the end of a process is noticed at the end of the interval. */
	for (size_t i = 0; target->kind == TARGET_PROCESSES && i < target->ids.count; i++) {
		int fd = fd_limit_admit(pidfd_for(target->ids.ids[i]));

		if (listen_to(collector, fd, WAKE_PIDFD, target->ids.ids[i], EPOLLONESHOT))
			id_list_push(&collector->pidfds, fd);
	}
	return true;
}

static bool start_command(struct collector *collector, struct error *err)
{
	struct launch *launch = collector->setup->launch;

	if (collector->setup->target->follow_exact && !ptrace_seize(launch->pid, err))
		return error_set(err, "--follow exact cannot work: %s", err->message);
	listen_to(collector, launch->gate_fd, WAKE_GATE, 0, EPOLLONESHOT);
	launch_release(launch);
	while (!collector->gate_is_ready)
		wait_once(collector, NEVER);
	return launch_confirm(launch, err);
}

static bool attach(struct collector *collector, struct error *err)
{
	const struct live_setup *setup = collector->setup;

	if (!snapshot_builder_open(&collector->survey, setup, collector->epoll_fd, err))
		return false;
	if (setup->timing.start_after_ns) {
		collector->first_sampling = setup->sampling;
		collector->first_call_request = setup->call_request;
	} else if ((setup->sampling && !begin_sampling(collector, setup->sampling, err)) ||
	           (setup->call_request && !begin_trigger(collector, setup->call_request, err))) {
		return false;
	}
	collector->survey.roster.watch.awaiting_exec = false;
	return !setup->launch || start_command(collector, err);
}

struct collector *collector_open(const struct live_setup *setup, struct mailbox *commands, struct mailbox *updates,
                                 struct analyser *analyser, struct error *err)
{
	struct collector *collector = alloc_zeroed(1, sizeof *collector);

	*collector = (struct collector){
		.setup = setup,
		.commands = commands,
		.updates = updates,
		.analyser = analyser,
		.schedule.timing = setup->timing,
		.start_ns = NEVER,
		.probe_ns = NEVER,
		.exits_ns = NEVER,
		.stop_ns = NEVER,
	};
	if (open_descriptors(collector, err)) {
		if (attach(collector, err))
			return collector;
		snapshot_builder_close(&collector->survey);
	}
	close_collector(collector);
	return NULL;
}

/* Does the small jobs between intervals that are due, and returns when the next one is. */
static uint64_t do_chores(struct collector *collector)
{
	struct snapshot_builder *survey = &collector->survey;

	if (clock_now() >= collector->exits_ns) {
		process_table_follow_exits(&survey->roster);
		collector->exits_ns = NEVER;
	}
	if (clock_now() >= collector->probe_ns) {
		discovery_probe(survey->finder);
		collector->probe_ns = NEVER;
	}
	if (clock_now() >= collector->guard_ns)
		collector->guard_ns = survey->cpus ? NEVER : overhead_guard_check(&survey->roster);
	if (survey->roster.exiting.count > 0)
		collector->exits_ns = min_u64(collector->exits_ns, clock_now() + exits_period_ns);
	if (survey->finder && discovery_must_poll(survey->finder))
		collector->probe_ns = min_u64(collector->probe_ns, clock_now() + poll_period_ns);
	struct sampler *sampler = survey->roster.watch.sampler;
	struct prober *prober = survey->roster.watch.prober;

	return min_u64(
		min_u64(min_u64(collector->probe_ns, collector->exits_ns),
	                min_u64(collector->guard_ns, counting_window_end_due(&survey->roster.watch))),
		min_u64(sampler ? sampler_run_timers(sampler) : NEVER, prober ? prober_run_timers(prober) : NEVER));
}

/* Does what is due. False, with the reason, once the run is over. */
static bool step(struct collector *collector, enum ending *ending)
{
	struct schedule *schedule = &collector->schedule;
	uint64_t now_ns = clock_now();
	bool target_ended = command_has_exited(collector) || snapshot_builder_is_over(&collector->survey);

	if (target_ended || now_ns >= collector->stop_ns) {
		*ending = target_ended ? ENDED_BY_TARGET : ENDED_BY_REQUEST;
		if (collector->start_ns == NEVER)
			end_interval(collector, now_ns);
		return false;
	}
	if (now_ns >= collector->start_ns) {
		snapshot_builder_restart(&collector->survey);
		schedule_start(schedule, collector->survey.roster.watch.interval_begin_ns);
		collector->start_ns = NEVER;
		if (collector->first_sampling)
			request_sampling(collector, collector->first_sampling);
		if (collector->first_call_request)
			request_trigger(collector, collector->first_call_request);
	} else if (now_ns < schedule->due_ns) {
		return true;
	} else if (collector->start_ns != NEVER) { /* Still waiting to begin, but keeping track of the tasks. */
		snapshot_release(snapshot_builder_snapshot(&collector->survey, now_ns, NULL));
		schedule_postpone(schedule, now_ns);
	} else if (mailbox_backlog(collector->updates) >= BACKLOG_LIMIT && now_ns < schedule->limit_ns) {
		schedule_postpone(schedule, now_ns);
	} else {
		end_interval(collector, now_ns);
		target_ended = snapshot_builder_is_over(&collector->survey);
		*ending = target_ended ? ENDED_BY_TARGET : ENDED_BY_LIMIT;
		if (!schedule_advance(schedule, now_ns) || target_ended)
			return false;
		apply_requests(collector);
	}
	return true;
}

void collector_run(struct collector *collector)
{
	const struct context *watch = &collector->survey.roster.watch;
	const struct launch *launch = collector->setup->launch;
	struct outcome outcome = { 0 };

	schedule_start(&collector->schedule, watch->interval_begin_ns);
	if (collector->setup->timing.start_after_ns) {
		collector->start_ns = watch->interval_begin_ns + collector->setup->timing.start_after_ns;
		collector->schedule.limit_ns = NEVER;
	}
	post_notices(collector);
	while (step(collector, &outcome.ending)) {
		uint64_t deadline_ns = min_u64(do_chores(collector), collector->schedule.due_ns);

		if (!snapshot_builder_is_over(&collector->survey))
			wait_once(collector, min_u64(deadline_ns, min_u64(collector->start_ns, collector->stop_ns)));
	}
	char *cost = snapshot_builder_describe_cost(&collector->survey);

	if (cost)
		post(collector, (struct update){ .kind = UPDATE_NOTICE, .message = cost });
	outcome.exit_status = launch ? launch->exit_status : -1;
	outcome.threads = watch->threads_seen;
	outcome.threads_counted = watch->threads_counted;
	outcome.cost = watch->budget.total;
	snapshot_builder_close(&collector->survey);
	analyser_forward(collector->analyser, (struct update){ .kind = UPDATE_END, .outcome = outcome });
	close_collector(collector);
}
