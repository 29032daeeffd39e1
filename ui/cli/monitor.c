#include "ui/cli/monitor.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/live/live.h"
#include "ui/cli/keeping.h"
#include "ui/cli/playback.h"
#include "ui/cli/save.h"
#include "ui/cli/setup.h"
#include "ui/report/listing.h"
#include "ui/report/report.h"
#include "ui/report/sink.h"
#include "ui/screen/relay.h"
#include "ui/screen/screen.h"
#include "ui/screen/terminal.h"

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
	const struct trigger *trigger = monitor->setup.trigger.id ? &monitor->setup.trigger : NULL;
	struct live_setup setup = { &options->target,
		                    monitor->setup.plan && (for_screen || !trigger) ? monitor->setup.plan->events
		                                                                    : monitor->no_events,
		                    options->timing,
		                    for_screen || options->record,
		                    NULL,
		                    options->profile.is_wanted ? &monitor->setup.sampling : NULL,
		                    trigger,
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

static bool is_same_file(const char *a, const char *b)
{
	struct stat statuses[2];

	return a && b && stat(a, &statuses[0]) == 0 && stat(b, &statuses[1]) == 0 &&
	       statuses[0].st_dev == statuses[1].st_dev && statuses[0].st_ino == statuses[1].st_ino;
}

/* Before the output is opened, so that a refusal leaves every file as it was. */
static bool create_recording(struct monitor *monitor, bool on_screen, struct error *err)
{
	const struct options *options = monitor->options;

	if (options->record && !(monitor->recorder = keeping_begin(options, &monitor->setup, on_screen, err)))
		return false;
	if (is_same_file(options->output, options->record ? options->record : options->replay))
		return error_usage(err, "-o names the recording itself; print to another file");
	return !options->output || !database_is_recording(options->output) ||
	       error_set(err, "%s is a recording, which -o would destroy; print to another file", options->output);
}

static struct source *open_source(struct monitor *monitor, bool for_screen, int output_fd, struct error *err)
{
	if (monitor->options->replays)
		return replay_open(&monitor->playback.replay, err);
	struct source *source = open_live(monitor, for_screen, output_fd, err);

	return source && monitor->recorder ? recorder_start(monitor->recorder, source) : source;
}

static bool command_is_running(struct monitor *monitor)
{
	return monitor->launch.pid && !launch_has_exited(&monitor->launch);
}

static void tell_of_command(const struct monitor *monitor, const char *state)
{
	char name[TASK_NAME_SIZE];

	text_copy_clean(name, sizeof name, basename(monitor->launch.name));
	fprintf(stderr, "pfmtop: %s (%d) %s\n", name, monitor->launch.pid, state);
}

/* A command outlasts the measuring as it would outlast any other wrapper: in the foreground. */
static void wait_for_command(struct monitor *monitor)
{
	struct pollfd waits[] = { { .fd = monitor->signal_fd, .events = POLLIN },
		                  { .fd = signals_open_children(), .events = POLLIN } };
	int timeout_ms = -1;

	if (command_is_running(monitor))
		tell_of_command(monitor, "is no longer measured; waiting for it to exit");
	while (command_is_running(monitor) && poll(waits, COUNT_OF(waits), timeout_ms) != 0) {
		int signal = signals_take(waits[0].fd);

		signals_take(waits[1].fd);
		if (signal) { /* If it came from the terminal, the command has had it too. */
			monitor->stop_signal = signal;
			timeout_ms = INTERRUPT_GRACE_NS / NS_PER_MS;
		}
	}
	close(waits[1].fd);
}

static int final_status(struct monitor *monitor)
{
	if (!command_is_running(monitor))
		return monitor->launch.pid ? monitor->launch.exit_status : 0;
	tell_of_command(monitor, "is still running; end it with kill if you no longer need it");
	return monitor->stop_signal ? STATUS_SIGNAL_BASE + monitor->stop_signal : 0;
}

/* Completes the outcome of a live run, with pfmtop's own exit status. False if not all of the run was recorded. */
static bool conclude(struct monitor *monitor, struct outcome *outcome, int *exit_status, struct error *err)
{
	struct recorder *recorder = monitor->recorder;

	*exit_status = final_status(monitor);
	if (monitor->options->replays)
		return playback_is_sound(&monitor->playback, err);
	outcome->exit_status = monitor->launch.pid && monitor->launch.exit_status < 0 ? -1 : *exit_status;
	outcome->own_cpu_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	monitor->recorder = NULL;
	if (!recorder)
		return true;
	struct error remark;

	if (!recorder_close(recorder, outcome, &remark))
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
	                                .origin = &setup->origin,
	                                .events = setup->view == RUN_CALLS ? setup->trigger.events
	                                          : setup->first_events    ? setup->first_events
	                                                                   : planned,
	                                .all_events = setup->first_events ? planned : NULL,
	                                .group_limit = options->groups ? options->groups : USUAL_GROUP_LIMIT,
	                                .settings = setup->settings,
	                                .lens = setup->view == RUN_PROFILE ? &setup->lens : NULL,
	                                .sampling = &setup->sampling,
	                                .function = setup->function,
	                                .trigger = setup->view == RUN_CALLS ? &setup->trigger : NULL });

	VECTOR_EACH (const char, notice, &setup->resolver.notices)
		report_notice(report, notice);
	return report;
}

