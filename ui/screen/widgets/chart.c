#include "ui/screen/widgets/chart.h"

#include <math.h>

#include "src/base/clock.h"

enum {
	STEPS = 8
};

struct glyphs {
	const char *running, *waiting, *blocked, *meter;
	const char *steps[STEPS];
	const char *falls[2]; /* For a small negative value, and a large one. */
};

static const struct glyphs *glyphs_for(const struct canvas *canvas)
{
	static const struct glyphs blocks = { "█",         "▒", "·", "■", { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
		                              { "▔", "▀" } };
	static const struct glyphs ascii = { "#",         "+", ".", "#", { "_", "_", ",", ":", ":", "=", "#", "#" },
		                             { "'", "v" } };

	return canvas->unicode ? &blocks : &ascii;
}

/* Each interval's row is a few cache misses, which overlap if nothing else is done between them. */
static void prefetch_rows(const struct history *history, size_t age, size_t count, uint64_t process)
{
	size_t place = 0;

	for (const struct snapshot *snapshot; count-- > 0 && (snapshot = history_at(history, age++));) {
		const struct row *row = row_find_near(&snapshot->processes, process, &place);

		if (row)
			__builtin_prefetch(row->figures);
	}
}

struct count *chart_add_value(struct series *series, int length, const struct snapshot *snapshot,
                              const struct snapshot *later)
{
	int room = (length < LONGEST_SERIES ? length : LONGEST_SERIES) - series->length;
	double gap_seconds = later && room > 0 ? history_gap_seconds(snapshot, later) : 0;

	if (gap_seconds > 0) {
		series->is_gap[series->length] = true;
		series->values[series->length++] = (struct count){ 0 };
		series->span_ns += (uint64_t)(gap_seconds * NS_PER_SECOND);
		room--;
	}
	if (room <= 0)
		return NULL;
	series->is_gap[series->length] = false;
	series->span_ns += snapshot->end_ns - snapshot->begin_ns;
	return &series->values[series->length++];
}

void chart_series(struct series *series, const struct chart_source *source, struct row_key key,
                  const struct table_column *column, int length)
{
	const struct history *history = source->history;
	const struct snapshot *last = source->last;
	struct table_column rate = table_column_in_mode(column, MODE_RATE);
	size_t age = history_age(history, last->end_ns - 1);
	size_t process_place = 0;
	size_t thread_place = 0;

	if (!group_kind(key.row) && length > 0)
		prefetch_rows(history, age, (size_t)length - 1, key.process);
	series->peak = (struct count){ 0 };
	series->length = 0;
	series->span_ns = 0;
	for (const struct snapshot *snapshot = last, *later = NULL; snapshot;
	     later = snapshot, snapshot = history_at(history, age++)) {
		struct count *value = chart_add_value(series, length, snapshot, later);

		if (!value)
			break;
		/* The last snapshot may have been grouped already. */
		const struct snapshot *rows = group_kind(key.row) && (snapshot != last || !snapshot_find(last, key))
		                                      ? group_cache_get(source->cache, snapshot, &source->groups)
		                                      : snapshot;
		const struct row *process = row_find_near(&rows->processes, key.process, &process_place);
		struct task_line line = { rows, process, process };

		if (process && key.row != key.process)
			line.row = row_find_near(&process->process->rows, key.row, &thread_place);
		*value = line.row && line.row->task.life != ROW_LINGERING ? table_read(&rate, &line).count
		                                                          : (struct count){ 0 };
		if (count_is_known(*value) && value->number >= series->peak.number)
			series->peak = *value;
	}
}

double chart_top(const struct series *series, enum unit unit)
{
	const double least_share = 0.2, least_bytes = 1 << 20, least_count = 100;
	double peak = 0;

	for (int age = 0; age < series->length; age++)
		if (count_is_known(series->values[age]))
			peak = fmax(peak, fabs(series->values[age].number));
	if (unit == UNIT_PERCENT || unit == UNIT_SHARE || unit == UNIT_TIME) {
		double whole = unit == UNIT_TIME ? NS_PER_SECOND : 100;
		double twice =
			ceil(2 * peak / (whole / 10)) * (whole / 10); /* In steps, so that the bars hold still. */

		return fmax(fmin(fmax(twice, least_share * whole), whole), peak);
	}
	return fmax(peak, unit == UNIT_BYTES ? least_bytes : unit == UNIT_COUNT ? least_count : 0);
}

static bool has_negative(const struct series *series)
{
	for (int age = 0; age < series->length; age++)
		if (count_is_known(series->values[age]) && series->values[age].number < 0)
			return true;
	return false;
}

void chart_column(const struct canvas *canvas, struct chart_box box, attr_t style, double share)
{
	const struct glyphs *glyphs = glyphs_for(canvas);
	int steps = (int)fmax(round(fmin(share, 1) * STEPS * box.height), 1);

	for (int y = box.y + box.height - 1; steps > 0; y--, steps -= STEPS)
		canvas_put(canvas, y, box.x, style, glyphs->steps[(steps < STEPS ? steps : STEPS) - 1]);
}

void chart_gap(const struct canvas *canvas, struct chart_box box)
{
	for (int y = box.y; y < box.y + box.height; y++)
		canvas_put(canvas, y, box.x, A_DIM, "/");
}

void chart_draw(const struct canvas *canvas, struct chart_box box, const struct series *series, enum unit unit)
{
	const struct glyphs *glyphs = glyphs_for(canvas);
	double top = chart_top(series, unit);
	int bottom = box.y + box.height - 1;
	struct chart_box bar = { box.y, 0, 1, box.height - (box.height > 1 && has_negative(series)) };
	int length = series->length < box.width ? series->length : box.width;

	for (int age = 0; age < length; age++) {
		struct count value = series->values[age];

		bar.x = box.x + length - 1 - age;
		if (series->is_gap[age])
			chart_gap(canvas, bar);
		else if (value.state > VALUE_ESTIMATED)
			canvas_put(canvas, bar.y + bar.height - 1, bar.x, A_NORMAL, "-");
		else if (value.number > 0)
			chart_column(canvas, bar,
			             canvas->accent | (value.number < top / (2 * STEPS * bar.height) ? A_DIM : 0),
			             value.number / top);
		else if (value.number < 0)
			canvas_put(canvas, bottom, bar.x, canvas->running, glyphs->falls[-value.number > top / 2]);
	}
}

/* How many of a bar's cells have their middle within this share of its width. */
static int cells_for(double share, int width)
{
	return (int)ceil(fmin(fmax(share, 0), 1) * width - 0.5);
}

/* `glyph` stands for the share `running`. */
static void draw_bar(const struct canvas *canvas, struct chart_box box, const char *glyph, double running,
                     double waiting)
{
	const struct glyphs *glyphs = glyphs_for(canvas);
	int running_end = cells_for(running, box.width);
	int waiting_end = cells_for(running + fmax(waiting, 0), box.width);

	canvas_repeat(box.y, box.x, canvas->running, glyph, running_end);
	canvas_repeat(box.y, box.x + running_end, canvas->waiting, glyphs->waiting, waiting_end - running_end);
	canvas_repeat(box.y, box.x + waiting_end, A_DIM, glyphs->blocked, box.width - waiting_end);
}

void chart_time_bar(const struct canvas *canvas, struct chart_box box, struct time_split split)
{
	double wall = split.running.number + split.waiting.number + split.blocked.number;

	if (count_is_known(split.blocked) && wall > 0)
		draw_bar(canvas, box, glyphs_for(canvas)->running, split.running.number / wall,
		         split.waiting.number / wall);
}

void chart_meter(const struct canvas *canvas, struct chart_box box, double share)
{
	draw_bar(canvas, box, glyphs_for(canvas)->meter, share, 0);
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
