#include "ui/screen/machine_lines.h"

#include <math.h>

#include "src/base/clock.h"
#include "ui/screen/widgets/cpu_grid.h"
#include "ui/table/machine_record.h"

enum {
	TOP = 1,
	SHORTEST_FOR_TWO_LINES = 16,
	CPU_WORDS_WIDTH = 64, /* What the first line takes besides the bars of the CPUs. */
	POOL_NOTE_WIDTH = 16, /* Likewise for a line of bars only. */
	NARROWEST_WITH_METER = 110,
	METER_WIDTH = 12,

	SHORTEST_FOR_CHARTS = 40,
	NARROWEST_FOR_CHARTS = 160,
	CHART_HEIGHT = 4,
	CHART_GAP = 3,
	SCALE_WIDTH = 6,
	/* The least widths of the charts. The CPUs' grid may take the rest, and the charts share what it leaves. */
	CPU_CHART_WIDTH = 54,
	MEMORY_CHART_WIDTH = 28,
	FORKS_CHART_WIDTH = 16,
	STALLS_CHART_WIDTH = 26,
	ALL_CHARTS_WIDTH =
		CPU_CHART_WIDTH + MEMORY_CHART_WIDTH + FORKS_CHART_WIDTH + STALLS_CHART_WIDTH + 4 * CHART_GAP,
};

/* What gives way on a narrow screen, the last one first. */
enum {
	KEEP,
	DROP_PARTS,
	DROP_STALLS,
	DROP_LOAD,
	DROP_SWAP,
	DROP_SMALL_COSTS,
	DROP_CPU_COUNT,
	DROP_NO_STALL,
	DROP_WORD,
	DROP_WORDS,
};

/* From these values on, a figure is worth a look, and is highlighted. */
static const double high_parts[CPU_PART_COUNT] = { INFINITY,
	                                           0.5, [CPU_IRQ] = 0.1, [CPU_IOWAIT] = 0.1, [CPU_STEAL] = 0.05 };
static const double high_pressures[PRESSURE_COUNT] = {
	[PRESSURE_CPU] = 0.2, [PRESSURE_IO] = 0.1, [PRESSURE_MEMORY] = 0.05
};
static const double high_memory_share = 0.9, high_forks_per_second = 100, high_cost = 0.05;

/* The kernel counts CPU time in ticks of 10 ms, so a shorter time than this says little. */
static const double shortest_seconds = 0.05;

struct machine_painter {
	const struct canvas *canvas;
	const struct timeline *timeline;
	const struct snapshot *shown;
	/* Of the shown interval. If that is very short, as a run's last can be, they cover earlier ones too. */
	struct machine machine;
	double seconds, own_cpu_ns;
	struct status_line line;
};

bool machine_lines_have_charts(void)
{
	return LINES >= SHORTEST_FOR_CHARTS && COLS >= NARROWEST_FOR_CHARTS;
}

/* Where the bars of the CPUs are too many to stand before the words, they get a line of their own. */
static bool has_line_of_bars(const struct machine *machine)
{
	return LINES >= SHORTEST_FOR_TWO_LINES && cpu_grid_fit(machine, COLS - CPU_WORDS_WIDTH, 1).per_cell > 1;
}

/* The grid beside the charts grows taller than they are, within reason, before it pools CPUs. */
static struct cpu_grid grid_beside_charts(const struct machine *machine)
{
	struct cpu_grid grid = { .per_cell = 2 };

	for (int height = CHART_HEIGHT; grid.per_cell > 1 && height <= LINES / 7; height++)
		grid = cpu_grid_fit(machine, COLS - 2 - ALL_CHARTS_WIDTH, height);
	return grid;
}

int machine_lines_height(const struct timeline *timeline)
{
	const struct snapshot *shown = timeline_shown(timeline);

	if (machine_lines_have_charts()) /* With the words above them. */
		return 1 + (int)fmax(CHART_HEIGHT, shown ? grid_beside_charts(&shown->machine).height : 0);
	return LINES < SHORTEST_FOR_TWO_LINES ? 1 : 2 + (shown && has_line_of_bars(&shown->machine));
}

static attr_t style_for(const struct machine_painter *painter, double value, double high)
{
	return value >= high ? A_BOLD | painter->canvas->waiting : A_NORMAL;
}

