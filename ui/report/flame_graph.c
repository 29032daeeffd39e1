#include "ui/report/flame_graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/text.h"
#include "ui/report/markup.h"
#include "ui/table/profile/profile_amount.h"
#include "ui/table/profile/profile_diff.h"

enum {
	ROW_PIXELS = 18,
	LABEL_CHARACTERS = 165, /* What fits in a graph of 1200 pixels. The script fits the labels to the real width. */
	SHORTEST_LABEL = 3,
	NAME_WIDTH = 300, /* A longer name loses its template arguments. */
};

/* A narrower box cannot be seen without zooming, so it does not add to the graph's height. */
static const double visible_share = 0.0005;

struct colour {
	double red, green, blue;
};

static const struct colour white = { 255, 255, 255 }, grey = { 205, 208, 212 };

static const struct flame_node *node_at(const struct flame_graph *graph, uint32_t node)
{
	return &graph->flame.nodes.items[node];
}

static const struct symbol *symbol_of(const struct flame_graph *graph, uint32_t node)
{
	return &graph->profile->symbols.items[node_at(graph, node)->symbol];
}

static const char *module_of(const struct flame_graph *graph, uint32_t node)
{
	return graph->profile->modules.items[symbol_of(graph, node)->module].name;
}

static double weight_of(const struct flame_graph *graph, uint32_t node)
{
	const struct weights *weights = &node_at(graph, node)->total;

	return graph->query->is_diff ? weights->total + weights->baseline : profile_query_weight(graph->query, weights);
}

static bool has_many_programs(const struct profile *profile, const struct profile_query *query)
{
	const char *first = NULL;

	PROFILE_QUERY_EACH_STACK (stack, query, profile) {
		const char *name = profile->modules.items[profile->symbols.items[stack->thread].module].name;

		first = first ? first : name;
		if (strcmp(first, name) != 0)
			return true;
	}
	return false;
}

static int by_falling_weight(const void *first, const void *second)
{
	return ORDER(*(const double *)second, *(const double *)first);
}

/* A parent weighs at least as much as its child, so the boxes that are kept form a tree. Returns how many are not. */
static size_t choose_boxes(struct flame_graph *graph)
{
	ARRAY(double) weights = { 0 };
	size_t left_out = 0;

	for (uint32_t node = 0; node < graph->flame.nodes.count; node++)
		if (weight_of(graph, node) > 0)
			ARRAY_PUSH(&weights, weight_of(graph, node));
	ARRAY_SORT(&weights, by_falling_weight);
	graph->left_out_weight = weights.count > FLAME_GRAPH_BOXES ? weights.items[FLAME_GRAPH_BOXES] : 0;
	for (size_t i = 0; i < weights.count; i++)
		left_out += weights.items[i] <= graph->left_out_weight;
	free(weights.items);
	return left_out;
}

static void add_notes(struct flame_graph *graph, size_t left_out)
{
	if (weight_of(graph, 0) <= 0)
		vector_push(&graph->notes, alloc_string("There are no samples."));
	else if (graph->query->is_diff)
		vector_push(
			&graph->notes,
			alloc_string("A box is as wide as its old and its new amount together. Red has grown and "
		                     "blue has shrunk; the deepest colours are only in the new, or only in the old."));
	else
		vector_push(
			&graph->notes,
			alloc_format("A box is as wide as its share, and what it calls is below it. Left to right is "
		                     "by name, not by time. The kernel is green%s.",
		                     sampling_has_waits(&graph->profile->sampling) ? ", and waits are blue" : ""));
	if (left_out)
		vector_push(&graph->notes,
		            alloc_format("%zu boxes of at most %.2g%% each are left out; their callers include them.",
		                         left_out, 100 * graph->left_out_weight / weight_of(graph, 0)));
}

void flame_graph_build(struct flame_graph *graph, const struct profile *profile, const struct profile_query *query)
{
	int depth = 0;

	/* The two sides of a comparison may be programs of different names. */
	*graph = (struct flame_graph){ profile, query,
		                       .flame.splits_processes = !query->is_diff && has_many_programs(profile, query) };
	flame_build(&graph->flame, profile, query);
	add_notes(graph, choose_boxes(graph));
	double least = fmax(graph->left_out_weight, visible_share * weight_of(graph, 0));

	for (uint32_t node = 1; node < graph->flame.nodes.count; node++)
		if (weight_of(graph, node) > least && node_at(graph, node)->depth > depth)
			depth = node_at(graph, node)->depth;
	graph->height = (depth + 1) * ROW_PIXELS;
}

void flame_graph_free(struct flame_graph *graph)
{
	flame_free(&graph->flame);
	vector_free_items(&graph->notes);
}

