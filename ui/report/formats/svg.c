/* A flame graph as an SVG file. The prose that is printed before the profile becomes its caption. */
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/report/flame_graph.h"
#include "ui/report/format.h"
#include "ui/report/markup.h"
#include "ui/report/run_title.h"

enum {
	WIDTH = 1200, /* For viewers that ignore the style, by which a browser fills its window. */
	MARGIN = 10,
	TITLE_BASELINE = 26,
	LINE_PIXELS = 17,
	LINE_CHARACTERS = 110,
	CONTROLS_PIXELS = 40,
};

/* Adds a text to the caption, in as many lines as it needs. */
static void add_caption(struct printer *printer, const char *text)
{
	if (!printer->state)
		printer->state = alloc_zeroed(1, sizeof(struct vector));
	while (*text) {
		size_t length = text_fit(text, LINE_CHARACTERS);
		const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

		length = space && space > text ? (size_t)(space - text) : length;
		vector_push(printer->state, text_trimmed(text, length));
		text += length;
	}
}

static void drop_caption(struct printer *printer)
{
	if (printer->state)
		vector_free_items(printer->state);
	free(printer->state);
	printer->state = NULL;
}

static void print_title(const struct printer *printer, const struct profile_query *query)
{
	fputs(query->is_diff ? "Differential flame graph" : "Flame graph", printer->out);
	if (printer->header) {
		fputs(" of ", printer->out);
		markup_print_text(printer->out, run_title_target(printer->header));
	}
}

static void print_graph(struct printer *printer, const struct profile *profile, const struct profile_query *query)
{
	FILE *out = printer->out;
	struct flame_graph graph;

	flame_graph_build(&graph, profile, query);
	VECTOR_EACH (const char, note, &graph.notes)
		add_caption(printer, note);
	const struct vector *caption = printer->state;
	int controls_top = TITLE_BASELINE + (int)caption->count * LINE_PIXELS + MARGIN;

	fprintf(out,
	        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
	        "class=\"flame-file\" "
	        "width=\"%d\" height=\"%d\" font-family=\"sans-serif\" font-size=\"12\">\n<title>",
	        WIDTH, controls_top + CONTROLS_PIXELS + graph.height + MARGIN);
	print_title(printer, query);
	fputs("</title>\n<style><![CDATA[\n", out);
	markup_print_asset(out, "flame.css");
	fprintf(out, "]]></style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n");
	fprintf(out, "<text x=\"%d\" y=\"%d\" font-size=\"17\" font-weight=\"bold\">", MARGIN, TITLE_BASELINE);
	print_title(printer, query);
	fputs("</text>\n", out);
	VECTOR_EACH (const char, line, caption) {
		fprintf(out, "<text x=\"%d\" y=\"%d\" fill=\"#444\" xml:space=\"preserve\">", MARGIN,
		        TITLE_BASELINE + 2 + (int)(line_index + 1) * LINE_PIXELS);
		markup_print_text(out, line);
		fputs("</text>\n", out);
	}
	fprintf(out, "<g class=\"flame-graph\"><foreignObject y=\"%d\" width=\"100%%\" height=\"%d\">", controls_top,
	        CONTROLS_PIXELS);
	flame_graph_print_controls(out);
	fputs("</foreignObject>\n", out);
	flame_graph_print(&graph, out, controls_top + CONTROLS_PIXELS);
	fputs("</g>\n<script><![CDATA[\n", out);
	markup_print_asset(out, "flame.js");
	fputs("]]></script>\n</svg>\n", out);
	flame_graph_free(&graph);
	drop_caption(printer);
}

const struct format svg_format = { "svg",
	                           .text = add_caption,
	                           .profile = print_graph,
	                           .finish = drop_caption,
	                           .suffix = ".svg",
	                           .document = DOCUMENT_STACKS };
