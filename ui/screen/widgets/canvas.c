#include "ui/screen/widgets/canvas.h"

#include <stdarg.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

enum {
	LONGEST_LINE = 1024,
	SWAPPED_PAIRS = 8, /* Added to a colour's pair, gives the pair that shows that colour in reverse video. */
};

static attr_t coloured(short colour)
{
	init_pair(colour, colour, -1);
	init_pair((short)(colour + SWAPPED_PAIRS), -1, colour);
	return (attr_t)COLOR_PAIR(colour);
}

void canvas_init(struct canvas *canvas, bool unicode, bool colour)
{
	*canvas = (struct canvas){ .unicode = unicode, .titles = A_BOLD };
	if (!colour || !has_colors() || start_color() == ERR || use_default_colors() == ERR)
		return;
	/* These colours can be read on dark and on light backgrounds, though cyan only if it is not bold. */
	canvas->running = coloured(COLOR_GREEN);
	canvas->waiting = coloured(COLOR_RED);
	canvas->accent = coloured(COLOR_CYAN);
	canvas->warning = coloured(COLOR_MAGENTA);
	canvas->titles = A_BOLD | A_UNDERLINE;
}

int canvas_put_until(const struct canvas *canvas, int y, int x, int end, attr_t style, const char *text)
{
	wchar_t characters[LONGEST_LINE];
	int length = 0;
	int next = x;

	while (*text && length < LONGEST_LINE - 2) {
		wchar_t c = text_next(&text);
		int width = text_width_of(c);

		if (next + width > end || next + width > COLS)
			break;
		next += width;
		if (canvas->unicode || c <= '~') {
			/* A combining mark at the start would join whatever is drawn before it. */
			if (width > 0 || length > 0)
				characters[length++] = c;
		} else {
			for (; width > 0; width--)
				characters[length++] = L'?';
		}
	}
	wattrset(stdscr, (int)style);
	if (length > 0)
		mvaddnwstr(y, x, characters, length);
	return next;
}

void canvas_put_cut(const struct canvas *canvas, int y, int x, int end, attr_t style, const char *text)
{
	canvas_put_until(canvas, y, x, end, style, text);
	if (text_width(text) > end - x && end > x)
		canvas_put(canvas, y, end - 1, style, canvas->unicode ? "…" : "+");
}

int canvas_put(const struct canvas *canvas, int y, int x, attr_t style, const char *text)
{
	return canvas_put_until(canvas, y, x, COLS, style, text);
}

int canvas_print(const struct canvas *canvas, int y, int x, attr_t style, const char *format, ...)
{
	char text[LONGEST_LINE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	return canvas_put(canvas, y, x, style, text);
}

int canvas_put_right(const struct canvas *canvas, int y, int end, attr_t style, const char *text)
{
	int x = end - text_width(text);

	/* A number cut short would read as another number. */
	if (x >= 0 && end <= COLS)
		canvas_put(canvas, y, x, style, text);
	return x;
}

void canvas_repeat(int y, int x, attr_t style, const char *glyph, int count)
{
	wchar_t characters[] = { text_next(&glyph), 0 };
	cchar_t cell;

	wattrset(stdscr, A_NORMAL);
	if (count > 0 && setcchar(&cell, characters, style, (short)PAIR_NUMBER((int)style), NULL) != ERR)
		mvhline_set(y, x, &cell, count);
}

void canvas_fill(int y, attr_t style)
{
	wattrset(stdscr, A_NORMAL);
	mvhline(y, 0, ' ' | style, COLS);
}

void canvas_select_chart(const struct canvas *canvas, int y, int x, int width)
{
	for (int end = x + width; canvas->accent && x < end && x < COLS; x++) {
		wchar_t characters[CCHARW_MAX + 1];
		attr_t style = A_NORMAL;
		short pair = 0;
		cchar_t cell;

		if (mvin_wch(y, x, &cell) != ERR)
			getcchar(&cell, characters, &style, &pair, NULL);
		mvchgat(y, x, 1, A_REVERSE, (short)(pair ? pair + SWAPPED_PAIRS : 0), NULL);
	}
}

void canvas_wrap(const char *text, int width, int indent, struct vector *lines)
{
	enum {
		NARROWEST = 8
	};

	for (int margin = 0; *text; margin = indent < width - NARROWEST ? indent : 0) {
		size_t length = text_fit(text, width - margin > NARROWEST ? width - margin : NARROWEST);
		const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

		if (space && space > text)
			length = (size_t)(space - text);
		vector_push(lines, alloc_format("%*s%.*s", margin, "", (int)length, text));
		text += length + strspn(text + length, " ");
	}
}

void canvas_overlay(const struct canvas *canvas, struct area area, attr_t style, const struct vector *lines)
{
	for (int i = 0; i < area.height && (size_t)i < lines->count; i++) {
		canvas_fill(area.top + i, A_NORMAL);
		int x = canvas_put(canvas, area.top + i, 1, style, lines->items[i]);

		if (i + 1 == area.height && (size_t)area.height < lines->count)
			canvas_put(canvas, area.top + i, x, style, canvas->unicode ? "…" : "+");
	}
}

void canvas_paragraph(const struct canvas *canvas, struct area area, const char *text)
{
	struct vector lines = { 0 };

	canvas_wrap(text, COLS - 2, 0, &lines);
	canvas_overlay(canvas, area, A_NORMAL, &lines);
	vector_free_items(&lines);
}

static void draw_above_key_bar(const struct canvas *canvas, attr_t style, const char *text, int indent, int most_lines)
{
	struct vector lines = { 0 };

	canvas_wrap(text, COLS - 2, indent, &lines);
	int count = (int)lines.count < most_lines ? (int)lines.count : most_lines;

	canvas_overlay(canvas, (struct area){ LINES - 1 - count, count }, style, &lines);
	vector_free_items(&lines);
}

void canvas_explain(const struct canvas *canvas, const char *text)
{
	if (!canvas->has_message)
		draw_above_key_bar(canvas, A_NORMAL, text, 2, EXPLANATION_LINES);
}

void canvas_alert(const struct canvas *canvas, const char *text)
{
	draw_above_key_bar(canvas, A_BOLD | canvas->warning, text, 0, LINES);
}

int canvas_flow(const struct canvas *canvas, struct area area, attr_t first_style, struct vector *phrases)
{
	const int gap = 3;
	int lines = 1;
	int x = 1;

	VECTOR_EACH (const char, phrase, phrases) {
		if (x > 1 && x + text_width(phrase) >= COLS) {
			lines++;
			x = 1;
		}
		if (lines <= area.height)
			canvas_put(canvas, area.top + lines - 1, x, phrase_index ? A_NORMAL : first_style, phrase);
		x += text_width(phrase) + gap;
	}
	vector_free_items(phrases);
	return lines;
}
