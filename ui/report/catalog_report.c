#include "ui/report/catalog_report.h"

#include <math.h>
#include <string.h>

#include "events/catalog/search.h"
#include "events/catalog/suggest.h"
#include "events/parse/encode.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/report/cell.h"
#include "ui/report/record.h"

enum {
	WIDEST_NAME = 60 /* Longer ones stick out. */
};

struct text_table {
	int name_width, source_width;
	struct vector reasons; /* Of the footnotes. */
};

/* With a NULL record, the header. Drops the reference. */
static void write_csv(FILE *out, const char *const *fields, json_t *record)
{
	for (; *fields; fields++) {
		if (record)
			cell_write(out, json_object_get(record, *fields));
		else
			fputs(*fields, out);
		fputc(fields[1] ? ',' : '\n', out);
	}
	json_decref(record);
}

static json_t *event_record(const struct catalog_row *row)
{
	struct event_option options[EVENT_OPTION_LIMIT];
	size_t count = catalog_list_options(row, options);
	json_t *umasks = json_array();
	json_t *modifiers = json_array();
	json_t *help = json_object();

	for (size_t i = 0; i < count; i++) {
		json_array_append_new(options[i].kind == EVENT_OPTION_UMASK ? umasks : modifiers,
		                      json_string(options[i].name));
		json_object_set_new(help, options[i].name, record_string(options[i].description));
	}
	return json_pack("{ss ss ss ss sb ss? so so so}", "type", "event", "name", row->name, "source",
	                 row->table->name, "description", row->description, "available", !row->refusal, "reason",
	                 row->refusal, "umasks", umasks, "modifiers", modifiers, "help", help);
}

/* The number of its footnote. */
static size_t note_reason(struct vector *reasons, char *reason)
{
	VECTOR_EACH (const char, noted, reasons)
		if (strcmp(noted, reason) == 0)
			return noted_index + 1;
	vector_push(reasons, reason);
	return reasons->count;
}

static void write_event_text(const struct catalog_report_setup *setup, const struct catalog_row *row,
                             struct text_table *table)
{
	struct event_option options[EVENT_OPTION_LIMIT];
	size_t count = catalog_list_options(row, options);
	bool is_the_one = strcasecmp(setup->words, row->name) == 0 || strcasecmp(setup->words, row->short_name) == 0;
	char text[256] = "yes";

	if (row->refusal)
		snprintf(text, sizeof text, "no (%zu)", note_reason(&table->reasons, row->refusal));
	fprintf(setup->out, "%-*s %-*s %-7s %s%s%s%s\n", table->name_width, row->name, table->source_width,
	        row->table->name, text, row->description, row->alias ? "; also " : "", row->alias ? row->alias : "",
	        !row->event && count && options[0].kind == EVENT_OPTION_UMASK ? " [has unit masks]" : "");
	if (!is_the_one)
		return;
	encode_describe(&setup->resolver->pmus, row->name, text, sizeof text);
	fprintf(setup->out, "    encoding: %s\n", text);
	for (size_t i = 0; i < count; i++)
		fprintf(setup->out, "    :%s%s  %s\n", options[i].name,
		        options[i].kind == EVENT_OPTION_NUMBER ? "=N" : "", options[i].description);
}

static void write_events_text(const struct catalog_report_setup *setup, const struct vector *rows)
{
	struct text_table table = { .name_width = text_width("EVENT"), .source_width = text_width("SOURCE") };

	VECTOR_EACH (const struct catalog_row, row, rows) {
		table.name_width = (int)fmin(fmax(table.name_width, text_width(row->name)), WIDEST_NAME);
		table.source_width = (int)fmax(table.source_width, text_width(row->table->name));
	}
	fprintf(setup->out, "%-*s %-*s %-7s %s\n", table.name_width, "EVENT", table.source_width, "SOURCE", "HERE",
	        "DESCRIPTION");
	VECTOR_EACH (const struct catalog_row, row, rows)
		write_event_text(setup, row, &table);
	VECTOR_EACH (const char, reason, &table.reasons)
		fprintf(setup->out, "%s(%zu) %s\n", reason_index ? "" : "\n", reason_index + 1, reason);
	vector_free(&table.reasons);
}