static void add_share(struct machine_painter *painter, int drop_order, const char *label, double share, double high)
{
	char text[NUMBER_SIZE];

	machine_record_format_share(text, share);
	status_line_add(&painter->line, drop_order, share >= high ? A_NORMAL : A_DIM, " %s", label);
	status_line_add(&painter->line, drop_order, style_for(painter, share, high), " %s", text);
}

static void add_cpu(struct machine_painter *painter)
{
	const struct machine *machine = &painter->machine;
	char text[NUMBER_SIZE];

	machine_record_format_share(text, machine->busy_share);
	status_line_add(&painter->line, KEEP, A_BOLD, " %s%s", text, isnan(machine->busy_share) ? "" : "%");
	if (machine->cpus)
		status_line_add(&painter->line, DROP_CPU_COUNT, A_NORMAL, " of %d", machine->cpus);
	if (!isnan(machine->cpu_shares[CPU_USER]))
		status_line_add(&painter->line, DROP_PARTS, A_NORMAL, " ");
	for (size_t part = 0; machine_record_part_labels[part] && !isnan(machine->cpu_shares[part]); part++)
		add_share(painter, DROP_PARTS, machine_record_part_labels[part], machine->cpu_shares[part],
		          high_parts[part]);
	status_line_add(&painter->line, DROP_LOAD, A_BOLD, "  load");
	status_line_add(&painter->line, DROP_LOAD, A_NORMAL, isnan(machine->load) ? " -" : " %.2f", machine->load);
}

static void add_memory(struct machine_painter *painter)
{
	const struct machine *machine = &painter->machine;
	char text[NUMBER_SIZE];

	machine_record_format_use(text, machine->memory_used_bytes, machine->memory_bytes);
	status_line_add(&painter->line, KEEP,
	                style_for(painter, machine->memory_used_bytes / machine->memory_bytes, high_memory_share),
	                " %s", text);
	if (machine->swap_used_bytes > 0) {
		number_format(text, machine->swap_used_bytes, UNIT_BYTES);
		status_line_add(&painter->line, DROP_SWAP, A_BOLD, "  swap");
		status_line_add(&painter->line, DROP_SWAP,
		                style_for(painter, machine->swap_used_bytes / machine->swap_bytes, high_memory_share),
		                " %s", text);
	}
}

static void add_forks(struct machine_painter *painter)
{
	double rate = painter->machine.forks / painter->seconds;
	char text[NUMBER_SIZE];

	if (isnan(rate))
		return;
	number_format(text, rate < 1 ? rate : round(rate), UNIT_COUNT);
	status_line_add(&painter->line, KEEP, A_BOLD, "  forks");
	status_line_add(&painter->line, KEEP, style_for(painter, rate, high_forks_per_second), " %s/s", text);
}

static void add_stalls(struct machine_painter *painter)
{
	const double *pressure = painter->machine.pressure;

	if (!machine_has_pressure(&painter->machine))
		return;
	status_line_add(&painter->line, DROP_STALLS, A_BOLD, "  stall%%");
	for (size_t kind = 0; machine_record_pressure_labels[kind]; kind++)
		add_share(painter, kind == PRESSURE_CPU || pressure[kind] >= 0.005 ? DROP_STALLS : DROP_NO_STALL,
		          machine_record_pressure_labels[kind], pressure[kind], high_pressures[kind]);
}

/* pfmtop's own share of a CPU, and the overhead of the process that pays most. */
static void add_costs(const struct machine_painter *painter, struct status_line *line)
{
	double own = painter->own_cpu_ns / NS_PER_SECOND / painter->seconds;
	double targets = painter->shown->overhead.worst_share;
	bool is_high = fmax(own, targets) >= high_cost;
	int drop_order = is_high ? DROP_PARTS : DROP_SMALL_COSTS;
	attr_t style = is_high ? A_NORMAL : A_DIM;

	if (painter->seconds < shortest_seconds)
		return;
	line->adds_right = true;
	status_line_add(line, drop_order, style, "  own");
	status_line_add(line, DROP_WORD, style, " cost");
	status_line_add(line, drop_order, style, " %.1f%%", 100 * own);
	status_line_add(line, DROP_WORDS, style, painter->shown->threads ? " CPU, to" : " CPU");
	if (painter->shown->threads)
		status_line_add(line, drop_order, style, " targets ~%.1f%%", 100 * targets);
}

