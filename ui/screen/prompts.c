#include "ui/screen/prompts.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/screen/changes.h"
#include "ui/screen/keys.h"
#include "ui/screen/requests.h"
#include "ui/screen/rewind.h"
#include "ui/screen/triggers.h"

static void ask(struct screen *screen, const char *question, void (*answer)(struct screen *, const char *))
{
	screen->prompt = (struct prompt){ .answer = answer };
	snprintf(screen->prompt.question, sizeof screen->prompt.question, "%s", question);
}

static void set_filter(struct screen *screen, const char *text)
{
	struct cursor *cursor = state_cursor(screen);

	if (*text && strcmp(cursor->filter, text) != 0)
		cursor->pinned = false; /* Select the best match. */
	snprintf(cursor->filter, sizeof cursor->filter, "%s", text);
}

void prompts_ask_filter(struct screen *screen, int key)
{
	ask(screen, screen->view == VIEW_FLAME ? "search:" : "filter:", set_filter);
	screen->prompt.live = true;
	stpcpy(screen->prompt.text, state_cursor(screen)->filter);
}

static void set_user(struct screen *screen, const char *text)
{
	struct task_settings *settings = &screen->setup.settings;
	struct error err;

	if (*text && !parse_user(text, &settings->uid, &err)) {
		state_say(screen, "%s", err.message);
		return;
	}
	settings->filters_by_uid = *text != '\0';
	text_copy_clean(screen->user_filter, sizeof screen->user_filter, text);
}

void prompts_ask_user(struct screen *screen, int key)
{
	ask(screen, "show only this user (empty for all):", set_user);
}

static void set_interval(struct screen *screen, const char *text)
{
	struct command command = { .kind = COMMAND_SET_INTERVAL };
	struct error err;

	if (!*text)
		return;
	if (!parse_interval(text, &command.ns, &err))
		state_say(screen, "%s", err.message);
	else if (state_send(screen, &command))
		screen->setup.preferences.interval_ns = command.ns;
}

void prompts_ask_interval(struct screen *screen, int key)
{
	ask(screen, "interval (such as 2 or 500ms):", set_interval);
}

void prompts_ask_moment(struct screen *screen, int key)
{
	ask(screen,
	    state_is_replay(screen) ? "go to (14:02:11, -1m, +30s, 10m from the start, end):"
	                            : "go to (14:02:11, -1m, +30s, start):",
	    rewind_to_time);
}

static void set_frequency(struct screen *screen, const char *text)
{
	uint64_t frequency = 0;
	struct error err;

	if (parse_frequency(text, &frequency, &err))
		requests_set_rate(screen, frequency, 0);
	else if (*text)
		state_say(screen, "%s", err.message);
}

static void set_period(struct screen *screen, const char *text)
{
	uint64_t period = 0;
	struct error err;

	if (parse_count(text, &period, &err))
		requests_set_rate(screen, 0, period);
	else if (*text)
		state_say(screen, "%s", err.message);
}

void prompts_ask_rate(struct screen *screen, int key)
{
	if (key == 'F')
		ask(screen, "samples a second:", set_frequency);
	else
		ask(screen,
		    screen->profiler.asked.sampling.event.is_clock ? "nanoseconds between samples:"
		                                                   : "events between samples:",
		    set_period);
}

void prompts_ask_function(struct screen *screen, int key)
{
	ask(screen, "measure each call of:", triggers_on_names);
	if (screen->view == VIEW_CALLS && *screen->caller.refusal.message) /* To be corrected. */
		text_copy_clean(screen->prompt.text, sizeof screen->prompt.text, screen->caller.asked.functions[0]);
}

static void add_metric(struct screen *screen, const char *text)
{
	char definition[PROMPT_SIZE + 16] = "";
	size_t fault = 0;

	if (!*text)
		return;
	/* One without a name gets the first of f1, f2... that is free. */
	for (int n = 1; text[strcspn(text, "={")] != '=' &&
	                (!*definition || spec_find(&screen->setup.plan->choice.own.metrics, definition));
	     n++)
		snprintf(definition, sizeof definition, "f%d", n);
	text_append(definition, sizeof definition, "%s%s", *definition ? "=" : "", text);
	if (changes_add_metric(screen, definition, &fault))
		return;
	prompts_ask_metric(screen, 0);
	snprintf(screen->prompt.text, sizeof screen->prompt.text, "%.*s", PROMPT_SIZE - 1, definition);
	screen->prompt.fault = fault;
}

