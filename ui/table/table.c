#include "ui/table/table.h"

#include <stdio.h>
#include <string.h>

#include "src/base/text.h"

enum {
	TIME_WIDTH = 7,
	WIDEST_COLUMN = 40,
	SCALED_EVENT_DECIMALS = 6,
	DROP_ORDER_BESIDE_METRIC = 6,
};

/* Whether a metric stands for the event well enough on a narrow screen. */
static bool is_shown_by_metric(const struct event *event, const struct vector *metrics)
{
	VECTOR_EACH (const struct metric, metric, metrics)
		if (event->role == EVENT_OF_SET && event->uses_core_counter && metric->event_ids[0] == event->id)
			return true;
	return event->role == EVENT_FOR_METRIC;
}

static void title_event(struct table_column *column)
{
	const struct event *event = column->event;
	const char *plain = *event->title ? event->title : event->name;
	const char *scope = event->scope == SCOPE_USER ? ":u" : ":k";
	bool needs_scope = event->scope != SCOPE_BOTH && (*event->title || event->scope != event->asked_scope);

	snprintf(column->title, sizeof column->title, "%s%s%s", plain,
	         needs_scope && !strcasestr(plain, scope) ? scope : "", column->options.mode == MODE_RATE ? "/s" : "");
}

/* False if the specification's adapt() leaves the column out. */
static bool apply_spec(struct table_column *column)
{
	const struct column_spec *spec = column->spec;
	const struct event *event = column->event;
	const struct metric *metric = column->metric;
	bool is_for_people = column->options.audience & AUDIENCE_PEOPLE;
	bool is_time = spec->total_name && column->options.mode == MODE_TOTAL;
	const char *title = metric ? metric->title : is_time ? spec->total_title : spec->title ? spec->title : "";
	const char *name = is_time && !is_for_people ? spec->total_name : spec->name ? spec->name : title;

	column->name = event ? event->name : metric ? metric->name : name;
	column->help = event ? event->description : metric ? metric->description : spec->help;
	column->unit = is_time ? UNIT_TIME : spec->unit;
	column->decimals = is_time ? 0 : spec->decimals;
	if (event && spec->unit == UNIT_COUNT) {
		column->unit = number_unit_of(event);
		column->decimals = event->scale > 0 ? SCALED_EVENT_DECIMALS : 0;
	}
	if (!is_for_people)
		return true;
	snprintf(column->title, sizeof column->title, "%s", title);
	if (event)
		title_event(column);
	if (metric && metric_share(metric) != SHARE_NONE)
		column->unit = UNIT_PERCENT;
	column->drop_order = event && is_shown_by_metric(event, column->options.metrics) ? DROP_ORDER_BESIDE_METRIC
	                                                                                 : spec->drop_order;
	column->width = column->options.audience == AUDIENCE_TEXT && spec->text_width ? spec->text_width : spec->width;
	if (spec->adapt && !spec->adapt(column))
		return false;
	if (column->unit == UNIT_TIME && column->width < TIME_WIDTH)
		column->width = TIME_WIDTH;
	if (column->width < text_width(column->title))
		column->width = text_width(column->title);
	return true;
}

struct table_column table_column_make(const struct column_spec *spec, struct table_options options,
                                      const struct event *event, const struct metric *metric)
{
	struct table_column column = { spec, options, event, .metric = metric };

	apply_spec(&column);
	return column;
}

struct table_column table_column_in_mode(const struct table_column *column, enum count_mode mode)
{
	struct table_options options = column->options;

	options.mode = mode;
	return table_column_make(column->spec, options, column->event, column->metric);
}

bool table_column_is_figure(const struct table_column *column)
{
	return column->event || column->metric || column->spec->total_name || column->spec->is_figure;
}

static void add_column(struct table_columns *columns, struct table_column column)
{
	if (columns->count < COLUMN_LIMIT && apply_spec(&column))
		columns->items[columns->count++] = column;
}

static void add_repeats(struct table_columns *columns, const struct column_spec *spec, struct table_options options)
{
	bool is_all = options.with_hidden || (options.audience & AUDIENCE_PROGRAMS);

	if (spec->repeat == REPEAT_PER_METRIC) {
		VECTOR_EACH (const struct metric, metric, options.metrics)
			if (is_all || metric_applies(metric, options.events))
				add_column(columns, (struct table_column){ spec, options, .metric = metric });
		return;
	}
	for (size_t i = 0; i < event_list_originals(options.events); i++) {
		const struct event *event = &options.events->events[i];

		if (is_all || event->role == EVENT_ASKED_FOR ||
		    (event->figure != FIGURE_CPU_NS && !shares_is_input(event->name)))
			add_column(columns, (struct table_column){ spec, options, .event = event });
	}
}

static bool is_wanted(const struct column_spec *spec, struct table_options options)
{
	unsigned implied = (spec->name ? AUDIENCE_PROGRAMS : 0) | (spec->title ? AUDIENCE_PEOPLE : 0);
	unsigned audience = options.with_hidden ? AUDIENCE_PEOPLE : options.audience;

	return (audience & (spec->audiences ? spec->audiences : implied)) && !(spec->unless & options.variant) &&
	       (!spec->variants || !options.variant || (spec->variants & options.variant));
}

void table_columns_make(struct table_columns *columns, const struct table *table, struct table_options options)
{
	columns->count = 0;
	if (table->audiences && !(table->audiences & options.audience))
		return;
	for (const struct column_spec *spec = table->specs; spec < table->specs + table->count; spec++) {
		if (!is_wanted(spec, options))
			continue;
		if (spec->repeat && (options.audience & AUDIENCE_PEOPLE))
			add_repeats(columns, spec, options);
		else
			add_column(columns, (struct table_column){ spec, .options = options });
	}
}