static void add_pool_note(struct machine_painter *painter, const struct cpu_grid *grid)
{
	if (grid->per_cell > 1)
		status_line_add(&painter->line, KEEP, A_DIM, " max of %d", grid->per_cell);
}

/* A full bar of several CPUs does not tell how many of them are saturated. */
static void add_saturated(struct machine_painter *painter, const struct cpu_grid *grid)
{
	if (grid->per_cell > 1 && grid->saturated)
		status_line_add(&painter->line, DROP_SWAP, A_BOLD | painter->canvas->waiting, "  %d saturated",
		                grid->saturated);
}

static void draw_words(struct machine_painter *painter)
{
	const struct canvas *canvas = painter->canvas;
	const struct machine *machine = &painter->machine;
	bool has_own_line = has_line_of_bars(machine);
	struct cpu_grid grid = cpu_grid_fit(machine, COLS - (has_own_line ? POOL_NOTE_WIDTH : CPU_WORDS_WIDTH), 1);
	int y = TOP;
	int x = canvas_put(canvas, y, 1, A_BOLD, "CPU ");

	cpu_grid_draw(&grid, canvas, y, x, machine);
	add_pool_note(painter, &grid);
	if (has_own_line)
		status_line_draw(&painter->line, canvas, y++, x + grid.width + 1, COLS);
	add_cpu(painter);
	add_saturated(painter, &grid);
	status_line_draw(&painter->line, canvas, y++, x + (grid.width && !has_own_line ? grid.width + 1 : 0), COLS);
	if (LINES < SHORTEST_FOR_TWO_LINES)
		return;
	x = canvas_put(canvas, y, 1, A_BOLD, "mem ");
	if (COLS >= NARROWEST_WITH_METER && machine->memory_bytes > 0) {
		chart_meter(canvas, (struct chart_box){ y, x, METER_WIDTH, 1 },
		            machine->memory_used_bytes / machine->memory_bytes);
		x += METER_WIDTH + 1;
	}
	add_memory(painter);
	add_forks(painter);
	add_stalls(painter);
	add_costs(painter, &painter->line);
	status_line_draw(&painter->line, canvas, y, x, COLS - 1);
}

/* What can be charted: an `enum pressure`, or one of these. */
enum {
	CHART_OF_CPU = PRESSURE_COUNT,
	CHART_OF_MEMORY,
	CHART_OF_FORKS,
};

static double charted_value(const struct snapshot *snapshot, size_t chart)
{
	const struct machine *machine = &snapshot->machine;

	switch (chart) {
	case CHART_OF_CPU:
		return 100 * machine->busy_share;
	case CHART_OF_MEMORY:
		return 100 * machine->memory_used_bytes / machine->memory_bytes;
	case CHART_OF_FORKS:
		return machine->forks / snapshot_seconds(snapshot);
	default:
		return 100 * machine->pressure[chart];
	}
}

/* The value that fills the chart's height stands at its right. Dots mark the time that has no interval yet. */
static void draw_chart(const struct machine_painter *painter, struct chart_box box, size_t chart)
{
	const struct history *history = &painter->timeline->history;
	size_t age = history_age(history, painter->shown->end_ns - 1);
	enum unit unit = chart == CHART_OF_FORKS ? UNIT_COUNT : UNIT_PERCENT;
	struct series series = { .length = 0 };
	struct canvas canvas = *painter->canvas;
	char top[NUMBER_SIZE];

	canvas.accent = chart == CHART_OF_CPU    ? canvas.running
	                : chart < PRESSURE_COUNT ? canvas.waiting
	                                         : canvas.accent;
	box.width = (int)fmin(box.width - SCALE_WIDTH, LONGEST_SERIES);
	for (const struct snapshot *snapshot = painter->shown, *later = NULL; snapshot;
	     later = snapshot, snapshot = history_at(history, age++)) {
		struct count *place = chart_add_value(&series, box.width, snapshot, later);
		double value = charted_value(snapshot, chart);

		if (!place)
			break;
		*place = isfinite(value) ? count_exact(value, 0) : count_unknown(VALUE_NOT_COUNTED, 0);
	}
	chart_meter(painter->canvas,
	            (struct chart_box){ box.y + box.height - 1, box.x + series.length, box.width - series.length, 1 },
	            0);
	chart_draw(&canvas, box, &series, unit);
	number_format(top, round(chart_top(&series, unit)), UNIT_COUNT);
	canvas_print(painter->canvas, box.y, box.x + box.width + 1, A_DIM, "%s%s", top,
	             unit == UNIT_PERCENT ? "%" : "");
}

