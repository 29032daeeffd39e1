#include "ui/screen/widgets/chart.h"

#include <math.h>

enum {
	STEPS = 8
};

struct glyphs {
	const char *running, *waiting, *blocked;
	const char *steps[STEPS];
};

static const struct glyphs *glyphs_for(const struct canvas *canvas)
{
	static const struct glyphs blocks = { "█", "▒", "·", { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };
	static const struct glyphs ascii = { "#", "+", ".", { "_", "_", ",", ":", ":", "=", "#", "#" } };

	return canvas->unicode ? &blocks : &ascii;
}

void chart_series(struct series *series, const struct history *history, const struct snapshot *last, struct row_key key,
                  const struct table_column *column, int length)
{
	struct table_column rate = table_column_in_mode(column, MODE_RATE);
	size_t age = history_age(history, last->end_ns - 1);

	series->peak = (struct count){ 0 };
	series->length = 0;
	series->span_ns = 0;
	for (const struct snapshot *snapshot = last;
	     snapshot && series->length < length && series->length < LONGEST_SERIES;
	     snapshot = history_at(history, age++), series->length++) {
		struct task_line line = { snapshot, snapshot_find(snapshot, key),
			                  row_find(&snapshot->processes, key.process) };
		struct count *value = &series->values[series->length];

		*value = line.row && line.row->task.life != ROW_LINGERING ? table_read(&rate, &line).count
		                                                          : (struct count){ 0 };
		if (count_is_known(*value) && value->number >= series->peak.number)
			series->peak = *value;
		series->span_ns = last->end_ns - snapshot->begin_ns;
	}
}

void chart_draw(const struct canvas *canvas, struct chart_box box, const struct series *series, double top)
{
	const struct glyphs *glyphs = glyphs_for(canvas);
	int bottom = box.y + box.height - 1;

	for (int age = 0; age < series->length && age < box.width; age++) {
		struct count value = series->values[age];
		int x = box.x + box.width - 1 - age;
		/* Any value above 0 gets at least the lowest step. */
		int steps =
			value.number > 0 ? (int)fmax(round(fmin(value.number / top, 1) * STEPS * box.height), 1) : 0;

		if (value.state > VALUE_ESTIMATED)
			canvas_put(canvas, bottom, x, A_NORMAL, "-");
		for (int y = bottom; steps > 0; y--, steps -= STEPS)
			canvas_put(canvas, y, x, canvas->accent, glyphs->steps[(steps < STEPS ? steps : STEPS) - 1]);
	}
}

static void draw_bar(const struct canvas *canvas, struct chart_box box, double running, double waiting)
{
	const struct glyphs *glyphs = glyphs_for(canvas);

	for (int cell = 0; cell < box.width; cell++) {
		double middle = (cell + 0.5) / box.width;

		if (middle < running)
			canvas_put(canvas, box.y, box.x + cell, canvas->running, glyphs->running);
		else if (middle < running + waiting)
			canvas_put(canvas, box.y, box.x + cell, canvas->waiting, glyphs->waiting);
		else
			canvas_put(canvas, box.y, box.x + cell, A_DIM, glyphs->blocked);
	}
}

void chart_time_bar(const struct canvas *canvas, struct chart_box box, struct time_split split)
{
	double wall = split.running.number + split.waiting.number + split.blocked.number;

	if (count_is_known(split.blocked) && wall > 0)
		draw_bar(canvas, box, split.running.number / wall, split.waiting.number / wall);
}

void chart_meter(const struct canvas *canvas, struct chart_box box, double share)
{
	draw_bar(canvas, box, share, 0);
}

void chart_bar(const struct canvas *canvas, struct chart_box box, double share)
{
	static const char *const eighths[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };

	for (int i = 0; i < box.width; i++) {
		double filled = fmin(fmax(share * box.width - i, 0), 1);

		canvas_put(canvas, box.y, box.x + i, canvas->running,
		           canvas->unicode ? eighths[lround(8 * filled)]
		           : filled >= 0.5 ? "#"
		                           : " ");
	}
}
