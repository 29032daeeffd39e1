#include "ui/screen/widgets/status_line.h"

#include <stdarg.h>
#include <string.h>

#include "src/base/text.h"

enum {
	HIGHEST_DROP_ORDER = 9
};

void status_line_add(struct status_line *line, int drop_order, attr_t style, const char *format, ...)
{
	va_list arguments;

	if (line->count == STATUS_PIECE_LIMIT)
		return;
	struct status_piece *piece = &line->pieces[line->count++];

	piece->style = style;
	piece->drop_order = drop_order;
	piece->is_right = line->adds_right;
	va_start(arguments, format);
	vsnprintf(piece->text, sizeof piece->text, format, arguments);
	va_end(arguments);
}

static const char *text_of(const struct status_line *line, size_t position)
{
	const char *text = line->pieces[position].text;

	return position ? text : text + strspn(text, " ");
}

int status_line_draw(struct status_line *line, const struct canvas *canvas, int y, int x, int end)
{
	int widths[HIGHEST_DROP_ORDER + 1] = { 0 };
	int kept_order = HIGHEST_DROP_ORDER;
	int spare = end - x;

	for (size_t i = 0; i < line->count; i++) {
		int width = text_width(text_of(line, i));

		widths[line->pieces[i].drop_order] += width;
		spare -= width;
	}
	while (spare < 0 && kept_order > 0)
		spare += widths[kept_order--];
	for (size_t i = 0; i < line->count; i++) {
		const struct status_piece *piece = &line->pieces[i];

		if (piece->is_right && spare > 0) {
			x += spare;
			spare = 0;
		}
		if (piece->drop_order > kept_order)
			continue;
		/* A number that was cut short would read as another. */
		if (x + text_width(text_of(line, i)) > end)
			break;
		x = canvas_put(canvas, y, x, piece->style, text_of(line, i));
	}
	line->count = 0;
	line->adds_right = false;
	return x;
}
