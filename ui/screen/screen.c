#include "ui/screen/screen.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "ui/screen/baseline.h"
#include "ui/screen/changes.h"
#include "ui/screen/footer.h"
#include "ui/screen/header.h"
#include "ui/screen/input.h"
#include "ui/screen/requests.h"
#include "ui/screen/rewind.h"
#include "ui/screen/summit.h"
#include "ui/screen/terminal/job_control.h"
#include "ui/screen/terminal/output_relay.h"
#include "ui/screen/terminal/terminal.h"
#include "ui/screen/triggers.h"
#include "ui/screen/view.h"

/* A flood of output is shown this often, and no more. */
enum {
	OUTPUT_PERIOD_MS = 100
};

enum {
	END_PATIENCE_MS = 5000
};

enum {
	WAIT_KEYS,
	WAIT_SOURCE,
	WAIT_SIGNALS,
	WAIT_OUTPUT,
	WAIT_TERMINAL,
	WAIT_COUNT
};

/* Keeps the source looking at the selected thread. */
static void follow_selection(struct screen *screen)
{
	const struct task_line *line = state_line(screen);
	bool wanted = line && line->row->task.kind == ROW_THREAD && !screen->held;
	struct command command = { .kind = COMMAND_INSPECT, .task = wanted ? line->row->task : (struct task){ 0 } };

	if (command.task.serial != screen->inspected_serial && !screen->has_ended) {
		screen->inspected_serial = command.task.serial;
		state_send(screen, &command);
	}
}

static void prepare(struct screen *screen)
{
	triggers_follow_plan(screen);
	int top = header_height(screen);

	screen->body = (struct area){ top, LINES - top > FOOTER_HEIGHT ? LINES - top - FOOTER_HEIGHT : 0 };
	view_of(screen)->prepare(screen);
	follow_selection(screen);
	requests_follow_view(screen);
}

static void draw(struct screen *screen)
{
	prepare(screen);
	erase();
	header_draw(screen);
	if (screen->body.height > 0)
		view_of(screen)->draw(screen);
	footer_draw(screen);
	refresh();
}

static void take_snapshot(struct screen *screen, struct snapshot *snapshot)
{
	history_push(&screen->history, snapshot);
	changes_confirm(screen, snapshot);
	state_track_opened(screen);
	if (screen->baseline.snapshot && !screen->held)
		screen->profiler.is_folded = false;
}

static void take_notice(struct screen *screen, const char *message)
{
	if (state_is_replay(screen) && text_is_listed(&screen->notices, message))
		return;
	vector_push(&screen->notices, alloc_string(message));
	if (!state_is_replay(screen) || (!screen->held && !screen->sought))
		state_say(screen, "%s", message);
}

static void take_end(struct screen *screen, const struct outcome *outcome, int stop_signal)
{
	screen->has_ended = true;
	screen->outcome = *outcome;
	screen->wants_to_quit |= outcome->ending != ENDED_BY_TARGET || stop_signal;
	screen->shows_final_totals = !screen->held && screen->setup.settings.mode != MODE_TOTAL;
	if (!screen->held)
		screen->setup.settings.mode = MODE_TOTAL;
}

static void take_update(struct screen *screen, struct update *update, int stop_signal)
{
	switch (update->kind) {
	case UPDATE_SNAPSHOT:
		take_snapshot(screen, update->snapshot);
		break;
	case UPDATE_NOTICE:
		take_notice(screen, update->message);
		break;
	case UPDATE_REPLY:
		state_say(screen, "%s", update->message);
		break;
	case UPDATE_EVENTS_REFUSED:
		changes_undo(screen, update);
		break;
	case UPDATE_INSPECTION:
		if (!screen->held)
			screen->inspection = *update->inspection;
		break;
	case UPDATE_PROFILE:
	case UPDATE_SAMPLING_REFUSED:
	case UPDATE_CODE:
		requests_take_update(screen, update);
		break;
	case UPDATE_CALL_STATS:
	case UPDATE_CALLS:
	case UPDATE_CALLS_REFUSED:
		triggers_take_update(screen, update);
		break;
	case UPDATE_END:
		take_end(screen, &update->outcome, stop_signal);
		break;
	case UPDATE_FAILURE:
		error_set(&screen->failure, "%s", update->message);
		break;
	case UPDATE_JUMP:
	case UPDATE_PAUSE:
		rewind_take_update(screen, update);
		break;
	case UPDATE_SCANNED:
		summit_take_update(screen, update);
		break;
	}
}

