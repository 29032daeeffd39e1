#include "ui/report/catalog_report.h"

#include <math.h>
#include <string.h>

#include "events/catalog/search.h"
#include "events/catalog/suggest.h"
#include "events/parse/encode.h"
#include "src/base/alloc.h"
#include "src/base/text.h"

enum {
	WIDEST_NAME = 60 /* Longer names stick out of their column. */
};

static const struct catalog_row *event_of(const void *row)
{
	return row;
}

COLUMN_READER(read_source, cell_text(event_of(row)->table->name));
COLUMN_READER(read_available, cell_flag(!event_of(row)->refusal));

/* The number of the footnote with this reason, from 1; or 0. */
static size_t find_footnote(const struct vector *footnotes, const char *reason)
{
	VECTOR_EACH (const char, footnote, footnotes)
		if (strcmp(footnote, reason) == 0)
			return footnote_index + 1;
	return 0;
}

/* The table's context is the vector of footnotes. */
static struct cell read_here(const struct table_column *column, const void *row)
{
	const char *reason = event_of(row)->refusal;

	return reason ? cell_format("no (%zu)", find_footnote(column->options.context, reason)) : cell_text("yes");
}

static struct cell read_remarks(const struct table_column *column, const void *row)
{
	const struct catalog_row *event = row;
	struct event_option options[EVENT_OPTION_LIMIT];
	bool has_umasks =
		!event->event && catalog_list_options(event, options) && options[0].kind == EVENT_OPTION_UMASK;

	return cell_format("%s%s%s%s", event->description, event->alias ? "; also " : "",
	                   event->alias ? event->alias : "", has_umasks ? " [has unit masks]" : "");
}

static struct cell list_options(const struct catalog_row *event, bool umasks)
{
	struct event_option options[EVENT_OPTION_LIMIT];
	struct cell list = { .kind = CELL_LIST };

	for (size_t i = 0, count = catalog_list_options(event, options); i < count; i++)
		if ((options[i].kind == EVENT_OPTION_UMASK) == umasks)
			cell_add(&list, NULL, cell_text(options[i].name));
	return list;
}

COLUMN_READER(read_umasks, list_options(row, true));
COLUMN_READER(read_modifiers, list_options(row, false));

static struct cell read_option_help(const struct table_column *column, const void *row)
{
	struct event_option options[EVENT_OPTION_LIMIT];
	struct cell object = { .kind = CELL_OBJECT };

	for (size_t i = 0, count = catalog_list_options(row, options); i < count; i++)
		cell_add(&object, options[i].name, cell_text(options[i].description));
	return object;
}

static const struct column_spec event_specs[] = {
	{ "type", .constant = "event" },
	{ "name", "EVENT", COLUMN_MEMBER(struct catalog_row, name), .unit = UNIT_TEXT },
	{ "source", "SOURCE", read_source, .unit = UNIT_TEXT },
	{ NULL, "HERE", read_here, .unit = UNIT_TEXT, .width = 7 },
	{ NULL, "DESCRIPTION", read_remarks, .unit = UNIT_TEXT },
	{ "description", COLUMN_MEMBER(struct catalog_row, description) },
	{ "available", .read = read_available },
	{ "reason", COLUMN_MEMBER(struct catalog_row, refusal) },
	{ "umasks", .read = read_umasks },
	{ "modifiers", .read = read_modifiers },
	{ "help", .read = read_option_help, .audiences = AUDIENCE_JSON },
};

/* For the event whose very name was searched for. */
static void print_details(const struct catalog_report_setup *setup, const struct catalog_row *event)
{
	struct event_option options[EVENT_OPTION_LIMIT];
	char encoding[sizeof(struct error)];

	encode_describe(&setup->resolver->vendor, event->name, encoding, sizeof encoding);
	printer_text(setup->printer, "    encoding: %s", encoding);
	for (size_t i = 0, count = catalog_list_options(event, options); i < count; i++)
		printer_text(setup->printer, "    :%s%s  %s", options[i].name,
		             options[i].kind == EVENT_OPTION_NUMBER ? "=N" : "", options[i].description);
}

static void print_events(const struct catalog_report_setup *setup, const struct vector *events)
{
	struct printer *printer = setup->printer;
	struct vector footnotes = { 0 };
	struct table_columns columns;

	table_columns_make(&columns, &(struct table){ event_specs, .count = COUNT_OF(event_specs) },
	                   (struct table_options){ printer->format->audience, .context = &footnotes });
	struct table_column *name = &columns.items[table_columns_find(&columns, "name")];
	struct table_column *source = &columns.items[table_columns_find(&columns, "source")];

	VECTOR_EACH (const struct catalog_row, event, events) {
		name->width = (int)fmin(fmax(name->width, text_width(event->name)), WIDEST_NAME);
		source->width = (int)fmax(source->width, text_width(event->table->name));
		if (event->refusal && !find_footnote(&footnotes, event->refusal))
			vector_push(&footnotes, event->refusal);
	}
	printer_start(printer, &columns, 1);
	if (events->count)
		printer_titles(printer, &columns);
	VECTOR_EACH (const struct catalog_row, event, events) {
		printer_row(printer, &columns, event);
		if (strcasecmp(setup->words, event->name) == 0 || strcasecmp(setup->words, event->short_name) == 0)
			print_details(setup, event);
	}
	if (footnotes.count)
		printer_blank_line(printer);
	VECTOR_EACH (const char, reason, &footnotes)
		printer_text(printer, "(%zu) %s", reason_index + 1, reason);
	printer_finish(printer);
	vector_free(&footnotes);
}

