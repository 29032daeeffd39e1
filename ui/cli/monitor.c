#include "ui/cli/monitor.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/collect/live_source.h"
#include "src/collect/tasks/absent_target.h"
#include "src/os/procfs.h"
#include "src/symbols/runtimes/demangle.h"
#include "ui/cli/child_exit.h"
#include "ui/cli/config_save.h"
#include "ui/cli/output_notes.h"
#include "ui/cli/quiet_run.h"
#include "ui/cli/recorded_source.h"
#include "ui/cli/recording_setup.h"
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
	bool is_quiet; /* A flight recorder that has neither the screen nor a report. */
	struct sampling
		background; /* The profile that a flight recorder takes unasked. Its id is 0 if there is none. */
	struct event_list *no_events; /* For a report of a profile or of calls, which counts nothing by intervals. */
	int signal_fd;
	sigset_t original_mask;
	struct launch launch; /* Its pid is 0 without a command. */
	int stop_signal;
	struct finding_origin finding_origin;
	char function[NAME_SIZE]; /* What --function names, if that had to be demangled. */
};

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
	if (monitor->background.id && (monitor->is_quiet || !setup.sampling))
		setup.sampling = &monitor->background;
	setup.watches_stalls = retention_is_bounded(&options->retention);
	setup.wait_request = monitor->setup->wait_request;
	setup.may_fetch = options->may_fetch || monitor->setup->config.defaults.may_fetch;
	setup.is_printed = !for_screen;
	setup.is_sampling_optional = monitor->setup->is_sampling_optional || !monitor->setup->sampling.id;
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

	if (!source || !monitor->recorder)
		return source;
	return recorded_source_open(monitor->recorder, source, &monitor->background,
	                            monitor->is_quiet || !monitor->setup->sampling.id);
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

static bool may_be_absent(const struct setup *setup)
{
	return !setup->replay && absent_target_is_possible(&setup->options->target);
}

/* Whether the run has failed if it sees no task. A list of tasks, or a flight recorder, may well stay empty. */
static bool needs_tasks(const struct options *options)
{
	return options->view != RUN_TASKS && !retention_is_bounded(&options->retention);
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
	struct report *report = report_open(&(struct report_setup){
		.format = options->format,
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
		.request = options->view == RUN_CALLS ? &setup->call_request : NULL,
		.explain_absence = may_be_absent(setup) && needs_tasks(options) ? absent_target_explain : NULL,
		.target = &options->target });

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

	output_notes_begin(monitor->setup, fd);
	monitor->stop_signal = report_run(report, source, &outcome);
	source->close(source);
	if (!outcome.threads && may_be_absent(monitor->setup) && !needs_tasks(options)) {
		absent_target_explain(&options->target, err);
		report_notice(report, err->message);
	}
	if (outcome.ending == ENDED_BY_LIMIT && !monitor->stop_signal)
		monitor->stop_signal = child_exit_wait(&monitor->launch, monitor->signal_fd);
	bool is_recorded = conclude(monitor, &outcome, exit_status, err);

	return report_close(report, &outcome, is_recorded ? outcome.exit_status : err->status, err) && is_recorded;
}

static bool run_quietly(struct monitor *monitor, int *exit_status, struct error *err)
{
	struct source *source = catch_signals(monitor, err) ? open_source(monitor, -1, err) : NULL;
	struct outcome outcome = { .ending = ENDED_BY_REQUEST };
	struct error refusal = { 0 };

	if (!source)
		return false;
	output_notes_begin(monitor->setup, -1);
	monitor->stop_signal = quiet_run(monitor->setup, source, monitor->signal_fd, &outcome, &refusal);
	source->close(source);
	if (outcome.ending == ENDED_BY_LIMIT && !monitor->stop_signal)
		monitor->stop_signal = child_exit_wait(&monitor->launch, monitor->signal_fd);
	return conclude(monitor, &outcome, exit_status, err) &&
	       (!*refusal.message || error_set(err, "%s", refusal.message));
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
		.record_plan = recording_setup_add_plan,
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
		                         .unsampled = *setup->unsampled.message ? setup->unsampled.message : NULL,
		                         .settings = &setup->settings,
		                         .is_whole_machine = setup->options->target.kind == TARGET_ALL };
	if (!setup->replay)
		monitor.finding_origin.hidden_tasks = !procfs_sees_whole_machine() ? HIDDEN_BY_NAMESPACE
		                                      : procfs_hides_tasks()       ? HIDDEN_BY_HIDEPID
		                                                                   : HIDDEN_NONE;
	if (setup->on_screen && !terminal_check(err))
		return false;
	if (!setup->on_screen && options_first_unused(setup->options))
		vector_push(&setup->resolver.notices,
		            alloc_format("%s is for the table of tasks, and does nothing here; leave it out",
		                         options_first_unused(setup->options)));
	monitor.is_quiet = quiet_run_applies(setup);
	if (retention_is_bounded(&setup->options->retention))
		monitor.background = recorded_source_choose_sampling(setup, monitor.is_quiet);
	/* The recording is created before the output is opened, so that a refusal leaves every file as it was. */
	if (setup->options->record && !(monitor.recorder = recording_setup_create(setup, err)))
		return false;
	monitor.no_events = event_list_create();
	bool succeeded =
		recording_setup_protect(setup, err) && (setup->on_screen   ? run_screen
	                                                : monitor.is_quiet ? run_quietly
	                                                                   : run_report)(&monitor, exit_status, err);

	recorder_abandon(monitor.recorder);
	event_list_release(monitor.no_events);
	return succeeded;
}
