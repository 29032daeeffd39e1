/* A question on the bottom line of the screen, and the editing of its answer. */
#pragma once

#include "events/plan/metric.h"
#include "ui/screen/state/messages.h"
#include "ui/screen/widgets/canvas.h"

struct view;

enum {
	PROMPT_SIZE = METRIC_NAME_SIZE + FORMULA_SIZE
};

enum prompt_kind {
	PROMPT_LINE, /* Answered on Enter, without the spaces around the text. Esc cancels it. */
	PROMPT_ONE_KEY, /* Answered by the first key. */
	PROMPT_FILTER, /* Answered after every key, and on Esc with an empty text. */
};

/* A prompt is open while `answer` is set. */
struct prompt {
	void (*answer)(struct view *view, const char *text);
	enum prompt_kind kind;
	char question[200];
	char text[PROMPT_SIZE];
	size_t fault; /* The place in `text` to mark as a mistake, from 1; or 0. */
};

/* Opens a PROMPT_LINE with no text. The caller may then change the kind and the text. */
void prompt_open(struct prompt *prompt, void (*answer)(struct view *view, const char *text), const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Gives a key to the open prompt, which passes `view` on to its answer. False if the key edits nothing. */
bool prompt_take_key(struct prompt *prompt, int key, struct view *view, struct messages *messages);
/* Applies an editing key to any other line of text, as a prompt would. False if the key edits nothing. */
bool prompt_edit_text(char *text, size_t size, int key, struct messages *messages);
/* Draws the prompt and places the terminal's cursor, so call it last. */
void prompt_draw(const struct prompt *prompt, const struct canvas *canvas);