static struct colour blend(struct colour from, struct colour to, double share)
{
	return (struct colour){ from.red + share * (to.red - from.red), from.green + share * (to.green - from.green),
		                from.blue + share * (to.blue - from.blue) };
}

static struct colour colour_of_change(const struct weights *weights)
{
	static const struct colour same = { 232, 232, 232 };
	static const struct colour grown = { 240, 92, 76 };
	static const struct colour shrunk = { 76, 146, 240 };
	double change = (weights->total - weights->baseline) / fmax(weights->total, weights->baseline);

	return blend(same, change > 0 ? grown : shrunk, fabs(change));
}

/* From 0 to 1, and the same in every graph. */
static double shade_of(const char *name)
{
	return (double)(text_hash(name) >> 56) / UINT8_MAX;
}

/* The functions of one module have like colours. */
static struct colour colour_of_code(const struct flame_graph *graph, uint32_t node)
{
	static const struct colour kernel = { 128, 196, 134 };
	static const struct colour waiting = { 122, 174, 232 };
	static const struct colour warm[2] = { { 243, 134, 98 }, { 245, 198, 84 } };
	const struct symbol *symbol = symbol_of(graph, node);
	const char *module = module_of(graph, node);

	if (!node || symbol->kind == SYMBOL_GAP || symbol->kind == SYMBOL_THREAD)
		return grey;
	struct colour base = strcmp(module, KERNEL_NAME) == 0      ? kernel
	                     : strcmp(module, WAITING_MODULE) == 0 ? waiting
	                                                           : blend(warm[0], warm[1], shade_of(module));

	return blend(base, white, 0.3 * shade_of(symbol->name) + (symbol->kind == SYMBOL_INLINED ? 0.25 : 0));
}

static struct count estimate(double number, bool is_estimate, bool may_be_high)
{
	return (struct count){ number, .state = is_estimate ? VALUE_ESTIMATED : VALUE_EXACT,
		               .may_be_high = may_be_high };
}

static void print_shares(const struct flame_graph *graph, uint32_t node, FILE *out)
{
	const struct profile *profile = graph->profile;
	const struct weights *sum = &node_at(graph, 0)->total;
	const struct weights *total = &node_at(graph, node)->total;
	struct weights self = flame_self_weights(&graph->flame, profile, graph->query, node);
	bool is_call = node && node_at(graph, node)->first_child && symbol_of(graph, node)->kind < SYMBOL_GAP;
	bool is_lower_bound = is_call && !profile_has_whole_stacks(profile);
	char texts[3][NUMBER_SIZE];
	char line[sizeof texts + NAME_SIZE] = "";

	number_format_count(texts[0],
	                    estimate(profile_query_percent(graph->query, total, sum),
	                             is_lower_bound || (is_call && profile_has_late_stacks(profile)), !is_lower_bound),
	                    UNIT_SHARE);
	number_format(texts[1], profile_query_percent(graph->query, &self, sum),
	              self.total > 0 ? UNIT_SHARE : UNIT_PERCENT);
	number_format_count(texts[2],
	                    estimate(total->total * profile_amount_per_weight(&profile->sampling),
	                             is_lower_bound || !profile_amount_is_exact(profile),
	                             !profile_amount_is_exact(profile)),
	                    profile_amount_unit(&profile->sampling));
	text_append(line, sizeof line, "%s%% in all, %s%% itself", texts[0], texts[1]);
	if (!graph->query->recent)
		text_append(line, sizeof line, ", %s%s%s", texts[2],
		            profile_amount_unit(&profile->sampling) == UNIT_TIME ? "" : " ",
		            profile_amount_unit(&profile->sampling) == UNIT_TIME ? "" : profile->sampling.event.name);
	if (!graph->query->recent && !sampling_has_waits(&profile->sampling))
		text_append(line, sizeof line, " from %.0f sample%s", total->samples, total->samples < 1.5 ? "" : "s");
	markup_print_text(out, line);
}

static void print_change(const struct flame_graph *graph, uint32_t node, FILE *out)
{
	const struct sampling *sampling = &graph->profile->sampling;
	const struct weights *total = &node_at(graph, node)->total;
	bool is_estimate = !profile_amount_is_exact(graph->profile);
	enum unit unit = graph->query->is_of_amounts ? profile_amount_unit(sampling) : UNIT_RATIO;
	char texts[3][NUMBER_SIZE];
	char unit_name[NAME_SIZE] = "";

	if (!graph->query->is_of_amounts)
		profile_diff_name_unit(sampling, unit_name, sizeof unit_name);
	else if (unit != UNIT_TIME)
		text_append(unit_name, sizeof unit_name, "%s", sampling->event.name);
	number_format_count(texts[0], estimate(total->baseline, is_estimate, true), unit);
	number_format_count(texts[1], estimate(total->total, is_estimate, true), unit);
	fprintf(out, "old %s, new %s%s", texts[0], texts[1], *unit_name ? " " : "");
	markup_print_text(out, unit_name);
	if (total->baseline > 0 && total->total > 0) {
		number_format_change(texts[2], estimate(100 * (total->total / total->baseline - 1), is_estimate, true),
		                     UNIT_PERCENT);
		fprintf(out, " (%s%%)", texts[2]);
	} else {
		fprintf(out, " (only in the %s)", total->total > 0 ? "new" : "old");
	}
}

