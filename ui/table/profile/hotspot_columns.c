#include "ui/table/profile/hotspot_columns.h"

#include <math.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/text.h"
#include "ui/table/profile/profile_cells.h"
#include "ui/table/profile/profile_diff.h"
#include "ui/table/profile/profile_summary.h"

enum {
	NAME_WIDTH = 36,
	ACCESSORS_SHOWN = 3,
	ACCESSORS_RECORDED = 10,
};

/* The variants: a bit for each `enum profile_table` of hot spots, and bits for the query. */
enum {
	HOTSPOTS = 1 << PROFILE_HOTSPOTS,
	CALLERS = 1 << PROFILE_CALLERS,
	CALLEES = 1 << PROFILE_CALLEES,
	ACCESSORS = 1 << PROFILE_TABLE_COUNT, /* The functions that touched a datum, within its record. */
	RECENT = ACCESSORS << 1, /* Recent weights decay, so they are given only as percentages. */
	DIFF = RECENT << 1,
	OF_LINES = DIFF << 1,
	OF_DATA = OF_LINES << 1,
	WITH_OWN = OF_DATA << 1, /* The rows have own weights. */
	BY_OWN = WITH_OWN << 1,
	CALL_GRAPH = CALLERS | CALLEES,
};

static const struct table hotspot_table;

static const struct hotspot *hotspot_of(const void *row)
{
	return row;
}

static bool is_kind(const void *row, enum symbol_kind kind)
{
	return hotspot_of(row)->symbol && hotspot_of(row)->symbol->kind == kind;
}

static const char *module_of(const struct table_column *column, const void *row)
{
	return profile_of(column)->modules.items[hotspot_of(row)->module].name;
}

static struct cell estimated_if(bool is_estimate, struct cell cell)
{
	if (is_estimate) {
		cell.count.state = VALUE_ESTIMATED;
		cell.count.may_be_high = true;
	}
	return cell;
}

COLUMN_READER(read_self_percent,
              estimated_if(profile_cells_are_estimates(column), profile_cells_read_percent(column, row)));

/* Where stacks are cut short, a caller misses some of its samples, so its total is a lower bound. */
static struct cell read_total_percent(const struct table_column *column, const void *row)
{
	const struct profile_context *context = context_of(column);
	const struct profile_query *query = &context->query;
	struct cell cell = estimated_if(profile_cells_rest_on_late_callers(context), read_self_percent(column, row));

	if (!profile_query_knows_totals(query, context->profile) &&
	    profile_query_weight(query, weights_at(column, row)) < profile_query_weight(query, &context->sum))
		cell.count = (struct count){ cell.count.number, .state = VALUE_ESTIMATED };
	return cell;
}

static const struct weights *sorted_weights(const struct table_column *column, const struct hotspot *row)
{
	const struct profile_query *query = &context_of(column)->query;

	return query->by_total ? &row->total : hotspots_first_weights(profile_of(column), query, row);
}

static struct cell read_samples(const struct table_column *column, const void *row)
{
	const struct profile *profile = profile_of(column);
	bool is_by_own = profile_query_is_by_own(&context_of(column)->query, profile);
	const struct weights *waits = is_by_own ? sorted_weights(column, row) : &hotspot_of(row)->total;
	double samples = sorted_weights(column, row)->samples;

	if (sampling_has_waits(&profile->sampling))
		return cell_or_null(waits->samples > 0,
		                    estimated_if(profile_cells_are_estimates(column), cell_number(waits->total)));
	return cell_or_null(samples > 0,
	                    context_of(column)->query.recent
	                            ? cell_count(profile_summary_recent_samples(sorted_weights(column, row)))
	                            : cell_number(samples));
}

static bool adapt_samples(struct table_column *column)
{
	if (sampling_has_waits(&profile_of(column)->sampling)) {
		strcpy(column->title, profile_of(column)->sampling.wall ? "TIME" : "BLOCKED");
		column->unit = UNIT_TIME;
	}
	return !context_of(column)->query.recent ||
	       (column->options.audience == AUDIENCE_SCREEN && column->unit != UNIT_TIME);
}

/* In a comparison the weights are rates. Unless it is of timed waits, a rate is scaled up from samples. */
static struct cell rate_cell(const struct table_column *column, double rate)
{
	const struct sampling *sampling = &profile_of(column)->sampling;
	struct cell cell = estimated_if(!sampling->off_cpu || sampling->polls_waits, cell_number(rate));

	cell.unit = profile_diff_is_of_time(&profile_of(column)->sampling) ? UNIT_PERCENT : UNIT_COUNT;
	return cell;
}

COLUMN_READER(read_baseline_rate, rate_cell(column, sorted_weights(column, row)->baseline));
COLUMN_READER(read_shown_rate, rate_cell(column, sorted_weights(column, row)->total));

