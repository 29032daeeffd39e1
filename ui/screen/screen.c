#include "ui/screen/screen.h"

#include <poll.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/signals.h"
#include "ui/screen/footer.h"
#include "ui/screen/header.h"
#include "ui/screen/input.h"
#include "ui/screen/terminal/job_control.h"
#include "ui/screen/terminal/output_relay.h"

enum {
	OUTPUT_PERIOD_MS = 100, /* A flood of output from the command redraws the screen no more often than this. */
	END_TIMEOUT_MS = 5000,
};

enum {
	WAIT_KEYS,
	WAIT_SOURCE,
	WAIT_SIGNALS,
	WAIT_OUTPUT,
	WAIT_TERMINAL,
	WAIT_COUNT
};

/* Also has the source inspect the selected thread. That is done once a frame, and not for every key that passes one. */
static struct view *prepare_frame(struct screen *screen)
{
	struct view *view = screen_state_prepare(screen);
	const struct task_line *line = view->selected.line;
	bool is_running_thread = line && line->row->task.kind == ROW_THREAD && !screen->timeline.held;

	source_link_inspect(&screen->link, is_running_thread ? &line->row->task : NULL);
	return view;
}

static void draw(struct view *view)
{
	erase();
	header_draw(view);
	if (view->screen->body.height > 0)
		view->type->draw(view);
	footer_draw(view);
	refresh();
}

static void take_signal(struct screen *screen, struct terminal *terminal, int signal, int *stop_signal)
{
	if (signal == SIGWINCH || signal == SIGCONT) {
		if (terminal->is_taken && signal == SIGWINCH)
			terminal_resize();
		else if (terminal->is_taken)
			job_control_continue(terminal, screen->link.source);
	} else if (signal == SIGINT && screen->setup->command && !screen->link.has_ended && !*stop_signal) {
		/* The command is outside the terminal's session, so Ctrl-C has to be passed on. */
		killpg(screen->setup->command, SIGINT);
		source_link_send(&screen->link, &(struct command){ .kind = COMMAND_STOP, .ns = INTERRUPT_GRACE_NS });
		*stop_signal = signal;
	} else {
		*stop_signal = signal;
		screen->wants_to_quit = true;
	}
}

static void take_signals(struct screen *screen, struct terminal *terminal, int *stop_signal)
{
	if (signals_stop_is_pending() && screen->setup->target->follow_exact && !screen->link.has_ended) {
		signals_discard_stop();
		messages_say(&screen->messages,
		             "suspending would stall the traced command; quit with q, which lets it go on");
	} else if (signals_stop_is_pending()) {
		job_control_stop(terminal, screen->link.source);
	}
	for (int signal; (signal = signals_take(screen->setup->signal_fd));)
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

static void run_loop(struct screen *screen, struct terminal *terminal, int *stop_signal)
{
	struct source *source = screen->link.source;
	struct pollfd waits[WAIT_COUNT] = {
		[WAIT_KEYS] = { .fd = fileno(terminal->input), .events = POLLIN },
		[WAIT_SOURCE] = { .fd = source->fd, .events = POLLIN },
		[WAIT_SIGNALS] = { .fd = screen->setup->signal_fd, .events = POLLIN },
		[WAIT_OUTPUT] = { .fd = screen->setup->output_fd, .events = POLLIN },
		[WAIT_TERMINAL] = { .events = POLLOUT },
	};
	uint64_t drawn_ns = 0;
	bool is_due = true;
	bool has_new_output = false;

	while (!screen->wants_to_quit) {
		is_due |= has_new_output && clock_now() - drawn_ns >= OUTPUT_PERIOD_MS * NS_PER_MS;
		struct view *view = is_due ? prepare_frame(screen) : view_stack_top(&screen->views);

		/* A terminal that takes no output, as after Ctrl-S, must not hold up updates and signals. */
		if (is_due && is_ready(STDOUT_FILENO, POLLOUT)) {
			draw(view);
			drawn_ns = clock_now();
			is_due = has_new_output = false;
		}
		waits[WAIT_TERMINAL].fd = is_due ? STDOUT_FILENO : -1;
		bool has_worked = view->type->work && !is_ready(waits[WAIT_KEYS].fd, POLLIN) && view->type->work(view);

		poll(waits, WAIT_COUNT, has_worked ? 0 : has_new_output ? OUTPUT_PERIOD_MS : -1);
		is_due |= has_worked || waits[WAIT_KEYS].revents || waits[WAIT_SOURCE].revents ||
		          waits[WAIT_SIGNALS].revents;
		if (waits[WAIT_KEYS].revents & (POLLHUP | POLLERR | POLLNVAL)) {
			*stop_signal = SIGHUP;
			return;
		}
		/* Keys come first, so that they act on the snapshot that the user was looking at. */
		if (waits[WAIT_KEYS].revents)
			input_read(screen);
		if (waits[WAIT_SIGNALS].revents)
			take_signals(screen, terminal, stop_signal);
		for (struct update *update; (update = source->take(source)); source_free_update(update)) {
			screen_state_take_update(screen, update);
			is_due = true;
		}
		/* The final figures of a target that has exited by itself stay on the screen. */
		if (screen->link.has_ended && (screen->link.outcome.ending != ENDED_BY_TARGET || *stop_signal))
			return;
		has_new_output |= waits[WAIT_OUTPUT].revents != 0;
		if (waits[WAIT_OUTPUT].revents && !output_relay_read(screen->setup->output_fd, &screen->output))
			waits[WAIT_OUTPUT].fd = -1;
	}
}

/* Prints what the command has written so far. From then on the relay writes to the terminal by itself. */
static void hand_over_output(struct scrollback *output, int fd)
{
	output_relay_read_rest(fd, output);
	scrollback_print(output, stdout);
	close(fd);
}

/* Waits for the source to end, so that the recording gets the last interval and the outcome. */
static void await_end(struct source_link *link)
{
	struct source *source = link->source;
	struct pollfd wait = { .fd = source->fd, .events = POLLIN };

	while (!link->has_ended && poll(&wait, 1, END_TIMEOUT_MS) != 0)
		for (struct update *update; (update = source->take(source)); source_free_update(update))
			source_link_take_update(link, update);
	link->outcome.is_unknown = !link->has_ended;
}

bool screen_run(const struct screen_setup *setup, int *stop_signal, struct outcome *outcome, struct error *err)
{
	struct screen *screen = screen_state_create(setup);
	struct terminal terminal;
	bool is_open =
		(job_control_await_foreground(setup->source) ||
	         error_set(err,
	                   "the screen never got the terminal; start pfmtop in the foreground, or print with -b")) &&
		terminal_open(&terminal, &screen->canvas, err);

	if (is_open)
		run_loop(screen, &terminal, stop_signal);
	/* Measuring stops first, because giving back a stalled terminal takes as long as the stall. */
	source_link_send(&screen->link, &(struct command){ .kind = COMMAND_STOP });
	if (is_open)
		terminal_close(&terminal);
	if (setup->recorder)
		await_end(&screen->link);
	*outcome = screen->link.outcome;
	if (setup->output_fd >= 0)
		hand_over_output(&screen->output, setup->output_fd);
	screen_state_free(screen);
	return is_open;
}
