#include "ui/cli/monitor.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/collect/live.h"
#include "ui/cli/child_exit.h"
#include "ui/cli/config_save.h"
#include "ui/cli/inventory.h"
#include "ui/cli/keeping.h"
#include "ui/cli/playback.h"
#include "ui/cli/setup.h"
#include "ui/report/destination.h"
#include "ui/report/report.h"
#include "ui/screen/screen.h"
#include "ui/screen/terminal/output_relay.h"
#include "ui/screen/terminal/terminal.h"

/* So that the screen has figures at once. */
static const uint64_t first_screen_interval_ns = 250 * NS_PER_MS;

struct monitor {
	const struct options *options;
	struct setup setup;
	struct playback playback;
	struct recorder *recorder; /* Or NULL. */
	struct event_list *no_events; /* For a report of a profile or of calls, which counts nothing by intervals. */
	int signal_fd;
	sigset_t original_mask;
	struct launch launch; /* Its pid is 0 without a command. */
	int stop_signal;
};

static bool catch_signals(struct monitor *monitor, bool for_terminal, struct error *err)
{
	monitor->signal_fd = signals_open(for_terminal, &monitor->original_mask);
	return monitor->signal_fd >= 0 ||
	       error_set(err, "cannot watch for signals (%s); raise ulimit -n", strerror(errno));
}

/* `output_fd` is for a started command, as in `struct launch_setup`. */
static struct source *open_live(struct monitor *monitor, bool for_screen, int output_fd, struct error *err)
{
	const struct options *options = monitor->options;
	const struct call_request *request = monitor->setup.request.id ? &monitor->setup.request : NULL;
	struct live_setup setup = { &options->target,
		                    monitor->setup.plan && (for_screen || !request) ? monitor->setup.plan->events
		                                                                    : monitor->no_events,
		                    options->timing,
		                    for_screen || options->record,
		                    NULL,
		                    options->profile.is_wanted ? &monitor->setup.sampling : NULL,
		                    request,
		                    options->record || options->format == &prometheus_format,
		                    monitor->recorder ? recorder_listener(monitor->recorder) : NULL };

	setup.timing.interval_ns = monitor->setup.preferences.interval_ns;
	if (for_screen && !options->timing.intervals)
		setup.timing.first_interval_ns = first_screen_interval_ns;
	if (options->target.command) {
		struct launch_setup launch = { options->target.command, monitor->original_mask, output_fd };

		if (!launch_fork(&monitor->launch, &launch, err))
			return NULL;
		setup.launch = &monitor->launch;
	}
	struct source *source = live_open(&setup, err);

	if (!source && setup.launch)
		launch_abandon(setup.launch);
	return source;
}

static struct source *open_source(struct monitor *monitor, bool for_screen, int output_fd, struct error *err)
{
	if (monitor->options->replays)
		return replay_open(&monitor->playback.replay, err);
	struct source *source = open_live(monitor, for_screen, output_fd, err);

	return source && monitor->recorder ? recorder_start(monitor->recorder, source) : source;
}

/* Completes the outcome of a live run, with pfmtop's own exit status. False if not all of the run was recorded. */
static bool conclude(struct monitor *monitor, struct outcome *outcome, int *exit_status, struct error *err)
{
	struct recorder *recorder = monitor->recorder;

	*exit_status = child_exit_status(&monitor->launch, monitor->stop_signal);
	if (monitor->options->replays)
		return playback_is_sound(&monitor->playback, err);
	outcome->exit_status = monitor->launch.pid && monitor->launch.exit_status < 0 ? -1 : *exit_status;
	outcome->own_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	monitor->recorder = NULL;
	struct error remark = { 0 };
	bool is_recorded = !recorder || recorder_close(recorder, outcome, &remark);

	child_exit_tell(&monitor->launch); /* Only now, since standard error may be stalled. */
	if (!is_recorded)
		return error_set(err, "%s", remark.message);
	if (*remark.message)
		fprintf(stderr, "pfmtop: %s\n", remark.message);
	return true;
}

static struct report *open_report(struct monitor *monitor, int fd)
{
	const struct options *options = monitor->options;
	const struct setup *setup = &monitor->setup;
	struct event_list *planned = setup->plan ? setup->plan->events : NULL;
	struct report *report = report_open(
		&(struct report_setup){ .format = options->format,
	                                .fd = fd,
	                                .destination = fd == STDOUT_FILENO ? "standard output" : options->output,
	                                .signal_fd = monitor->signal_fd,
	                                .recording = options->record,
	                                .origin = &setup->origin,
	                                .events = setup->view == RUN_CALLS ? setup->request.events
	                                          : setup->first_events    ? setup->first_events
	                                                                   : planned,
	                                .all_events = setup->first_events ? planned : NULL,
	                                .group_limit = options->groups ? options->groups : SERIES_DEFAULT_LIMIT,
	                                .settings = setup->settings,
	                                .query = setup->view == RUN_PROFILE ? &setup->query : NULL,
	                                .sampling = &setup->sampling,
	                                .function = setup->function,
	                                .request = setup->view == RUN_CALLS ? &setup->request : NULL });