static size_t length_without_suffixes(const char *text)
{
	static const char *const suffixes[] = { "/s", "%", "_pct", "-peak", NULL };
	size_t length = strlen(text);

	for (const char *const *suffix = suffixes; *suffix; suffix++)
		if (length > strlen(*suffix) &&
		    strncasecmp(text + length - strlen(*suffix), *suffix, strlen(*suffix)) == 0)
			length -= strlen(*suffix);
	return length;
}

static bool is_alike(const char *typed, const char *name)
{
	typed += *typed == '%';
	size_t length = length_without_suffixes(typed);

	return length && length == length_without_suffixes(name) && strncasecmp(typed, name, length) == 0;
}

static bool has_heading(const struct table_column *column, const char *typed)
{
	return *typed && (strcasecmp(typed, column->title) == 0 ||
	                  (column->spec->total_title && strcasecmp(typed, column->spec->total_title) == 0));
}

static int find_alike(const struct table_columns *columns, const char *typed)
{
	for (const struct table_column *column = columns->items; column < columns->items + columns->count; column++)
		if (is_alike(typed, column->name) || is_alike(typed, column->title) ||
		    (column->event && is_alike(typed, column->event->title)))
			return (int)(column - columns->items);
	return -1;
}

int table_columns_find(const struct table_columns *columns, const char *typed)
{
	char in_user_mode[COLUMN_TITLE_SIZE];

	for (size_t i = 0; i < columns->count; i++)
		if (strcmp(typed, columns->items[i].name) == 0)
			return (int)i;
	/* Headings such as RSS and RSS/s are alike, and belong to different columns. */
	for (size_t i = 0; i < columns->count; i++)
		if (has_heading(&columns->items[i], typed))
			return (int)i;
	int found = find_alike(columns, typed);

	snprintf(in_user_mode, sizeof in_user_mode, "%s:u", typed);
	return found >= 0 ? found : find_alike(columns, in_user_mode);
}

static struct cell read_member(enum member_type type, const void *member)
{
	switch (type) {
	case MEMBER_INT:
		return cell_number(*(const int *)member);
	case MEMBER_UNSIGNED:
		return cell_number(*(const unsigned *)member);
	case MEMBER_U64:
		return cell_number((double)*(const uint64_t *)member);
	case MEMBER_DOUBLE:
		return cell_number(*(const double *)member);
	case MEMBER_BOOL:
		return cell_flag(*(const bool *)member);
	case MEMBER_STRING:
		return cell_text(*(const char *const *)member);
	default:
		return cell_text(member);
	}
}

static struct cell read_repeats(const struct table_column *column, const void *row)
{
	struct table_columns repeats;

	repeats.count = 0;
	add_repeats(&repeats, column->spec, column->options);
	return table_read_record(&repeats, row);
}

struct cell table_read(const struct table_column *column, const void *row)
{
	const struct column_spec *spec = column->spec;

	if (spec->repeat && !column->event && !column->metric)
		return read_repeats(column, row);
	struct cell cell = spec->read              ? spec->read(column, row)
	                   : spec->constant        ? cell_text(spec->constant)
	                   : spec->lists_estimates ? (struct cell){ .kind = CELL_LIST }
	                                           : read_member(spec->member_type, (const char *)row + spec->offset);

	/* Where the unit differs from row to row, `read` has set it. */
	cell.unit = cell.unit ? cell.unit : column->unit;
	cell.decimals = cell.decimals ? cell.decimals : column->decimals;
	return cell_or_null(!spec->zero_is_null || (cell.text ? *cell.text : cell.count.number != 0), cell);
}

void table_columns_widen(struct table_columns *columns, const void *row)
{
	char text[CELL_TEXT_SIZE];

	for (struct table_column *column = columns->items; column < columns->items + columns->count; column++) {
		cell_to_text(table_read(column, row), text, sizeof text);
		int width = text_width(text);

		column->width = width > column->width && width <= WIDEST_COLUMN ? width : column->width;
	}
}

static void note_estimate(struct cell *estimates, const char *name, const struct cell *cell)
{
	if (cell->count.state == VALUE_ESTIMATED)
		cell_add(estimates, NULL, cell_text(name));
}

struct cell table_read_record(const struct table_columns *columns, const void *row)
{
	struct cell record = { .kind = CELL_OBJECT };
	struct cell estimates = { .kind = CELL_LIST };
	size_t estimates_at = SIZE_MAX;

	for (const struct table_column *column = columns->items; column < columns->items + columns->count; column++) {
		struct cell cell = table_read(column, row);

		note_estimate(&estimates, column->name, &cell);
		for (size_t i = 0; column->spec->repeat == REPEAT_PER_METRIC && i < cell.parts.count; i++)
			note_estimate(&estimates, cell.parts.items[i].name, &cell.parts.items[i]);
		if (column->spec->lists_estimates) {
			estimates_at = record.parts.count;
			estimates.name = column->name;
		}
		cell_add(&record, column->name, cell);
	}
	if (estimates_at < record.parts.count)
		record.parts.items[estimates_at] = estimates;
	else
		cell_free(&estimates);
	return record;
}

struct cell table_read_nested(const struct table *table, struct table_options options, const void *row)
{
	struct table_columns columns;

	table_columns_make(&columns, table, options);
	return table_read_record(&columns, row);
}

struct cell table_read_scope(const struct table_column *column, const void *row)
{
	return cell_if(column->event->scope != SCOPE_BOTH, cell_text(event_scope_name(column->event->scope)));
}
