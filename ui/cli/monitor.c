#include "ui/cli/monitor.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "events/resolver.h"
#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/live/live.h"
#include "src/live/selection.h"
#include "ui/report/report.h"
#include "ui/report/sink.h"
#include "ui/screen/relay.h"
#include "ui/screen/screen.h"
#include "ui/screen/terminal.h"

/* So that the screen has figures at once. */
static const uint64_t first_screen_interval_ns = 250 * NS_PER_MS;

struct monitor {
	const struct options *options;
	struct resolver resolver;
	struct event_list *events;
	struct table_settings settings;
	int signal_fd;
	sigset_t original_mask;
	struct launch launch; /* Its pid is 0 without a command. */
	int stop_signal;
};

static bool choose_sort(struct monitor *monitor, struct error *err)
{
	struct columns columns;
	char names[400] = "";

	columns_make(&columns, monitor->events, ANYWHERE);
	int found = columns_find(&columns, monitor->options->sort);

	if (found >= 0) {
		snprintf(monitor->settings.sort, sizeof monitor->settings.sort, "%s",
		         column_name(&columns.items[found]));
		return true;
	}
	for (size_t i = 0; i < columns.count; i++)
		if (columns.items[i].type->drawing == DRAW_VALUE)
			text_append(names, sizeof names, "%s%s", i ? ", " : "", column_name(&columns.items[i]));
	return error_set_status(err, STATUS_USAGE, "--sort: there is no column '%s'; use one of %s",
	                        monitor->options->sort, names);
}

static bool prepare(struct monitor *monitor, struct error *err)
{
	const struct options *options = monitor->options;

	if (!selection_check(&options->target, err))
		return false;
	resolver_init(&monitor->resolver, &options->target);
	VECTOR_EACH (const char, names, &options->event_lists)
		if (!resolver_add(&monitor->resolver, monitor->events, names, err))
			return false;
	if (options->event_lists.count == 0)
		resolver_add_defaults(&monitor->resolver, monitor->events);
	monitor->settings.hide_idle = options->hide_idle;
	monitor->settings.listing = options->threads ? LIST_TREE : LIST_PROCESSES;
	if (options->target.kind == TARGET_THREADS)
		monitor->settings.listing = LIST_THREADS;
	return choose_sort(monitor, err);
}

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
	struct live_setup setup = { &options->target, monitor->events, options->timing, for_screen, NULL };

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
	struct report_setup setup = { .format = options->format,
		                      .fd = fd,
		                      .destination = fd == STDOUT_FILENO ? "standard output" : options->output,
		                      .signal_fd = monitor->signal_fd,
		                      .events = monitor->events,
		                      .settings = monitor->settings };
	struct report *report = report_open(&setup);
	struct outcome outcome;

	VECTOR_EACH (const char, notice, &monitor->resolver.notices)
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
		                      .resolver = &monitor->resolver,
		                      .target = &options->target,
		                      .events = monitor->events,
		                      .settings = monitor->settings,
		                      .interval_ns = options->timing.interval_ns,
		                      .signal_fd = monitor->signal_fd,
		                      .output_fd = relay.fd,
		                      .command = monitor->launch.pid };
	bool shown = screen_run(&setup, &monitor->stop_signal, err);

	source->close(source);
	*exit_status = final_status(monitor);
	return shown;
}

bool monitor_run(const struct options *options, int *exit_status, struct error *err)
{
	struct monitor monitor = { .options = options, .events = event_list_copy(NULL) };
	bool on_screen = !options->batch && isatty(STDOUT_FILENO);
	bool succeeded = prepare(&monitor, err) && (on_screen ? run_screen : run_report)(&monitor, exit_status, err);

	resolver_free(&monitor.resolver);
	event_list_release(monitor.events);
	return succeeded;
}