static struct cell read_rate_change(const struct table_column *column, const void *row)
{
	struct cell cell =
		rate_cell(column, sorted_weights(column, row)->total - sorted_weights(column, row)->baseline);

	cell.is_change = true;
	return cell;
}

static struct cell read_bar(const struct table_column *column, const void *row)
{
	const struct profile_context *context = context_of(column);
	const struct weights *weights = sorted_weights(column, row);

	if (!context->query.is_diff)
		return cell_number(profile_query_percent(&context->query, weights, &context->sum));
	return cell_number(100 * profile_query_weight(&context->query, weights) /
	                   fmax(context->sum.total, context->sum.baseline));
}

static struct cell read_name(const struct table_column *column, const void *row)
{
	char name[NAME_SIZE];

	hotspots_name(profile_of(column), row, name);
	return cell_format("%s", name);
}

/*
 * Short-lived threads of one name can share a row, which has no tid. Neither have the rows that stand for no thread,
 * such as the idle task's. A recording tells them apart only by the parentheses around those names.
 */
static bool is_thread_pool(const struct symbol *thread)
{
	return !thread->tid && *thread->name != '(';
}

/* The name for people, who also get a thread's id and learn that a function is inlined. */
static struct cell read_label(const struct table_column *column, const void *row)
{
	char name[NAME_SIZE + 32];
	char shortened[sizeof name];

	hotspots_name(profile_of(column), row, name);
	if (is_kind(row, SYMBOL_THREAD))
		text_append(name, sizeof name, is_thread_pool(hotspot_of(row)->symbol) ? " (several)" : " (%d)",
		            hotspot_of(row)->symbol->tid);
	else if (hotspot_of(row)->thread && hotspot_of(row)->thread->pid)
		text_append(name, sizeof name, " (%d)", hotspot_of(row)->thread->pid);
	else if (is_kind(row, SYMBOL_INLINED) && !hotspot_of(row)->file)
		text_append(name, sizeof name, " (inlined)");
	if (column->options.audience == AUDIENCE_SCREEN)
		return cell_format("%s", name);
	function_name_shorten(name, 2 * NAME_WIDTH, shortened, sizeof shortened);
	return cell_format("%s", shortened);
}

static struct cell describe_accessors(const struct table_column *column, const struct hotspot *datum)
{
	const struct profile_context *context = context_of(column);
	const struct hotspot *accessors = NULL;
	size_t count = hotspots_find_accessors(context->accessors, datum, &accessors);
	char names[NAME_SIZE + 32] = "";
	char levels[256] = "";

	for (size_t i = 0; i < count && i < ACCESSORS_SHOWN; i++)
		text_append(names, sizeof names, "%s%s", i ? ", " : "", accessors[i].symbol->name);
	if (column->options.audience == AUDIENCE_TEXT) /* The screen has this in its explanation of the selected row. */
		profile_summary_datum(context->profile, &context->query, datum, levels, sizeof levels);
	return cell_format("%s%s%s", names, *levels ? "; " : "", levels);
}

/* Where the row is: a function's module, a line's function, a thread's process, or the code that touched a datum. */
static struct cell read_place(const struct table_column *column, const void *row)
{
	const struct hotspot *hotspot = row;
	const struct symbol *symbol = hotspot->symbol;

	if (is_kind(row, SYMBOL_DATA))
		return describe_accessors(column, hotspot);
	if (is_kind(row, SYMBOL_THREAD) && (symbol->pid || !is_thread_pool(symbol)))
		return cell_format("%s (%d)", module_of(column, row), symbol->pid);
	if (hotspot->file)
		return cell_format("%s%s", symbol->name, is_kind(row, SYMBOL_INLINED) ? " (inlined)" : "");
	return cell_text(module_of(column, row));
}

static struct cell read_mostly_in(const struct table_column *column, const void *row)
{
	const struct hotspot *hotspot = row;
	const char *name = hotspot->mostly_in ? hotspot->mostly_in->name : "running";
	bool is_wait = profile_of(column)->sampling.polls_waits && *name == '[';
	char shortened[NAME_SIZE];

	if (hotspot->own.samples == 0 || (hotspot->mostly_in && hotspot->mostly_in == hotspot->symbol))
		return cell_text(NULL);
	if (!is_wait && (column->options.audience & AUDIENCE_PEOPLE)) {
		function_name_shorten(name, column->width, shortened, sizeof shortened);
		return cell_format("%s", shortened);
	}
	return is_wait ? cell_format("%.*s", (int)strlen(name + 1) - 1, name + 1) : cell_text(name);
}

