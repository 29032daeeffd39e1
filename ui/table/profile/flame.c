#include "ui/table/profile/flame.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"
#include "src/base/text.h"

void flame_free(struct flame *flame)
{
	free(flame->nodes.items);
	*flame = (struct flame){ 0 };
}

static uint32_t descend(struct flame *flame, struct key_map *children, uint32_t parent, uint32_t symbol)
{
	uint32_t found = key_map_find(children, key_map_pair(parent, symbol));
	struct flame_node node = { symbol, parent, .depth = flame->nodes.items[parent].depth + 1 };

	if (found)
		return found;
	ARRAY_PUSH(&flame->nodes, node);
	return key_map_add(children, key_map_pair(parent, symbol), flame->nodes.count - 1);
}

const char *flame_node_name(const struct flame *flame, const struct profile *profile, uint32_t node)
{
	const struct symbol *symbol = &profile->symbols.items[flame->nodes.items[node].symbol];

	return !node                           ? "all"
	       : symbol->kind == SYMBOL_THREAD ? profile->modules.items[symbol->module].name
	                                       : symbol->name;
}

/* The thread that stands for all the processes that have the same name as this thread's. */
static uint32_t first_of_process(struct key_map *threads, const struct profile *profile, uint32_t thread)
{
	uint64_t name = text_hash(profile->modules.items[profile->symbols.items[thread].module].name);
	uint32_t found = key_map_find(threads, name);

	return found ? found : key_map_add(threads, name, thread);
}

struct named_node {
	const char *name;
	uint32_t node;
};

static int compare_backwards(const void *first, const void *second)
{
	const struct named_node *a = first;
	const struct named_node *b = second;

	return a->name != b->name ? strcmp(b->name, a->name) : ORDER(b->node, a->node);
}

/* Sums the totals up the tree and orders the siblings. It relies on a child having a higher index than its parent. */
static void link_nodes(struct flame *flame, const struct profile *profile)
{
	struct flame_node *nodes = flame->nodes.items;
	ARRAY(struct named_node) order = { 0 };

	for (uint32_t i = (uint32_t)flame->nodes.count - 1; i > 0; i--) {
		profile_add_weights(&nodes[nodes[i].parent].total, &nodes[i].total);
		if (nodes[i].total.samples > 0)
			ARRAY_PUSH(&order, (struct named_node){ flame_node_name(flame, profile, i), i });
	}
	ARRAY_SORT(&order, compare_backwards);
	for (size_t i = 0; i < order.count; i++) {
		struct flame_node *node = &nodes[order.items[i].node];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = order.items[i].node;
	}
	free(order.items);
}

void flame_build(struct flame *flame, const struct profile *profile, const struct profile_query *query)
{
	const struct frame *frames[MAX_STACK_FRAMES];
	struct key_map children = { 0 };
	struct key_map threads = { 0 };

	flame->nodes.count = 0;
	ARRAY_PUSH(&flame->nodes, (struct flame_node){ 0 });
	/* The stacks that the query leaves out get nodes too, so that the indices do not depend on it. */
	for (const struct stack *stack = profile->stacks.items + 1;
	     stack < profile->stacks.items + profile->stacks.count; stack++) {
		uint32_t node = 0;

		if (flame->splits_processes && stack->thread)
			node = descend(flame, &children, node, first_of_process(&threads, profile, stack->thread));
		for (size_t i = profile_stack_frames(profile, stack, frames); i-- > 0;)
			node = descend(flame, &children, node, frames[i]->symbol);
		if (stack->data_symbol)
			node = descend(flame, &children, node, stack->data_symbol);
		if (profile_query_includes(query, profile, stack)) {
			profile_add_weights(&flame->nodes.items[node].self, &stack->weights);
			profile_add_weights(&flame->nodes.items[node].total, &stack->weights);
		}
	}
	key_map_free(&children);
	key_map_free(&threads);
	link_nodes(flame, profile);
}

struct weights flame_self_weights(const struct flame *flame, const struct profile *profile,
                                  const struct profile_query *query, uint32_t node)
{
	const struct flame_node *nodes = flame->nodes.items;
	struct weights own = nodes[node].self;

	for (uint32_t child = nodes[node].first_child; child && !query->credits_inlined;
	     child = nodes[child].next_sibling) {
		if (profile->symbols.items[nodes[child].symbol].kind == SYMBOL_INLINED) {
			struct weights inlined = flame_self_weights(flame, profile, query, child);

			profile_add_weights(&own, &inlined);
		}
	}
	return own;
}

struct flame_scale {
	const struct flame *flame;
	const struct profile_query *query;
	double cells_per_weight;
};

static void lay_out_children(const struct flame_scale *scale, uint32_t parent, double x, struct flame_boxes *boxes)
{
	const struct flame_node *nodes = scale->flame->nodes.items;

	for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling) {
		double width = profile_query_weight(scale->query, &nodes[child].total) * scale->cells_per_weight;

		if (width >= 1) {
			ARRAY_PUSH(&boxes->boxes,
			           (struct flame_box){ child, (int)lround(x), (int)(lround(x + width) - lround(x)) });
			lay_out_children(scale, child, x, boxes);
		}
		x += width;
	}
}

static void lay_out_callers(const struct flame *flame, uint32_t node, int width, struct flame_boxes *boxes)
{
	if (node)
		lay_out_callers(flame, flame->nodes.items[node].parent, width, boxes);
	ARRAY_PUSH(&boxes->boxes, (struct flame_box){ node, 0, width });
}

void flame_lay_out(const struct flame *flame, const struct profile_query *query, uint32_t zoomed, int width,
                   struct flame_boxes *boxes)
{
	double weight = profile_query_weight(query, &flame->nodes.items[zoomed].total);

	boxes->boxes.count = 0;
	lay_out_callers(flame, zoomed, width, boxes);
	if (weight > 1e-300)
		lay_out_children(&(struct flame_scale){ flame, query, width / weight }, zoomed, 0, boxes);
}