/* Draws the words that were added last above the box, and moves the box to the right of itself. */
static void finish_box(struct machine_painter *painter, struct chart_box *box)
{
	status_line_draw(&painter->line, painter->canvas, TOP, box->x, box->x + box->width);
	box->x += box->width + CHART_GAP;
}

static void draw_charts(struct machine_painter *painter)
{
	const struct machine *machine = &painter->machine;
	struct cpu_grid grid = grid_beside_charts(machine);
	int spare = COLS - 2 - ALL_CHARTS_WIDTH - grid.width;
	struct chart_box box = { TOP + 1, 1, CPU_CHART_WIDTH + spare / 2, (int)fmax(CHART_HEIGHT, grid.height) };

	status_line_add(&painter->line, KEEP, A_BOLD, "CPU");
	add_cpu(painter);
	draw_chart(painter, box, CHART_OF_CPU);
	finish_box(painter, &box);
	if ((box.width = grid.width)) {
		status_line_add(&painter->line, KEEP, A_BOLD, "each CPU");
		if (!grid.has_meters)
			status_line_add(&painter->line, DROP_CPU_COUNT, A_NORMAL, " of %d", grid.cpus);
		add_pool_note(painter, &grid);
		add_saturated(painter, &grid);
		cpu_grid_draw(&grid, painter->canvas, box.y, box.x, machine);
		finish_box(painter, &box);
	}
	box.width = MEMORY_CHART_WIDTH + spare / 6;
	status_line_add(&painter->line, KEEP, A_BOLD, "mem");
	add_memory(painter);
	draw_chart(painter, box, CHART_OF_MEMORY);
	finish_box(painter, &box);
	if (!isnan(machine->forks)) {
		box.width = FORKS_CHART_WIDTH + spare / 6;
		add_forks(painter);
		draw_chart(painter, box, CHART_OF_FORKS);
		finish_box(painter, &box);
	}
	box.width = STALLS_CHART_WIDTH + spare / 6;
	add_stalls(painter);
	for (size_t kind = 0; machine_has_pressure(machine) && machine_record_pressure_labels[kind]; kind++) {
		int y = box.y + (int)kind;
		int x = canvas_print(painter->canvas, y, box.x, A_DIM, "%-4s", machine_record_pressure_labels[kind]);

		draw_chart(painter, (struct chart_box){ y, x, box.x + box.width - x, 1 }, kind);
	}
	finish_box(painter, &box);
}

static void gather_figures(struct machine_painter *painter)
{
	const struct history *history = &painter->timeline->history;
	size_t age = history_age(history, painter->shown->end_ns - 1);

	machine_copy(&painter->machine, &painter->shown->machine);
	painter->seconds = snapshot_seconds(painter->shown);
	painter->own_cpu_ns = (double)painter->shown->own_cpu_ns;
	for (const struct snapshot *earlier;
	     painter->seconds < shortest_seconds && (earlier = history_at(history, age++));) {
		painter->seconds += snapshot_seconds(earlier);
		painter->own_cpu_ns += (double)earlier->own_cpu_ns;
		machine_join(&painter->machine, &earlier->machine, snapshot_seconds(earlier) / painter->seconds);
	}
}

void machine_lines_draw(const struct timeline *timeline, const struct canvas *canvas, struct status_line *title)
{
	struct machine_painter painter = { canvas, timeline, .shown = timeline_shown(timeline) };

	if (!painter.shown)
		return;
	gather_figures(&painter);
	if (machine_lines_have_charts()) {
		draw_charts(&painter);
		add_costs(&painter, title);
	} else {
		draw_words(&painter);
	}
	machine_free(&painter.machine);
}
