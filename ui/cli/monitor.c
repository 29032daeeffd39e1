#include "ui/cli/monitor.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/live/live.h"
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
static struct source *open_source(struct monitor *monitor, bool for_screen, int output_fd, struct error *err)
{
	const struct options *options = monitor->options;
	const struct trigger *trigger = monitor->setup.trigger.id ? &monitor->setup.trigger : NULL;
	struct live_setup setup = { &options->target,
		                    monitor->setup.plan && (for_screen || !trigger) ? monitor->setup.plan->events
		                                                                    : monitor->no_events,
		                    options->timing,
		                    for_screen,
		                    NULL,
		                    options->profile.is_wanted ? &monitor->setup.sampling : NULL,
		                    trigger };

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

static bool run_report(struct monitor *monitor, int *exit_status, struct error *err)
{
	const struct options *options = monitor->options;
	int fd = sink_open_file(options->output, err);
	struct source *source =
		fd >= 0 && catch_signals(monitor, false, err) ? open_source(monitor, false, -1, err) : NULL;

	if (!source)
		return false;
	const struct profile_options *profile = &options->profile;
	struct event_list sampled = { .count = 1, .events = { monitor->setup.sampling.event } };
	const struct trigger *trigger = monitor->setup.trigger.id ? &monitor->setup.trigger : NULL;
	struct report_setup setup = { .format = options->format,
		                      .fd = fd,
		                      .destination = fd == STDOUT_FILENO ? "standard output" : options->output,
		                      .signal_fd = monitor->signal_fd,
		                      .events = profile->is_wanted ? &sampled
		                                : trigger          ? trigger->events
		                                                   : monitor->setup.plan->events,
		                      .settings = monitor->setup.settings,
		                      .lens = profile->is_wanted ? &profile->lens : NULL,
		                      .function = profile->function,
		                      .trigger = trigger };
	struct report *report = report_open(&setup);
	struct outcome outcome = { .ending = ENDED_BY_REQUEST };

	VECTOR_EACH (const char, notice, &monitor->setup.resolver.notices)
		report_notice(report, notice);
	monitor->stop_signal = report_follow(report, source, &outcome);
	source->close(source);
	if (outcome.ending == ENDED_BY_LIMIT && !monitor->stop_signal)
		wait_for_command(monitor);
	*exit_status = final_status(monitor);
	bool unfinished = monitor->launch.pid && monitor->launch.exit_status < 0;

	return report_close(report, &outcome, unfinished ? -1 : *exit_status, err);
}

static bool run_screen(struct monitor *monitor, int *exit_status, struct error *err)
{
	const struct options *options = monitor->options;
	struct relay relay = { .command_fd = -1, .fd = -1 };

	if (!terminal_check(err) || !catch_signals(monitor, true, err) ||
	    (options->target.command && !relay_open(&relay, err)))
		return false;
	struct source *source = open_source(monitor, true, relay.command_fd, err);

	if (relay.command_fd >= 0)
		close(relay.command_fd);
	if (!source)
		return false;
	struct screen_setup setup = { .source = source,
		                      .resolver = &monitor->setup.resolver,
		                      .sets = &monitor->setup.config.sets,
		                      .target = &options->target,
		                      .plan = monitor->setup.plan,
		                      .settings = monitor->setup.settings,
		                      .preferences = monitor->setup.preferences,
		                      .config_path = monitor->setup.config.path,
		                      .save = save_setup,
		                      .first_view = options->lists_sets          ? FIRST_SETS
		                                    : options->browses           ? FIRST_EVENTS
		                                    : options->profile.is_wanted ? FIRST_PROFILE
		                                                                 : FIRST_TABLE,
		                      .sampling = monitor->setup.sampling,
		                      .lens = options->profile.lens,
		                      .trigger = monitor->setup.trigger.id ? &monitor->setup.trigger : NULL,
		                      .words = options->words,
		                      .scope = options->scope,
		                      .signal_fd = monitor->signal_fd,
		                      .output_fd = relay.fd,
		                      .command = monitor->launch.pid };

	monitor->setup.plan = NULL;
	bool shown = screen_run(&setup, &monitor->stop_signal, err);

	source->close(source);
	*exit_status = final_status(monitor);
	return shown;
}

static bool print_catalog(struct monitor *monitor, struct error *err)
{
	const struct options *options = monitor->options;
	struct vector notices = { 0 };
	struct sink sink;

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

static bool run(struct monitor *monitor, bool on_screen, int *exit_status, struct error *err)
{
	const struct options *options = monitor->options;

	if (options->browses && !on_screen)
		return print_catalog(monitor, err);
	if (options->profile.is_wanted && !setup_sampling(&monitor->setup, options, on_screen, err))
		return false;
	if ((on_screen || !options->profile.is_wanted) && !setup_plan(&monitor->setup, options, err))
		return false;
	if ((options->calls.is_wanted || options->calls.every) &&
	    !setup_trigger(&monitor->setup, options, on_screen, err))
		return false;
	return (on_screen ? run_screen : run_report)(monitor, exit_status, err);
}

bool monitor_run(const struct options *options, int *exit_status, struct error *err)
{
	struct monitor monitor = { .options = options, .no_events = event_list_create() };
	bool on_screen = !options->batch && isatty(STDOUT_FILENO);
	bool succeeded =
		setup_begin(&monitor.setup, options, on_screen, err) && run(&monitor, on_screen, exit_status, err);

	event_list_release(monitor.no_events);
	setup_free(&monitor.setup);
	return succeeded;
}
