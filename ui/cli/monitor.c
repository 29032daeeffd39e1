#include "ui/cli/monitor.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/collect/live_source.h"
#include "src/model/recording_files.h"
#include "src/store/write/recorder.h"
#include "src/symbols/runtimes/demangle.h"
#include "ui/cli/child_exit.h"
#include "ui/cli/config_save.h"
#include "ui/report/destination.h"
#include "ui/report/report.h"
#include "ui/screen/screen.h"
#include "ui/screen/terminal/output_relay.h"
#include "ui/screen/terminal/terminal.h"
#include "ui/table/findings/finding_text.h"

/* The screen's first interval is short, so that it has figures at once. */
static const uint64_t first_screen_interval_ns = 250 * NS_PER_MS;

struct monitor {
	const struct options *options;
	struct setup *setup;
	struct recorder *recorder; /* Or NULL. */
	struct event_list *no_events; /* For a report of a profile or of calls, which counts nothing by intervals. */
	int signal_fd;
	sigset_t original_mask;
	struct launch launch; /* Its pid is 0 without a command. */
	int stop_signal;
	struct finding_origin finding_origin;
	char function[NAME_SIZE]; /* What --function names, if that had to be demangled. */
};

/* Tells the recorder of a plan, which may be NULL: its metrics, and the notices from `first_new` on. */
static void record_plan(struct recorder *recorder, const struct plan *plan, const struct vector *notices,
                        size_t first_new)
{
	for (size_t i = 0; plan && i < plan->metrics.count; i++) {
		struct metric_definition definition = metric_to_definition(plan->metrics.items[i]);

		recorder_add_metric(recorder, &definition);
	}
	for (size_t i = first_new; i < notices->count; i++)
		recorder_add_notice(recorder, notices->items[i]);
}

/* Creates the file that --record names, and notes in it how the run is shown, for a replay to do the same. */
static struct recorder *create_recorder(const struct setup *setup, struct error *err)
{
	const struct options *options = setup->options;
	const struct profile_query *query = &options->query;
	struct recorded_settings run = { setup->header,
		                         options->target.kind,
		                         options->view,
		                         setup->on_screen,
		                         setup->preferences.interval_ns,
		                         .threads = setup->preferences.threads,
		                         .hide_idle = setup->settings.hide_idle,
		                         .reversed = setup->settings.reversed,
		                         .recent = query->recent,
		                         .by_total = query->by_total,
		                         .credits_inlined = query->credits_inlined,
		                         .by_own = query->by_own };

	text_copy_clean(run.limits, sizeof run.limits, setup->plan ? setup->plan->limits : "");
	text_copy_clean(run.sort, sizeof run.sort, setup->settings.sort);
	text_copy_clean(run.by, sizeof run.by, profile_query_grouping_names[query->by]);
	text_copy_clean(run.tasks_by, sizeof run.tasks_by, options->group_by ? group_by_names[options->group_by] : "");
	text_copy_clean(run.function, sizeof run.function, options->function ? options->function : "");
	struct recorder *recorder = recorder_create(options->record, &run, err);

	if (recorder)
		record_plan(recorder, setup->plan, &setup->resolver.notices, 0);
	return recorder;
}

/* Refuses an output or a config file that is one of the files of the run's own recording. */
static bool protect_recording(const struct setup *setup, struct error *err)
{
	const struct options *options = setup->options;
	const char *recording = options->record ? options->record : setup->replay_path;

	if (!recording)
		return true;
	if (recording_files_include(recording, options->output ? options->output : "/proc/self/fd/1"))
		return error_usage(err, "%s names the recording itself; print to another file",
		                   options->output ? "-o" : "standard output");
	return !setup->config.path || !recording_files_include(recording, setup->config.path) ||
	       error_usage(err, "the config file is the recording itself; name another with --config");
}

static bool catch_signals(struct monitor *monitor, struct error *err)
{
	monitor->signal_fd = signals_open(monitor->setup->on_screen, &monitor->original_mask);
	return monitor->signal_fd >= 0 ||
	       error_set(err, "cannot watch for signals (%s); raise ulimit -n", strerror(errno));
}

/* Forks the command, if there is one, and starts measuring. The command writes to `output_fd` unless that is -1. */
static struct source *open_live(struct monitor *monitor, int output_fd, struct error *err)
{
	const struct options *options = monitor->options;
	bool for_screen = monitor->setup->on_screen;
	const struct call_request *request = monitor->setup->call_request.id ? &monitor->setup->call_request : NULL;
	struct live_setup setup = { &options->target,
		                    monitor->setup->plan && (for_screen || !request) ? monitor->setup->plan->events
		                                                                     : monitor->no_events,
		                    options->timing,
		                    for_screen || options->record,
		                    NULL,
		                    monitor->setup->sampling.id ? &monitor->setup->sampling : NULL,
		                    request,
		                    for_screen || options->record || options->view == RUN_TASKS,
		                    .listener = monitor->recorder ? recorder_listener(monitor->recorder) : NULL };

