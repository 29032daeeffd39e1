/*
 * A flame graph as SVG elements, for a file of its own and for the HTML page. It grows downwards, as on the screen. It
 * needs no script to be read; assets/flame.js adds zooming and searching.
 *
 * For a query with `is_diff` it is differential. A box is then as wide as its `baseline` and `total` weights together,
 * so that code which only one side has stays in sight, and its colour shows the change.
 */
#pragma once

#include <stdio.h>

#include "ui/table/profile/flame.h"

enum {
	FLAME_GRAPH_BOXES = 6000, /* The narrowest boxes beyond this many are left out. */
};

/* It borrows the profile and the query. */
struct flame_graph {
	const struct profile *profile;
	const struct profile_query *query;
	struct flame flame;
	double left_out_weight; /* A box that weighs no more than this is left out. */
	int height; /* In pixels. */
	struct vector notes; /* Owned sentences: how to read the graph, and what it leaves out. */
};

void flame_graph_build(struct flame_graph *graph, const struct profile *profile, const struct profile_query *query);
void flame_graph_free(struct flame_graph *graph);

/* The search field, the button and the status line that the script drives, as XHTML. */
void flame_graph_print_controls(FILE *out);
/* An <svg> element that is as wide as its parent, `top` pixels down. */
void flame_graph_print(const struct flame_graph *graph, FILE *out, int top);
