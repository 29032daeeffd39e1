#include "ui/screen/widgets/cpu_grid.h"

enum {
	SHORTEST_METER = 6,
	LONGEST_METER = 20,
	PERCENT_WIDTH = 5,
	METER_GAP = 2,
	LINE_STEP = 8, /* Lines of bars begin at round numbers. */
	SATURATED_PERCENT = 95,
};

static int divide_up(int dividend, int divisor)
{
	return (dividend + divisor - 1) / divisor;
}

static bool fit_meters(struct cpu_grid *grid, int width, int height)
{
	int columns = divide_up(grid->cpus, height);
	int beside_meter = grid->label_width + PERCENT_WIDTH + METER_GAP;
	int meter = (width + METER_GAP) / columns - beside_meter;

	if (height == 1 || meter < SHORTEST_METER)
		return false;
	grid->cell_width = beside_meter + (meter < LONGEST_METER ? meter : LONGEST_METER);
	grid->per_line = columns;
	grid->width = columns * grid->cell_width - METER_GAP;
	grid->height = divide_up(grid->cpus, columns);
	return true;
}

static void fit_bars(struct cpu_grid *grid, int width, int height)
{
	int room = width - grid->label_width;
	int step = height > 1 && room >= LINE_STEP ? LINE_STEP : 1;

	grid->per_cell = divide_up(grid->cpus, room / step * step * height);
	int cells = divide_up(grid->cpus, grid->per_cell);

	grid->per_line = divide_up(divide_up(cells, height), step) * step;
	grid->cell_width = 2 * grid->per_line - 1 <= room ? 2 : 1;
	grid->width = grid->label_width + (grid->per_line - 1) * grid->cell_width + 1;
	grid->height = divide_up(cells, grid->per_line);
}

struct cpu_grid cpu_grid_fit(const struct machine *machine, int width, int height)
{
	struct cpu_grid grid = { .per_cell = 1 };

	for (size_t cpu = 0; cpu < machine->cpu_busy.count; cpu++) {
		grid.cpus += machine->cpu_busy.items[cpu] != CPU_BUSY_OFFLINE;
		grid.saturated += machine->cpu_busy.items[cpu] >= SATURATED_PERCENT;
	}
	if (height > 1)
		grid.label_width = snprintf(NULL, 0, "%zu ", machine->cpu_busy.count - 1);
	if (!grid.cpus || width <= grid.label_width)
		return (struct cpu_grid){ 0 };
	grid.has_meters = fit_meters(&grid, width, height);
	if (!grid.has_meters)
		fit_bars(&grid, width, height);
	return grid;
}

static void draw_meter(const struct canvas *canvas, struct chart_box box, int busy)
{
	if (busy < 0) {
		canvas_put_right(canvas, box.y, box.x + box.width + PERCENT_WIDTH, A_NORMAL, "-");
		return;
	}
	chart_meter(canvas, box, busy / 100.0);
	canvas_print(canvas, box.y, box.x + box.width, A_NORMAL, "%*d%%", PERCENT_WIDTH - 1, busy);
}

static void draw_bar(const struct canvas *canvas, struct chart_box box, int busy)
{
	attr_t style = busy >= SATURATED_PERCENT ? canvas->waiting : busy > 0 ? canvas->running : A_DIM;

	if (busy < 0)
		canvas_put(canvas, box.y, box.x, A_NORMAL, "-");
	else
		chart_column(canvas, box, style, busy / 100.0);
}

/* Moves `cpu` past the next `count` online CPUs, and returns the highest of their figures. */
static int take_busiest(const struct machine *machine, size_t *cpu, int count)
{
	int busiest = CPU_BUSY_UNKNOWN;

	for (; *cpu < machine->cpu_busy.count; ++*cpu) {
		int8_t busy = machine->cpu_busy.items[*cpu];

		if (busy == CPU_BUSY_OFFLINE)
			continue;
		if (count-- == 0)
			break;
		busiest = busy > busiest ? busy : busiest;
	}
	return busiest;
}

void cpu_grid_draw(const struct cpu_grid *grid, const struct canvas *canvas, int y, int x,
                   const struct machine *machine)
{
	size_t cpu = 0;

	take_busiest(machine, &cpu, 0);
	for (int cell = 0; cell * grid->per_cell < grid->cpus; cell++) {
		/* Meters are read downwards, and bars from left to right. */
		int line = grid->has_meters ? cell % grid->height : cell / grid->per_line;
		int column = grid->has_meters ? cell / grid->height : cell % grid->per_line;
		struct chart_box box = { y + line, x + grid->label_width + column * grid->cell_width,
			                 grid->cell_width - grid->label_width - PERCENT_WIDTH - METER_GAP, 1 };

		if (grid->label_width && (grid->has_meters || column == 0))
			canvas_print(canvas, box.y, box.x - grid->label_width, A_DIM, "%*zu", grid->label_width - 1,
			             cpu);
		(grid->has_meters ? draw_meter : draw_bar)(canvas, box, take_busiest(machine, &cpu, grid->per_cell));
	}
}