static void take_signal(struct screen *screen, struct terminal *terminal, int signal, int *stop_signal)
{
	if (signal == SIGWINCH || signal == SIGCONT) {
		if (terminal->is_taken && signal == SIGWINCH)
			terminal_resize();
		else if (terminal->is_taken)
			job_control_continue(terminal, screen->setup.source);
	} else if (signal == SIGINT && screen->setup.command && !screen->has_ended && !*stop_signal) {
		/* The command is outside the terminal's session, so Ctrl-C has to be passed on. */
		killpg(screen->setup.command, SIGINT);
		state_send(screen, &(struct command){ .kind = COMMAND_STOP, .ns = INTERRUPT_GRACE_NS });
		*stop_signal = signal;
	} else {
		*stop_signal = signal;
		screen->wants_to_quit = true;
	}
}

static void take_signals(struct screen *screen, struct terminal *terminal, int *stop_signal)
{
	if (signals_stop_is_pending() && screen->setup.target->follow_exact && !screen->has_ended) {
		signals_discard_stop();
		state_say(screen, "suspending would stall the traced command; quit with q, which lets it go on");
	} else if (signals_stop_is_pending()) {
		job_control_stop(terminal, screen->setup.source);
	}
	for (int signal; (signal = signals_take(screen->setup.signal_fd));)
		take_signal(screen, terminal, signal, stop_signal);
	if (!terminal->is_taken) {
		*stop_signal = *stop_signal ? *stop_signal : SIGHUP;
		screen->wants_to_quit = true;
	}
}

static bool is_ready(int fd, short events)
{
	return poll(&(struct pollfd){ .fd = fd, .events = events }, 1, 0) > 0;
}

static void run(struct screen *screen, struct terminal *terminal, int *stop_signal)
{
	struct source *source = screen->setup.source;
	struct pollfd waits[WAIT_COUNT] = {
		[WAIT_KEYS] = { .fd = fileno(terminal->input), .events = POLLIN },
		[WAIT_SOURCE] = { .fd = source->fd, .events = POLLIN },
		[WAIT_SIGNALS] = { .fd = screen->setup.signal_fd, .events = POLLIN },
		[WAIT_OUTPUT] = { .fd = screen->setup.output_fd, .events = POLLIN },
		[WAIT_TERMINAL] = { .events = POLLOUT },
	};
	uint64_t drawn_ns = 0;
	bool due = true;
	bool has_new_output = false;

	while (!screen->wants_to_quit) {
		due |= has_new_output && clock_now() - drawn_ns >= OUTPUT_PERIOD_MS * NS_PER_MS;
		/* A terminal that takes no output, as after Ctrl-S, must not keep us from the updates and signals. */
		if (due && is_ready(STDOUT_FILENO, POLLOUT)) {
			draw(screen);
			drawn_ns = clock_now();
			due = has_new_output = false;
		} else if (due) {
			prepare(screen);
		}
		waits[WAIT_TERMINAL].fd = due ? STDOUT_FILENO : -1;
		bool worked = view_of(screen)->work && !is_ready(waits[WAIT_KEYS].fd, POLLIN) &&
		              view_of(screen)->work(screen);

		poll(waits, WAIT_COUNT, worked ? 0 : has_new_output ? OUTPUT_PERIOD_MS : -1);
		due |= worked || waits[WAIT_KEYS].revents || waits[WAIT_SOURCE].revents || waits[WAIT_SIGNALS].revents;
		if (waits[WAIT_KEYS].revents & (POLLHUP | POLLERR | POLLNVAL)) {
			*stop_signal = SIGHUP;
			return;
		}
		/* Keys come first, so that they act on the snapshot that the user was looking at. */
		if (waits[WAIT_KEYS].revents) {
			view_of(screen)->prepare(screen); /* The work may have changed its lines. */
			input_read(screen);
		}
		if (waits[WAIT_SIGNALS].revents)
			take_signals(screen, terminal, stop_signal);
		for (struct update *update; (update = source->take(source)); source_free_update(update))
			take_update(screen, update, *stop_signal);
		has_new_output |= waits[WAIT_OUTPUT].revents != 0;
		if (waits[WAIT_OUTPUT].revents && !output_relay_read(screen->setup.output_fd, &screen->transcript))
			waits[WAIT_OUTPUT].fd = -1;
	}
}