static void note_omissions(const struct catalog_report_setup *setup, size_t matches, size_t printed,
                           struct vector *notices)
{
	struct catalog *catalog = resolver_catalog(setup->resolver);
	char names[3 * EVENT_NAME_SIZE];

	if (matches == 0 && !setup->scope.table && suggest_names(catalog, setup->words, names, sizeof names))
		vector_push(notices, alloc_format("no event matches; did you mean %s?", names));
	else if (matches == 0)
		vector_push(notices,
		            alloc_format("no event matches; try fewer or shorter words%s",
		                         setup->scope.with_foreign || setup->scope.table ? "" : ", or add --all"));
	if (printed < matches)
		vector_push(notices, alloc_format("%zu %s cannot be counted here; --all lists them with the reasons",
		                                  matches - printed, printed ? "more" : "match, but"));
	/* Missing tracepoints are no news to one who has found something else, but files that were asked for are. */
	VECTOR_EACH (const struct catalog_table, table, &catalog->tables) {
		bool is_asked_for = table->kind == CATALOG_VENDOR && table->source == VENDOR_SOURCE_FILES;

		if (table->load_error && catalog_includes(setup->scope, table) &&
		    (matches == 0 || !*setup->words || is_asked_for))
			vector_push(notices, alloc_string(table->load_error));
	}
}

void catalog_report_events(const struct catalog_report_setup *setup, struct vector *notices)
{
	struct catalog *catalog = resolver_catalog(setup->resolver);
	struct vector matches = { 0 };
	struct vector events = { 0 };

	catalog_load(catalog, setup->scope);
	search_catalog(catalog, setup->scope, setup->words, &matches);
	VECTOR_EACH (struct catalog_row, event, &matches)
		if (!resolver_try_row(setup->resolver, event) || setup->with_unavailable || event->table->is_foreign)
			vector_push(&events, event);
	print_events(setup, &events);
	note_omissions(setup, matches.count, events.count, notices);
	vector_free(&events);
	vector_free(&matches);
}

struct tried_set {
	struct set set;
	bool is_available;
	struct error refusal;
};

/* The names in the vector of `struct spec` at the column's offset. */
static struct cell read_names(const struct table_column *column, const void *row)
{
	struct cell list = { .kind = CELL_LIST };

	VECTOR_EACH (const struct spec, spec, (const struct vector *)((const char *)row + column->spec->offset))
		cell_add(&list, NULL, cell_text(spec->name));
	return list;
}

static struct cell describe_metrics(const struct tried_set *tried, bool as_formulas)
{
	struct cell object = { .kind = CELL_OBJECT };

	VECTOR_EACH (const struct spec, metric, &tried->set.metrics)
		cell_add(&object, metric->name, cell_text(as_formulas ? metric->formula : metric->help));
	return object;
}

COLUMN_READER(read_formulas, describe_metrics(row, true));
COLUMN_READER(read_metric_help, describe_metrics(row, false));

static const struct column_spec set_specs[] = {
	{ "type", .constant = "set" },
	{ "name", COLUMN_MEMBER(struct tried_set, set.name) },
	{ "description", COLUMN_MEMBER(struct tried_set, set.description) },
	{ "available", COLUMN_MEMBER(struct tried_set, is_available) },
	{ "reason", COLUMN_MEMBER(struct tried_set, refusal.message), .zero_is_null = true },
	{ "events", .read = read_names, .offset = offsetof(struct tried_set, set.events) },
	{ "metrics", .read = read_names, .offset = offsetof(struct tried_set, set.metrics) },
	{ "formulas", .read = read_formulas, .audiences = AUDIENCE_JSON },
	{ "help", .read = read_metric_help, .audiences = AUDIENCE_JSON },
};

static void describe_set(struct printer *printer, const struct tried_set *tried)
{
	struct vector lines = { 0 };

	printer_text(printer, "%s: %s", tried->set.name, tried->set.description);
	if (!tried->is_available)
		printer_text(printer, "  not here: %s", tried->refusal.message);
	set_describe(&tried->set, &lines);
	VECTOR_EACH (const char, line, &lines)
		printer_text(printer, "  %s", line);
	printer_blank_line(printer);
	vector_free_items(&lines);
}

void catalog_report_sets(const struct catalog_report_setup *setup, const struct vector *sets)
{
	struct table_columns columns;

	table_columns_make(&columns, &(struct table){ set_specs, .count = COUNT_OF(set_specs) },
	                   (struct table_options){ .audience = setup->printer->format->audience });
	printer_start(setup->printer, &columns, 1);
	VECTOR_EACH (const struct set, set, sets) {
		struct tried_set tried = { .set = *set };
		struct error why;

		if (!set_matches(set, setup->words))
			continue;
		tried.is_available = plan_try_set(setup->resolver, set, &why);
		if (!tried.is_available)
			tried.refusal = why;
		printer_row(setup->printer, &columns, &tried);
		describe_set(setup->printer, &tried);
	}
	printer_finish(setup->printer);
}