	VECTOR_EACH (const char, notice, &setup->resolver.notices)
		report_notice(report, notice);
	return report;
}

static bool run_report(struct monitor *monitor, int *exit_status, struct error *err)
{
	const struct options *options = monitor->options;
	int fd = (options->format->series ? destination_open_replaceable : destination_open_file)(options->output, err);
	struct source *source =
		fd != -1 && catch_signals(monitor, false, err) ? open_source(monitor, false, -1, err) : NULL;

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

static enum first_view first_view_of(const struct monitor *monitor)
{
	if (monitor->options->browses)
		return monitor->options->lists_sets ? FIRST_SETS : FIRST_EVENTS;
	return monitor->setup.view == RUN_PROFILE ? FIRST_PROFILE
	       : monitor->setup.view == RUN_CALLS ? FIRST_CALLS
	                                          : FIRST_TABLE;
}

static bool run_screen(struct monitor *monitor, int *exit_status, struct error *err)
{
	const struct options *options = monitor->options;
	struct output_relay relay = { .command_fd = -1, .fd = -1 };

	if (!catch_signals(monitor, true, err) || (options->target.command && !output_relay_open(&relay, err)))
		return false;
	struct source *source = open_source(monitor, true, relay.command_fd, err);

	if (relay.command_fd >= 0)
		close(relay.command_fd);
	if (!source)
		return false;
	struct screen_setup setup = { .source = source,
		                      .origin = &monitor->setup.origin,
		                      .resolver = &monitor->setup.resolver,
		                      .sets = &monitor->setup.config.sets,
		                      .target = &options->target,
		                      .plan = monitor->setup.plan,
		                      .settings = monitor->setup.settings,
		                      .preferences = monitor->setup.preferences,
		                      .config_path = monitor->setup.config.path,
		                      .save = config_save,
		                      .selects_events = monitor->setup.selects_events,
		                      .recorder = monitor->recorder,
		                      .record_plan = keeping_add_plan,
		                      .first_view = first_view_of(monitor),
		                      .sampling = monitor->setup.sampling,
		                      .query = monitor->setup.query,
		                      .call_request = monitor->setup.request.id ? &monitor->setup.request : NULL,
		                      .words = options->words,
		                      .scope = options->scope,
		                      .signal_fd = monitor->signal_fd,
		                      .output_fd = relay.fd,
		                      .command = monitor->launch.pid };

	monitor->setup.plan = NULL;
	struct outcome outcome = { .ending = ENDED_BY_REQUEST };
	bool shown = screen_run(&setup, &monitor->stop_signal, &outcome, err);

	source->close(source);
	return conclude(monitor, &outcome, exit_status, err) && shown;
}

static bool set_up_live(struct setup *setup, const struct options *options, bool on_screen, struct error *err)
{
	return (setup->view != RUN_PROFILE || setup_sampling(setup, options, on_screen, err)) &&
	       ((setup->view == RUN_PROFILE && !on_screen) || setup_plan(setup, options, err)) &&
	       (setup->view != RUN_CALLS || setup_trigger(setup, options, on_screen, err));
}

static bool run(struct monitor *monitor, struct options *options, bool on_screen, int *exit_status, struct error *err)
{
	if (options->browses && !on_screen)
		return inventory_print(options, &monitor->setup, err);
	if (options->replays ? !playback_open(&monitor->playback, options, &monitor->setup, on_screen, err)
	                     : !set_up_live(&monitor->setup, options, on_screen, err))
		return false;
	if (on_screen && !terminal_check(err))
		return false;
	/* Before the output is opened, so that a refusal leaves every file as it was. */
	if (options->record && !(monitor->recorder = keeping_begin(options, &monitor->setup, on_screen, err)))
		return false;
	return keeping_check_output(options, &monitor->setup, err) &&
	       (on_screen ? run_screen : run_report)(monitor, exit_status, err);
}

bool monitor_run(struct options *options, int *exit_status, struct error *err)
{
	struct monitor monitor = { .options = options, .no_events = event_list_create() };
	bool on_screen = !options->batch && isatty(STDOUT_FILENO);
	bool succeeded = setup_begin(&monitor.setup, options, on_screen, err) &&
	                 run(&monitor, options, on_screen, exit_status, err);

	recorder_abandon(monitor.recorder);
	event_list_release(monitor.no_events);
	setup_free(&monitor.setup);
	if (monitor.playback.replay.recording)
		playback_close(&monitor.playback);
	return succeeded;
}
