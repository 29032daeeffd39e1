#include "ui/screen/widgets/breakdown_bar.h"

#include <math.h>

enum {
	LEGEND_WIDTH = 64,
	LONGEST_BAR = 40,
};

static const struct {
	const char *name, *glyph, *ascii;
} looks[SHARE_FIRST_OF_LEVEL_2] = {
	[SHARE_RETIRING] = { "retiring", "█", "#" }, [SHARE_BAD_SPECULATION] = { "bad", "×", "x" },
	[SHARE_FRONTEND] = { "front", "░", "f" },    [SHARE_BACKEND] = { "back", "▓", "b" },
	[SHARE_SMT] = { "SMT", "·", "." },
};

static attr_t style_of(const struct canvas *canvas, enum share share)
{
	const attr_t styles[] = { canvas->running, canvas->warning, canvas->accent, canvas->waiting, A_NORMAL };

	return styles[share];
}

static const char *glyph_of(const struct canvas *canvas, enum share share)
{
	return canvas->unicode ? looks[share].glyph : looks[share].ascii;
}

static double percent_of(const struct breakdown *breakdown, enum share share)
{
	return count_is_known(breakdown->percents[share]) ? breakdown->percents[share].number : 0;
}

void breakdown_bar_draw(const struct canvas *canvas, struct chart_box box, const struct breakdown *breakdown)
{
	double whole = 0;
	double sum = 0;
	int drawn = 0;

	for (enum share share = 0; share < SHARE_FIRST_OF_LEVEL_2; share++)
		whole += percent_of(breakdown, share);
	for (enum share share = 0; breakdown_is_known(breakdown) && share < SHARE_FIRST_OF_LEVEL_2; share++) {
		sum += percent_of(breakdown, share);
		/* Slots that no share accounts for stay blank. */
		int end = (int)lround(box.width * sum / fmax(whole, 100));

		canvas_repeat(box.y, box.x + drawn, style_of(canvas, share), glyph_of(canvas, share), end - drawn);
		drawn = end;
	}
}

void breakdown_bar_draw_line(const struct canvas *canvas, int y, const struct breakdown *breakdown)
{
	int width = (int)fmin(fmax(COLS - LEGEND_WIDTH, 0), LONGEST_BAR);
	int x = width + 2;

	breakdown_bar_draw(canvas, (struct chart_box){ y, 1, width, 1 }, breakdown);
	for (enum share share = 0; breakdown_is_known(breakdown) && share < SHARE_FIRST_OF_LEVEL_2; share++) {
		struct count percent = breakdown->percents[share];

		if (count_is_known(percent))
			x = canvas_print(canvas, y, x, style_of(canvas, share), " %s%s %s%.0f%%",
			                 glyph_of(canvas, share), looks[share].name,
			                 percent.state == VALUE_EXACT ? "" : "~", percent.number);
	}
}
