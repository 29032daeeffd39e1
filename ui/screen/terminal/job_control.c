#include "ui/screen/terminal/job_control.h"

#include <unistd.h>

#include "src/base/signals.h"

/* Keeps stopping until pfmtop is in the foreground: a shell's `bg` and `kill` continue it without the terminal. */
static bool stay_stopped(struct source *source)
{
	bool is_in_foreground = false;

	source->suspend(source, true);
	signals_stop();
	while (!signals_end_is_pending() && !(is_in_foreground = !signals_stop_if_in_background(STDOUT_FILENO)) &&
	       signals_stop())
		;
	source->suspend(source, false);
	return is_in_foreground;
}

bool job_control_await_foreground(struct source *source)
{
	return !signals_stop_if_in_background(STDOUT_FILENO) || stay_stopped(source);
}

static bool stop(struct terminal *terminal, struct source *source, bool is_in_background)
{
	terminal_give_back(terminal, is_in_background);
	if (!stay_stopped(source))
		return false;
	terminal_take_back(terminal);
	return true;
}

bool job_control_stop(struct terminal *terminal, struct source *source)
{
	/* A wrapper such as time(1) stops at once, and the shell may then have taken the terminal already. */
	return stop(terminal, source, signals_stop_if_in_background(STDOUT_FILENO));
}

bool job_control_continue(struct terminal *terminal, struct source *source)
{
	if (signals_stop_if_in_background(STDOUT_FILENO))
		return stop(terminal, source, true);
	terminal_give_back(terminal, false);
	terminal_take_back(terminal);
	return true;
}
