#include "src/collect/source_commands.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/os/pidfd.h"
#include "src/os/thread_inspection.h"
#include "src/perf/diagnosis.h"

void source_commands_post(struct source_commands *requests, struct update update)
{
	mailbox_post(requests->updates, alloc_copy(&update, sizeof update));
}

static void post_refusal(struct source_commands *requests, enum update_kind kind, unsigned id, const struct error *why)
{
	source_commands_post(requests,
	                     (struct update){ kind, .message = alloc_string(why->message), .request_id = id });
}

void source_commands_post_inspection(struct source_commands *requests)
{
	const struct task *task = &requests->inspected;
	struct error why;

	if (!task->tid)
		return;
	struct inspection *inspection = alloc_zeroed(1, sizeof *inspection);

	thread_inspection_read(task, inspection);
	if (task->open_errno) {
		diagnosis_no_session(task->open_errno, &why);
		memcpy(inspection->counter_refusal, why.message, sizeof inspection->counter_refusal);
	}
	source_commands_post(requests, (struct update){ .kind = UPDATE_INSPECTION, .inspection = inspection });
}

static void send_signal(struct source_commands *requests, const struct task *task, int signal)
{
	struct error err;
	char *message = pidfd_signal(task->pid, task->start_ticks, signal, &err)
	                        ? alloc_format("sent signal %d (%s) to %s (%d)", signal, strsignal(signal), task->name,
	                                       task->pid)
	                        : alloc_string(err.message);

	source_commands_post(requests, (struct update){ .kind = UPDATE_REPLY, .message = message });
}

static void connect_prober(struct snapshot_builder *builder)
{
	const struct sampler *sampler = builder->profiling.sampler;

	probing_serve_profile(&builder->probing, sampler ? sampler_sampling(sampler) : NULL);
}

/* If `err` is NULL, a failure is posted. */
static bool begin_sampling(struct source_commands *requests, const struct sampling *sampling, struct error *err)
{
	struct error why;
	bool works = profiling_begin(&requests->builder->profiling, sampling, requests->analyser,
	                             (uint64_t)EPOLL_TAG_SAMPLER << 32, err ? err : &why);

	connect_prober(requests->builder);
	if (!works && !err)
		post_refusal(requests, UPDATE_SAMPLING_REFUSED, sampling->id, &why);
	return works;
}

/* If `err` is NULL, a failure is posted. */
static bool begin_probing(struct source_commands *requests, const struct call_request *request, struct error *err)
{
	struct prober_setup setup = { requests->analyser, requests->updates,
		                      .epoll_tag = (uint64_t)EPOLL_TAG_PROBER << 32 };
	struct error why;
	bool works = probing_begin(&requests->builder->probing, request, setup, err ? err : &why);

	connect_prober(requests->builder);
	if (!works && !err)
		post_refusal(requests, UPDATE_CALLS_REFUSED, request->id, &why);
	return works;
}

bool source_commands_begin_first(struct source_commands *requests, struct error *err)
{
	bool works = !requests->first_sampling ||
	             begin_sampling(requests, requests->first_sampling, requests->is_sampling_optional ? NULL : err) ||
	             requests->is_sampling_optional;

	if (requests->first_call_request && (works || !err))
		works = begin_probing(requests, requests->first_call_request, err);
	requests->first_sampling = NULL;
	requests->first_call_request = NULL;
	return works;
}

void source_commands_take_search_results(struct source_commands *requests)
{
	struct probing *probing = &requests->builder->probing;
	unsigned id = probing->prober ? prober_request(probing->prober)->id : 0;
	struct error why;

	if (!probing_take_search_results(probing, requests->analyser, &why))
		post_refusal(requests, UPDATE_CALLS_REFUSED, id, &why);
}

static void read_waits(struct source_commands *requests, const struct wait_request *request)
{
	struct error why;

	if (!waiting_begin(&requests->builder->waiting, request, &why))
		post_refusal(requests, UPDATE_REPLY, request->id, &why);
}

static void measure_calls(struct source_commands *requests, const struct command *command)
{
	requests->first_call_request = NULL;
	if (command->call_request)
		begin_probing(requests, command->call_request, NULL);
	else
		probing_end(&requests->builder->probing);
	event_list_release(command->events);
	free(command->call_request);
}

void source_commands_obey(struct source_commands *requests, const struct command *command)
{
	struct snapshot_builder *builder = requests->builder;

	switch (command->kind) {
	case COMMAND_SWITCH_EVENTS:
		event_list_release(requests->next_events);
		requests->next_events = command->events;
		interval_timer_hasten(requests->schedule);
		break;
	case COMMAND_ZERO_TOTALS:
		requests->zeroes_totals = true;
		interval_timer_hasten(requests->schedule);
		break;
	case COMMAND_SET_INTERVAL:
		interval_timer_set_interval(requests->schedule, command->ns);
		builder->context.interval_ns = command->ns;
		break;
	case COMMAND_INSPECT:
		requests->inspected = command->task;
		source_commands_post_inspection(requests);
		break;
	case COMMAND_SIGNAL:
		send_signal(requests, &command->task, command->signal);
		break;
	case COMMAND_ASK_FOR_NAMES:
		analyser_ask_for_names(requests->analyser, &command->task);
		break;
	case COMMAND_SAMPLE:
		requests->first_sampling = NULL;
		begin_sampling(requests, &command->sampling, NULL);
		break;
	case COMMAND_END_SAMPLING:
		requests->first_sampling = NULL;
		probing_flush_profile(&builder->probing);
		profiling_end(&builder->profiling);
		connect_prober(builder);
		break;
	case COMMAND_RESTART_SAMPLING:
		if (builder->profiling.sampler)
			sampler_restart(builder->profiling.sampler);
		break;
	case COMMAND_MEASURE_CALLS:
		measure_calls(requests, command);
		break;
	case COMMAND_READ_WAITS:
		read_waits(requests, &command->wait_request);
		break;
	case COMMAND_SUSPEND:
		snapshot_builder_suspend(builder, true);
		sem_post(command->done);
		break;
	case COMMAND_RESUME:
		snapshot_builder_suspend(builder, false);
		break;
	default: /* For the analyser, or for a replay. */
		break;
	}
}

void source_commands_apply_deferred(struct source_commands *requests)
{
	struct error why;

	if (!requests->next_events && !requests->zeroes_totals)
		return;
	if (requests->next_events && !snapshot_builder_switch_events(requests->builder, requests->next_events, &why))
		source_commands_post(requests, (struct update){ .kind = UPDATE_EVENTS_REFUSED,
		                                                .message = alloc_string(why.message),
		                                                .events = event_list_retain(requests->next_events) });
	event_list_release(requests->next_events);
	if (requests->zeroes_totals)
		snapshot_builder_zero_totals(requests->builder);
	requests->next_events = NULL;
	requests->zeroes_totals = false;
	/* The change shows in a short interval, so that the user need not wait for it. */
	interval_timer_hasten(requests->schedule);
}