static void note_omissions(const struct catalog_report_setup *setup, size_t matches, size_t printed,
                           struct vector *notices)
{
	struct catalog *catalog = resolver_catalog(setup->resolver);
	const char *gap = catalog_load_error(catalog, setup->scope);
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
	if (gap && (matches == 0 || !*setup->words))
		vector_push(notices, alloc_string(gap));
}

void catalog_report_events(const struct catalog_report_setup *setup, struct vector *notices)
{
	static const char *const fields[] = { "type",   "name",   "source",    "description", "available",
		                              "reason", "umasks", "modifiers", NULL };
	struct catalog *catalog = resolver_catalog(setup->resolver);
	struct vector matches = { 0 };
	struct vector rows = { 0 };

	catalog_load(catalog, setup->scope);
	search_catalog(catalog, setup->scope, setup->words, &matches);
	VECTOR_EACH (struct catalog_row, row, &matches)
		if (!resolver_try_row(setup->resolver, row) || setup->with_unavailable || row->table->is_foreign)
			vector_push(&rows, row);
	if (setup->format == &text_format && rows.count)
		write_events_text(setup, &rows);
	if (setup->format == &csv_format)
		write_csv(setup->out, fields, NULL);
	VECTOR_EACH (const struct catalog_row, row, &rows) {
		if (setup->format == &json_format)
			record_print(setup->out, event_record(row));
		else if (setup->format == &csv_format)
			write_csv(setup->out, fields, event_record(row));
	}
	note_omissions(setup, matches.count, rows.count, notices);
	vector_free(&rows);
	vector_free(&matches);
}

static json_t *set_record(const struct set *set, const char *refusal)
{
	json_t *events = json_array();
	json_t *metrics = json_array();
	json_t *formulas = json_object();
	json_t *help = json_object();

	VECTOR_EACH (const struct spec, event, &set->events)
		json_array_append_new(events, record_string(event->name));
	VECTOR_EACH (const struct spec, metric, &set->metrics) {
		json_array_append_new(metrics, json_string(metric->name));
		json_object_set_new(formulas, metric->name, record_string(metric->formula));
		json_object_set_new(help, metric->name, json_string(metric->help));
	}
	return json_pack("{ss ss ss sb ss? so so so so}", "type", "set", "name", set->name, "description",
	                 set->description, "available", !refusal, "reason", refusal, "events", events, "metrics",
	                 metrics, "formulas", formulas, "help", help);
}

static void write_set_text(FILE *out, const struct set *set, const char *refusal)
{
	struct vector lines = { 0 };

	set_describe(set, &lines);
	fprintf(out, "%s: %s\n", set->name, set->description);
	if (refusal)
		fprintf(out, "  not here: %s\n", refusal);
	VECTOR_EACH (const char, line, &lines)
		fprintf(out, "  %s\n", line);
	fputc('\n', out);
	vector_free_items(&lines);
}

void catalog_report_sets(const struct catalog_report_setup *setup, const struct vector *sets)
{
	static const char *const fields[] = { "type",   "name",   "description", "available",
		                              "reason", "events", "metrics",     NULL };

	if (setup->format == &csv_format)
		write_csv(setup->out, fields, NULL);
	VECTOR_EACH (const struct set, set, sets) {
		struct error why;

		if (!set_matches(set, setup->words))
			continue;
		const char *refusal = plan_try_set(setup->resolver, set, &why) ? NULL : why.message;

		if (setup->format == &json_format)
			record_print(setup->out, set_record(set, refusal));
		else if (setup->format == &csv_format)
			write_csv(setup->out, fields, set_record(set, refusal));
		else
			write_set_text(setup->out, set, refusal);
	}
}
