#include "ui/screen/widgets/prompt.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/terminal/key_codes.h"
#include "ui/table/task_list.h"

void prompt_open(struct prompt *prompt, void (*answer)(struct view *view, const char *text), const char *format, ...)
{
	va_list arguments;

	*prompt = (struct prompt){ .answer = answer };
	va_start(arguments, format);
	vsnprintf(prompt->question, sizeof prompt->question, format, arguments);
	va_end(arguments);
}

static void erase_last_character(char *text)
{
	char *last = text;

	for (const char *next = text; *next; text_next(&next))
		last = text + (next - text);
	*last = '\0';
}

bool prompt_edit_text(char *text, size_t size, int key, struct messages *messages)
{
	if (key_codes_is_printable(key) && strlen(text) + 4 >= size)
		messages_say(messages, "the line is full at %zu bytes; shorten it", strlen(text));
	else if (key_codes_is_printable(key))
		text_append(text, size, "%lc", (wint_t)key);
	else if (key == KEY_DELETE || key == '\b' || key == SPECIAL(KEY_BACKSPACE))
		erase_last_character(text);
	else if (key == CONTROL('U'))
		*text = '\0';
	else
		return false;
	return true;
}

bool prompt_take_key(struct prompt *prompt, int key, struct view *view, struct messages *messages)
{
	void (*answer)(struct view *, const char *) = prompt->answer;
	bool is_filter = prompt->kind == PROMPT_FILTER;

	if (key == KEY_ESCAPE)
		*prompt->text = '\0';
	else if (key != KEY_RETURN &&
	         !prompt_edit_text(prompt->text, is_filter ? FILTER_SIZE : PROMPT_SIZE, key, messages))
		return false;
	if (prompt->fault > strlen(prompt->text) || key_codes_is_printable(key))
		prompt->fault = 0;
	if (key == KEY_RETURN || key == KEY_ESCAPE || prompt->kind == PROMPT_ONE_KEY)
		prompt->answer = NULL;
	if (key == KEY_RETURN || prompt->kind != PROMPT_LINE) {
		/* A copy, because the answer may open the next prompt. */
		char *text = is_filter ? alloc_string(prompt->text) : text_trimmed(prompt->text, strlen(prompt->text));

		answer(view, text);
		free(text);
	}
	return true;
}

void prompt_draw(const struct prompt *prompt, const struct canvas *canvas)
{
	int start = canvas_print(canvas, LINES - 1, 1, A_BOLD, "%s ", prompt->question);
	int fault = prompt->fault ? (int)prompt->fault - 1 : 0;
	int hidden = start + text_width(prompt->text) + 1 - COLS;

	hidden = hidden < 0 ? 0 : prompt->fault && fault < hidden ? fault : hidden;
	int x = canvas_put(canvas, LINES - 1, start, A_NORMAL, prompt->text + text_fit(prompt->text, hidden));

	if (prompt->fault)
		mvchgat(LINES - 1, start + fault - hidden, 1, A_REVERSE, 0, NULL);
	move(LINES - 1, x);
}