static bool title_by_grouping(struct table_column *column)
{
	static const char *const titles[BY_COUNT][2] = {
		[BY_FUNCTION] = { "FUNCTION", "MODULE" }, [BY_MODULE] = { "MODULE", "" },
		[BY_LINE] = { "LINE", "FUNCTION" },       [BY_THREAD] = { "THREAD", "PROCESS" },
		[BY_PROCESS] = { "PROCESS", "" },         [BY_DATA] = { "DATA", "TOUCHED BY" },
	};

	strcpy(column->title, titles[context_of(column)->query.by][column->spec->read == read_place]);
	return *column->title;
}

COLUMN_READER(read_module,
              cell_or_null(!is_kind(row, SYMBOL_THREAD) && !hotspot_of(row)->thread && *module_of(column, row),
                           cell_text(module_of(column, row))));
COLUMN_READER(read_inlined,
              cell_if(hotspot_of(row)->symbol && !is_kind(row, SYMBOL_THREAD) && !is_kind(row, SYMBOL_DATA),
                      cell_flag(is_kind(row, SYMBOL_INLINED))));

static struct cell read_pid(const struct table_column *column, const void *row)
{
	const struct symbol *thread = is_kind(row, SYMBOL_THREAD) ? hotspot_of(row)->symbol : hotspot_of(row)->thread;

	return thread ? cell_number(thread->pid) : (struct cell){ 0 };
}

COLUMN_READER(read_tid, is_kind(row, SYMBOL_THREAD) ? cell_number(hotspot_of(row)->symbol->tid) : (struct cell){ 0 });

/* A thread's "module" has the name of its process. */
COLUMN_READER(read_process, cell_if(is_kind(row, SYMBOL_THREAD),
                                    cell_or_null(*module_of(column, row), cell_text(module_of(column, row)))));
COLUMN_READER(read_time, cell_number(profile_of(column)->time));
COLUMN_READER(read_line_function, cell_text(hotspot_of(row)->symbol->name));
COLUMN_READER(read_line, cell_or_null(hotspot_of(row)->file, cell_number(hotspot_of(row)->line)));

static struct cell read_top_accessor(const struct table_column *column, const void *row)
{
	const struct hotspot *first = NULL;

	return cell_text(hotspots_find_accessors(context_of(column)->accessors, row, &first) ? first->symbol->name
	                                                                                     : NULL);
}

static struct cell read_accessors(const struct table_column *column, const void *row)
{
	const struct hotspot *accessors = NULL;
	size_t count = hotspots_find_accessors(context_of(column)->accessors, row, &accessors);
	struct table_options options = column->options;
	struct cell list = { .kind = CELL_LIST };

	options.variant = ACCESSORS | (options.variant & RECENT);
	for (size_t i = 0; i < count && i < ACCESSORS_RECORDED; i++)
		cell_add(&list, NULL, table_read_nested(&hotspot_table, options, &accessors[i]));
	return list;
}

static struct cell read_levels(const struct table_column *column, const void *row)
{
	double samples[LEVEL_COUNT];
	bool is_known = profile_summary_count_levels(profile_of(column), &context_of(column)->query, row, samples);
	struct cell levels = { .kind = CELL_OBJECT };

	for (size_t i = 0; i < LEVEL_COUNT; i++)
		cell_add(&levels, profile_level_names[i], cell_if(samples[i] > 0, cell_number(samples[i])));
	return cell_or_null(is_known, levels);
}

static struct cell read_latency(const struct table_column *column, const void *row)
{
	const struct weights *self = &hotspot_of(row)->self;

	return self->latency_samples > 0 ? cell_number(self->latency / self->latency_samples) : cell_text(NULL);
}