	/* Of the reports, those of tasks in text and JSON print the machine's figures. */
	setup.reads_machine = options->view == RUN_TASKS && !options->summary &&
	                      options->format->audience & (AUDIENCE_TEXT | AUDIENCE_JSON);
	setup.wait_request = monitor->setup->wait_request;
	setup.may_fetch = options->may_fetch || monitor->setup->config.defaults.may_fetch;
	setup.is_printed = !for_screen;
	setup.is_sampling_optional = monitor->setup->is_sampling_optional;
	/* Findings name parents, and tell kernel threads by their command lines. */
	setup.is_detailed |= options->view == RUN_WHY || options->format->document == DOCUMENT_PAGE;
	/* Waits for a CPU are told apart by the quotas and by the time that the hypervisor has stolen. */
	setup.reads_machine |= setup.wait_request.id || monitor->setup->sampling.polls_waits;
	setup.reads_cgroups |= setup.wait_request.id || monitor->setup->sampling.polls_waits;
	/* A page has findings, which need both. */
	setup.reads_machine |= options->format->document == DOCUMENT_PAGE;
	setup.reads_cgroups |= options->format->document == DOCUMENT_PAGE;
	setup.timing.interval_ns = monitor->setup->preferences.interval_ns;
	if (for_screen && !options->timing.intervals)
		setup.timing.first_interval_ns = first_screen_interval_ns;
	if (options->target.command) {
		struct launch_setup launch = { options->target.command, monitor->original_mask, output_fd,
			                       monitor->setup->resolver.fixes_addresses };

		if (options->prepares_runtimes)
			live_source_prepare_runtimes();
		if (!launch_fork(&monitor->launch, &launch, err))
			return NULL;
		setup.launch = &monitor->launch;
		monitor->setup->resolver.command_pid = monitor->launch.pid;
	}
	struct source *source = live_source_open(&setup, err);

	if (!source && setup.launch)
		launch_abandon(setup.launch);
	return source;
}

static struct source *open_source(struct monitor *monitor, int output_fd, struct error *err)
{
	if (monitor->setup->replay)
		return replay_open(monitor->setup->replay, err);
	struct source *source = open_live(monitor, output_fd, err);

	return source && monitor->recorder ? recorder_start(monitor->recorder, source) : source;
}

/* Completes the outcome of a live run, with pfmtop's own exit status. False if not all of the run was recorded. */
static bool conclude(struct monitor *monitor, struct outcome *outcome, int *exit_status, struct error *err)
{
	struct recorder *recorder = monitor->recorder;

	*exit_status = child_exit_status(&monitor->launch, monitor->stop_signal);
	if (monitor->setup->replay)
		return setup_check_replay(monitor->setup, err);
	outcome->exit_status = monitor->launch.pid && monitor->launch.exit_status < 0 ? -1 : *exit_status;
	outcome->own_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	monitor->recorder = NULL;
	struct error remark = { 0 };
	bool is_recorded = !recorder || recorder_close(recorder, outcome, &remark);

	child_exit_tell(&monitor->launch); /* Only after the recording is closed, since stderr may block. */
	if (!is_recorded)
		return error_set(err, "%s", remark.message);
	if (*remark.message)
		fprintf(stderr, "pfmtop: %s\n", remark.message);
	return true;
}

static struct report *open_report(struct monitor *monitor, int fd)
{
	const struct options *options = monitor->options;
	const struct setup *setup = monitor->setup;
	struct event_list *planned = setup->plan ? setup->plan->events : NULL;
	bool has_findings = options->view == RUN_WHY || options->format->document == DOCUMENT_PAGE;

	/* A profile has only demangled names. */
	if (options->function && *options->function == '_')
		demangle(options->function, monitor->function);
	struct report *report = report_open(
		&(struct report_setup){ .format = options->format,
	                                .fd = fd,
	                                .destination = fd == STDOUT_FILENO ? "standard output" : options->output,
	                                .signal_fd = monitor->signal_fd,
	                                .recording = options->record,
	                                .header = &setup->header,
	                                .events = options->view == RUN_CALLS ? setup->call_request.events
	                                          : setup->first_events      ? setup->first_events
	                                                                     : planned,
	                                .all_events = setup->first_events ? planned : NULL,
	                                .group_limit = options->groups,
	                                .settings = setup->settings,
	                                .with_arguments = options->with_arguments,
	                                .view = options->view,
	                                .only_totals = options->summary,
	                                .query = options->view == RUN_PROFILE ? &options->query : NULL,
	                                .sampling = &setup->sampling,
	                                .function = *monitor->function ? monitor->function : options->function,
	                                .of_syscalls = options->view == RUN_SYSCALLS,
	                                .finding_origin = has_findings ? &monitor->finding_origin : NULL,
	                                .is_sampling_optional = setup->is_sampling_optional,
	                                .of_waits = options->view == RUN_WAITS,
	                                .shows_idle_waits = options->shows_idle_waits,
	                                .lists_threads = options->threads,
	                                .request = options->view == RUN_CALLS ? &setup->call_request : NULL });

