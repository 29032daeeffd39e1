/* A flame graph: a profile's stacks merged by function into one tree, and laid out as boxes of a given width. */
#pragma once

#include "ui/table/profile/profile_query.h"

struct flame_node {
	uint32_t symbol, parent;
	uint32_t first_child, next_sibling; /* In the order of their names; 0 for none. */
	int depth;
	struct weights self, total;
};

/* Node 0 is the root. A node keeps its index in later profiles of the same sampling. Zeroed means not built. */
struct flame {
	ARRAY(struct flame_node) nodes;
	/* Set it before building. The root gets a child for each name of a process, whose symbol is one of its threads.
	 */
	bool splits_processes;
};

struct flame_box {
	uint32_t node;
	int x, width;
};

struct flame_boxes {
	ARRAY(struct flame_box) boxes; /* Parents first, and from left to right at each depth. */
};

/* Merges the profile's stacks. In a profile of data addresses, the data is a child of the function that touched it. */
void flame_build(struct flame *flame, const struct profile *profile, const struct profile_query *query);
/* The name of a node's function, datum or process; "all" for the root. */
const char *flame_node_name(const struct flame *flame, const struct profile *profile, uint32_t node);
void flame_free(struct flame *flame);
/* A node's self weight as in the list of hot spots: it includes its inlined functions, unless `credits_inlined`. */
struct weights flame_self_weights(const struct flame *flame, const struct profile *profile,
                                  const struct profile_query *query, uint32_t node);
/* Lays out the boxes. The zoomed node and its callers take the whole width. Nodes narrower than a cell get no box. */
void flame_lay_out(const struct flame *flame, const struct profile_query *query, uint32_t zoomed, int width,
                   struct flame_boxes *boxes);