/* Leaves on the terminal what the command would have printed there. The relay sends the rest there by itself. */
static void hand_over_output(struct screen *screen)
{
	if (screen->setup.output_fd < 0)
		return;
	output_relay_read_rest(screen->setup.output_fd, &screen->transcript);
	scrollback_print(&screen->transcript, stdout);
	close(screen->setup.output_fd);
}

/* So that the recording has the last interval, and the end. */
static void await_end(struct screen *screen)
{
	struct source *source = screen->setup.source;
	struct pollfd wait = { .fd = source->fd, .events = POLLIN };

	while (!screen->has_ended && poll(&wait, 1, END_PATIENCE_MS) != 0)
		for (struct update *update; (update = source->take(source)); source_free_update(update))
			if (update->kind == UPDATE_END)
				take_end(screen, &update->outcome, 0);
	screen->outcome.is_unknown = !screen->has_ended;
}

static void free_screen(struct screen *screen)
{
	history_clear(&screen->history);
	snapshot_release(screen->held);
	baseline_drop(screen, 0);
	peaks_free(&screen->tour.peaks);
	snapshot_release(screen->last_sighting);
	plan_free(screen->setup.plan);
	plan_free(screen->fallback);
	event_browser_free(&screen->browser);
	profiler_free(&screen->profiler);
	triggers_free(&screen->caller);
	vector_free_items(&screen->set_refusals);
	vector_free_items(&screen->notices);
	scrollback_free(&screen->transcript);
	task_list_free(&screen->table);
	free(screen);
}

static void open_first_view(struct screen *screen)
{
	const struct screen_setup *setup = &screen->setup;

	screen->browser.resolver = setup->resolver;
	if (!state_is_replay(screen))
		event_browser_set_scope(&screen->browser, setup->scope);
	state_show(screen, state_root_view(screen));
	screen->profile_view = VIEW_PROFILE;
	screen->profiler.query = setup->query;
	if (setup->first_view == FIRST_PROFILE) {
		screen->profiler.asked = (struct request){ setup->sampling, CAUSE_TARGET };
		screen->profiler.last_id = setup->sampling.id;
		state_show(screen, VIEW_PROFILE);
	}
	if (setup->call_request)
		triggers_adopt(screen, setup->call_request);
	if (setup->first_view == FIRST_CALLS)
		state_show(screen, VIEW_CALLS);
	if (setup->first_view != FIRST_EVENTS && setup->first_view != FIRST_SETS)
		return;
	state_show(screen, setup->first_view == FIRST_SETS ? VIEW_SETS : VIEW_EVENTS);
	text_copy_clean(state_cursor(screen)->filter, FILTER_SIZE, setup->words);
}

bool screen_run(const struct screen_setup *setup, int *stop_signal, struct outcome *outcome, struct error *err)
{
	struct screen *screen = alloc_zeroed(1, sizeof *screen);
	struct terminal terminal;

	screen->setup = *setup;
	screen->speed = 1;
	screen->sought = state_is_replay(screen);
	open_first_view(screen);
	state_take_notices(screen, &setup->resolver->notices);
	bool opened =
		(job_control_await_foreground(setup->source) ||
	         error_set(err,
	                   "the screen never got the terminal; start pfmtop in the foreground, or print with -b")) &&
		terminal_open(&terminal, &screen->canvas, err);

	if (opened)
		run(screen, &terminal, stop_signal);
	/* First, since giving back a terminal that has stalled takes as long as it does. */
	state_send(screen, &(struct command){ .kind = COMMAND_STOP });
	if (opened)
		terminal_close(&terminal);
	if (setup->recorder)
		await_end(screen);
	*outcome = screen->outcome;
	hand_over_output(screen);
	free_screen(screen);
	return opened;
}