	VECTOR_EACH (const char, notice, &setup->resolver.notices)
		report_notice(report, notice);
	return report;
}

static bool run_report(struct monitor *monitor, int *exit_status, struct error *err)
{
	const struct options *options = monitor->options;
	int fd = (options->format->series ? destination_open_replaceable : destination_open_file)(options->output, err);
	struct source *source = fd != -1 && catch_signals(monitor, err) ? open_source(monitor, -1, err) : NULL;

	if (!source)
		return false;
	struct report *report = open_report(monitor, fd);
	struct outcome outcome = { .ending = ENDED_BY_REQUEST };

	monitor->stop_signal = report_run(report, source, &outcome);
	source->close(source);
	if (outcome.ending == ENDED_BY_LIMIT && !monitor->stop_signal)
		monitor->stop_signal = child_exit_wait(&monitor->launch, monitor->signal_fd);
	bool is_recorded = conclude(monitor, &outcome, exit_status, err);

	return report_close(report, &outcome, is_recorded ? outcome.exit_status : err->status, err) && is_recorded;
}

static bool run_screen(struct monitor *monitor, int *exit_status, struct error *err)
{
	const struct options *options = monitor->options;
	struct output_relay relay = { .command_fd = -1, .fd = -1 };

	if (!catch_signals(monitor, err) || (options->target.command && !output_relay_open(&relay, err)))
		return false;
	struct source *source = open_source(monitor, relay.command_fd, err);

	if (relay.command_fd >= 0)
		close(relay.command_fd);
	if (!source)
		return false;
	struct screen_setup setup = {
		.source = source,
		.origin = &monitor->setup->header,
		.resolver = &monitor->setup->resolver,
		.sets = &monitor->setup->config.sets,
		.target = &options->target,
		.plan = monitor->setup->plan,
		.settings = monitor->setup->settings,
		.preferences = monitor->setup->preferences,
		.config_path = monitor->setup->config.path,
		.save = config_save,
		.selects_events = monitor->setup->replay && setup_names_events(monitor->setup),
		.recorder = monitor->recorder,
		.record_plan = record_plan,
		.first_view = options->view == RUN_TASKS ? monitor->setup->first_view : run_view_names[options->view],
		.sampling = monitor->setup->sampling,
		.query = options->query,
		.wait_request = monitor->setup->wait_request,
		.finding_origin = &monitor->finding_origin,
		.shows_idle_waits = options->shows_idle_waits,
		.call_request = monitor->setup->call_request.id ? &monitor->setup->call_request : NULL,
		.with_arguments = options->with_arguments,
		.words = monitor->setup->search_words ? monitor->setup->search_words : "",
		.scope = monitor->setup->search_scope,
		.signal_fd = monitor->signal_fd,
		.output_fd = relay.fd,
		.command = monitor->launch.pid
	};

	monitor->setup->plan = NULL;
	struct outcome outcome = { .ending = ENDED_BY_REQUEST };
	bool shown = screen_run(&setup, &monitor->stop_signal, &outcome, err);

	source->close(source);
	return conclude(monitor, &outcome, exit_status, err) && shown;
}

bool monitor_run(struct setup *setup, int *exit_status, struct error *err)
{
	struct monitor monitor = { setup->options, .setup = setup };

	if (!setup->replay && setup->options->format->document >= DOCUMENT_PAGE)
		setup_document(setup);
	monitor.finding_origin =
		(struct finding_origin){ setup->replay_path, .command = setup->options->target.command,
		                         .unsampled = *setup->unsampled.message ? setup->unsampled.message : NULL };
	if (setup->on_screen && !terminal_check(err))
		return false;
	/* The recording is created before the output is opened, so that a refusal leaves every file as it was. */
	if (setup->options->record && !(monitor.recorder = create_recorder(setup, err)))
		return false;
	monitor.no_events = event_list_create();
	bool succeeded = protect_recording(setup, err) &&
	                 (setup->on_screen ? run_screen : run_report)(&monitor, exit_status, err);

	recorder_abandon(monitor.recorder);
	event_list_release(monitor.no_events);
	return succeeded;
}