/* The script takes a box's name from the first line of its title. */
static void print_title(const struct flame_graph *graph, uint32_t node, const char *name, FILE *out)
{
	const struct symbol *symbol = symbol_of(graph, node);

	fputs("<title>", out);
	markup_print_text(out, name);
	fputc('\n', out);
	(graph->query->is_diff ? print_change : print_shares)(graph, node, out);
	if (symbol->kind == SYMBOL_THREAD) {
		fputs("\nthe processes of this name", out);
	} else if (*module_of(graph, node)) {
		fputs(symbol->kind == SYMBOL_INLINED ? "\ninlined, in " : "\nin ", out);
		markup_print_text(out, module_of(graph, node));
	}
	fputs("</title>", out);
}

static void print_label(const char *name, double share, FILE *out)
{
	int room = (int)(share * LABEL_CHARACTERS) - 1;
	char label[NAME_SIZE];

	fputs("<text x=\"3\" y=\"13\">", out);
	if (room >= SHORTEST_LABEL) {
		function_name_shorten(name, room, label, sizeof label);
		bool is_cut = text_width(label) > room;

		label[text_fit(label, room - is_cut)] = '\0';
		markup_print_text(out, label);
		fputs(is_cut ? "…" : "", out);
	}
	fputs("</text>", out);
}

/* Each box is an <svg>, which clips its label. `left` is a share of the graph's width. Parents come first. */
static void print_boxes(const struct flame_graph *graph, uint32_t node, double left, FILE *out)
{
	const struct flame_node *own = node_at(graph, node);
	double share = weight_of(graph, node) / weight_of(graph, 0);
	struct colour fill = graph->query->is_diff ? colour_of_change(&own->total) : colour_of_code(graph, node);
	const char *whole = flame_node_name(&graph->flame, graph->profile, node);
	char name[NAME_SIZE];

	/* Data can be named by the path of a mapped file, whose folders a graph has neither room nor need for. */
	function_name_shorten(symbol_of(graph, node)->kind == SYMBOL_DATA && *whole == '/' ? basename(whole) : whole,
	                      NAME_WIDTH, name, sizeof name);
	name[text_fit(name, NAME_WIDTH)] = '\0';
	fprintf(out, "<svg x=\"%.5f%%\" y=\"%d\" width=\"%.5f%%\" height=\"%d\">", 100 * left, own->depth * ROW_PIXELS,
	        100 * share, ROW_PIXELS);
	print_title(graph, node, name, out);
	fprintf(out, "<rect width=\"100%%\" height=\"%d\" fill=\"#%02x%02x%02x\"/>", ROW_PIXELS, (unsigned)fill.red,
	        (unsigned)fill.green, (unsigned)fill.blue);
	print_label(name, share, out);
	fputs("</svg>\n", out);
	for (uint32_t child = own->first_child; child; child = node_at(graph, child)->next_sibling) {
		if (weight_of(graph, child) > graph->left_out_weight)
			print_boxes(graph, child, left, out);
		left += weight_of(graph, child) / weight_of(graph, 0);
	}
}

void flame_graph_print_controls(FILE *out)
{
	fputs("<div xmlns=\"http://www.w3.org/1999/xhtml\" class=\"flame-controls\">"
	      "<input type=\"search\" placeholder=\"Search functions\" aria-label=\"Search functions\"/>"
	      "<button type=\"button\">Zoom out</button><output></output></div>\n",
	      out);
}

void flame_graph_print(const struct flame_graph *graph, FILE *out, int top)
{
	fprintf(out,
	        "<svg class=\"flame%s%s\" y=\"%d\" width=\"100%%\" height=\"%d\" font-family=\"monospace\" "
	        "font-size=\"12\">\n",
	        graph->left_out_weight > 0 ? " partial" : "", graph->query->is_diff ? " differential" : "", top,
	        graph->height);
	if (weight_of(graph, 0) > graph->left_out_weight)
		print_boxes(graph, 0, 0, out);
	fputs("</svg>\n", out);
}