void prompts_ask_metric(struct screen *screen, int key)
{
	ask(screen, "NAME=FORMULA:", add_metric);
	if (key)
		state_say(screen, "such as rate=page-faults / interval, with + - * / ( ) min max and any events");
}

/* By name, with or without SIG, or by number. 0 if there is no such signal. */
static int parse_signal(const char *text)
{
	const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
	char *end = NULL;
	long number = strtol(text, &end, 10);

	if (end > text && !*end)
		return number > 0 && number <= SIGRTMAX ? (int)number : 0;
	for (int signal = 1; signal < SIGRTMIN; signal++)
		if (sigabbrev_np(signal) && strcasecmp(sigabbrev_np(signal), name) == 0)
			return signal;
	return 0;
}

static void confirm_signal(struct screen *screen, const char *text)
{
	if (strcasecmp(text, "y") == 0)
		state_send(screen, &(struct command){ .kind = COMMAND_SIGNAL,
		                                      .task = screen->signal_target,
		                                      .signal = screen->signal_to_send });
	else
		state_say(screen, "no signal was sent");
}

static void choose_signal(struct screen *screen, const char *text)
{
	const struct task *task = &screen->signal_target;
	int signal = *text ? parse_signal(text) : SIGTERM;
	char question[sizeof screen->prompt.question] = "";

	if (!signal) {
		state_say(screen, "there is no signal '%s'; give a name such as TERM or STOP, or a number", text);
		return;
	}
	if (sigabbrev_np(signal))
		text_append(question, sizeof question, "send SIG%s", sigabbrev_np(signal));
	else
		text_append(question, sizeof question, "send signal %d", signal);
	text_append(question, sizeof question, " to process %s (%d)? y/N", task->name, task->pid);
	screen->signal_to_send = signal;
	ask(screen, question, confirm_signal);
	screen->prompt.one_key = true;
}

void prompts_ask_signal(struct screen *screen, int key)
{
	const struct task_line *line = state_line(screen);
	char question[sizeof screen->prompt.question];

	if (!line || line->process->task.kind != ROW_PROCESS || line->process->task.state == STATE_EXITED) {
		state_say(screen, "no living process is selected; choose one with the arrow keys");
		return;
	}
	/* Fixed now: the table goes on changing while the user types. */
	screen->signal_target = line->process->task;
	snprintf(question, sizeof question, "signal for process %s (%d) (Enter for TERM):", line->process->task.name,
	         line->process->task.pid);
	ask(screen, question, choose_signal);
}

static void finish(struct screen *screen, char *text)
{
	void (*answer)(struct screen *, const char *) = screen->prompt.answer;
	size_t length = strlen(text);

	while (!screen->prompt.live && length > 0 && text[length - 1] == ' ')
		text[--length] = '\0';
	text += screen->prompt.live ? 0 : strspn(text, " ");
	screen->prompt.answer = NULL;
	answer(screen, text);
}

static void erase_last(char *text)
{
	char *last = text;

	for (const char *next = text; *next; text_next(&next))
		last = text + (next - text);
	*last = '\0';
}

bool prompts_edit_text(struct screen *screen, char *text, size_t size, int key)
{
	if (keys_is_printable(key) && strlen(text) + 4 >= size)
		state_say(screen, "the line is full at %zu bytes; shorten it", strlen(text));
	else if (keys_is_printable(key))
		text_append(text, size, "%lc", (wint_t)key);
	else if (key == KEY_DELETE || key == '\b' || key == SPECIAL(KEY_BACKSPACE))
		erase_last(text);
	else if (key == CONTROL('U'))
		*text = '\0';
	else
		return false;
	return true;
}

bool prompts_edit(struct screen *screen, int key)
{
	struct prompt *prompt = &screen->prompt;
	char text[sizeof prompt->text];
	bool entered = key == '\r' || key == '\n' || key == SPECIAL(KEY_ENTER);

	if (key == KEY_ESCAPE)
		*prompt->text = '\0';
	else if (!entered && !prompts_edit_text(screen, prompt->text, prompt->live ? FILTER_SIZE : PROMPT_SIZE, key))
		return false;
	if (prompt->fault > strlen(prompt->text) || keys_is_printable(key))
		prompt->fault = 0;
	memcpy(text, prompt->text, sizeof text); /* An answer may open the next prompt. */
	if (entered || prompt->one_key || (key == KEY_ESCAPE && prompt->live))
		finish(screen, text);
	else if (key == KEY_ESCAPE)
		prompt->answer = NULL;
	else if (prompt->live)
		prompt->answer(screen, text);
	return true;
}