static bool run_report(struct monitor *monitor, int *exit_status, struct error *err)
{
	const struct options *options = monitor->options;
	int fd = (options->format->series ? sink_open_replaceable : sink_open_file)(options->output, err);
	struct source *source =
		fd != -1 && catch_signals(monitor, false, err) ? open_source(monitor, false, -1, err) : NULL;

	if (!source)
		return false;
	struct report *report = open_report(monitor, fd);
	struct outcome outcome = { .ending = ENDED_BY_REQUEST };

	monitor->stop_signal = report_follow(report, source, &outcome);
	source->close(source);
	if (outcome.ending == ENDED_BY_LIMIT && !monitor->stop_signal)
		wait_for_command(monitor);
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
	struct relay relay = { .command_fd = -1, .fd = -1 };

	if (!catch_signals(monitor, true, err) || (options->target.command && !relay_open(&relay, err)))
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
		                      .save = save_setup,
		                      .selects_events = monitor->setup.selects_events,
		                      .recorder = monitor->recorder,
		                      .record_plan = keeping_add_plan,
		                      .first_view = first_view_of(monitor),
		                      .sampling = monitor->setup.sampling,
		                      .lens = monitor->setup.lens,
		                      .trigger = monitor->setup.trigger.id ? &monitor->setup.trigger : NULL,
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

static bool print_catalog(struct monitor *monitor, struct error *err)
{
	const struct options *options = monitor->options;
	struct vector notices = { 0 };
	struct sink sink;

	if (options->record)
		return error_usage(err, "printing the catalog measures nothing; leave out --record");
	if (options->target.command)
		return error_usage(err, "printing the catalog starts no command; leave out -- and what follows it");
	int fd = sink_open_file(options->output, err);

	if (fd < 0)
		return false;
	sink_open(&sink, fd, fd == STDOUT_FILENO ? "standard output" : options->output, -1);
	struct listing_setup listing = { sink.text,
		                         options->format,
		                         &monitor->setup.resolver,
		                         options->words,
		                         catalog_narrow(resolver_catalog(&monitor->setup.resolver), options->scope,
		                                        options->words),
		                         options->scope.with_foreign };

	if (options->lists_sets)
		listing_print_sets(&listing, &monitor->setup.config.sets);
	else
		listing_print_events(&listing, &notices);
	bool written = sink_close(&sink, err);

	VECTOR_EACH (const char, notice, &notices)
		fprintf(stderr, "pfmtop: %s\n", notice);
	vector_free_items(&notices);
	return written;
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
		return print_catalog(monitor, err);
	if (options->replays ? !playback_open(&monitor->playback, options, &monitor->setup, on_screen, err)
	                     : !set_up_live(&monitor->setup, options, on_screen, err))
		return false;
	return (!on_screen || terminal_check(err)) && create_recording(monitor, on_screen, err) &&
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
