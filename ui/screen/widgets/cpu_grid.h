/*
 * Draws how busy each online CPU was: as numbered meters if there is room for those, and otherwise as an upright bar
 * for each. If even those are too many, a bar stands for the busiest of several neighbours.
 */
#pragma once

#include "src/model/machine.h"
#include "ui/screen/widgets/chart.h"

/* How the CPUs fit into a box. */
struct cpu_grid {
	int cpus; /* The online CPUs; 0 if the machine has no figures for single CPUs. */
	int saturated; /* How many of them were busy nearly all the time. */
	int width, height; /* The room that the grid takes. */
	bool has_meters;
	/* The width of a label: the number of a meter's CPU, or of the first CPU on a line of bars; or 0. */
	int label_width;
	int cell_width; /* The width of one meter or bar, with the space after it. */
	int per_line, per_cell;
};

/* Chooses the layout for a box of this size. With a `height` of 1, the bars have no labels. */
struct cpu_grid cpu_grid_fit(const struct machine *machine, int width, int height);
void cpu_grid_draw(const struct cpu_grid *grid, const struct canvas *canvas, int y, int x,
                   const struct machine *machine);