static const struct column_spec hotspot_specs[] = {
	{ "type", .constant = "profile_row", .variants = HOTSPOTS, .unless = RECENT },
	{ "type", .constant = "profile_recent", .variants = RECENT, .unless = ACCESSORS },
	{ "type", .constant = "profile_caller", .variants = CALLERS },
	{ "type", .constant = "profile_callee", .variants = CALLEES },
	{ "name", .read = read_name },
	{ "module", .read = read_module },
	{ "inlined", .read = read_inlined },
	{ "pid", .read = read_pid },
	{ "tid", .read = read_tid },
	{ "process", .read = read_process },
	{ "time", .read = read_time, .decimals = 3, .variants = RECENT, .unless = ACCESSORS, .csv_before = "name" },
	{ "function", .read = profile_cells_read_function, .variants = CALL_GRAPH },
	{ "self", .read = profile_cells_read_weight, .offset = offsetof(struct hotspot, self),
	  .unless = RECENT | CALL_GRAPH, .csv_before = "inlined" },
	{ "self_pct", "SELF%", read_self_percent, PERCENT_OF(struct hotspot, self),
	  .unless = DIFF | CALL_GRAPH | BY_OWN, .blank = "0.0", .csv_before = "inlined" },
	{ "self_pct", "OWN%", read_self_percent, PERCENT_OF(struct hotspot, own), .audiences = AUDIENCE_PEOPLE,
	  .variants = BY_OWN, .unless = DIFF, .blank = "0.0" },
	{ "total", .read = profile_cells_read_weight, .offset = offsetof(struct hotspot, total),
	  .unless = RECENT | ACCESSORS, .csv_before = "self_pct" },
	{ "total_pct", "TOTAL%", read_total_percent, PERCENT_OF(struct hotspot, total), .variants = HOTSPOTS,
	  .unless = DIFF, .blank = "0.0", .csv_before = "inlined" },
	{ NULL, "SAMPLES", read_samples, .unit = UNIT_COUNT, .variants = HOTSPOTS, .unless = DIFF,
	  .adapt = adapt_samples, .width = 7, .text_width = 8, .blank = "0", .drop_order = 1 },
	{ NULL, "BASE", read_baseline_rate, .variants = DIFF, .width = 6 },
	{ NULL, "SHOWN", read_shown_rate, .variants = DIFF, .width = 6 },
	{ NULL, "CHANGE", read_rate_change, .variants = DIFF, .width = 7 },
	{ .read = read_bar,
	  .audiences = AUDIENCE_SCREEN,
	  .width = 8,
	  .drop_order = 3,
	  .stretch = 1,
	  .drawing = DRAW_BAR },
	{ "name", "", read_label, .unit = UNIT_TEXT, .audiences = AUDIENCE_PEOPLE, .variants = HOTSPOTS,
	  .adapt = title_by_grouping, .width = 22, .text_width = NAME_WIDTH, .indent = 1, .stretch = 8,
	  .has_function_names = true },
	{ NULL, "MOSTLY IN", read_mostly_in, .unit = UNIT_TEXT, .variants = BY_OWN, .width = 20, .text_width = 24,
	  .blank = "", .indent = 1, .stretch = 6 },
	{ NULL, "", read_place, .unit = UNIT_TEXT, .variants = HOTSPOTS, .adapt = title_by_grouping, .width = 12,
	  .indent = 1, .is_optional = true, .drop_order = 2, .stretch = 4, .has_function_names = true },
	/* Callers and callees are printed without titles, and their percentage stands under TOTAL%. */
	{ "total_pct", "", read_total_percent, .offset = offsetof(struct hotspot, total), .unit = UNIT_SHARE,
	  .decimals = 3, .variants = CALL_GRAPH, .width = 13, .blank = "" },
	{ NULL, "", read_label, .unit = UNIT_TEXT, .variants = CALL_GRAPH, .indent = 1 },
	{ NULL, "", read_place, .unit = UNIT_TEXT, .variants = CALL_GRAPH, .indent = 1 },
	{ "function", .read = read_line_function, .variants = OF_LINES },
	{ "file", COLUMN_MEMBER(struct hotspot, file), .zero_is_null = true, .variants = OF_LINES },
	{ "line", .read = read_line, .variants = OF_LINES },
	{ "function", .read = read_top_accessor, .zero_is_null = true, .variants = OF_DATA },
	{ "code", .read = read_accessors, .audiences = AUDIENCE_JSON, .variants = OF_DATA },
	{ "levels", .read = read_levels, .audiences = AUDIENCE_JSON, .variants = OF_DATA },
	{ "latency", .read = read_latency, .decimals = 1, .variants = OF_DATA },
	{ "own", .read = profile_cells_read_weight, .offset = offsetof(struct hotspot, own), .variants = WITH_OWN,
	  .unless = RECENT },
	{ "own_pct", .read = read_self_percent, PERCENT_OF(struct hotspot, own), .variants = WITH_OWN },
	{ "mostly_in", .read = read_mostly_in, .variants = WITH_OWN },
};

static const struct table hotspot_table = { hotspot_specs, .count = COUNT_OF(hotspot_specs) };

static unsigned variant_of(enum profile_table table, const struct profile_context *context)
{
	const struct profile_query *query = &context->query;

	if (table != PROFILE_HOTSPOTS)
		return 1U << table;
	return HOTSPOTS | (query->recent ? RECENT : 0) | (query->is_diff ? DIFF : 0) |
	       (query->by == BY_LINE ? OF_LINES : 0) | (query->by == BY_DATA ? OF_DATA : 0) |
	       (profile_query_has_own(query, context->profile) ? WITH_OWN : 0) |
	       (profile_query_is_by_own(query, context->profile) ? BY_OWN : 0);
}

void hotspot_columns_make(struct table_columns *columns, enum profile_table table, enum audience audience,
                          const struct profile_context *context)
{
	unsigned variant = context ? variant_of(table, context) : 0;

	table_columns_make(columns, &hotspot_table, (struct table_options){ audience, variant, .context = context });
}
