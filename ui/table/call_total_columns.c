#include "ui/table/call_total_columns.h"

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/table/call_figures.h"
#include "ui/table/call_summary.h"

static const struct column_spec wall_spec = { .read = call_figures_read, .offset = AMOUNT_WALL, .unit = UNIT_TIME };

/* One value from the distribution of a figure over a total's calls, in that figure's unit. */
static struct cell percentile_cell(const struct table_column *figure, const struct call_total *total, uint64_t value)
{
	struct call call = calls_sum(total);

	if (figure->metric || total->counts.measured == 0 || total->wall.max == 0)
		return cell_count((struct count){ 0 });
	call.is_partial = total->counts.partial;
	call.missed_ns = NULL; /* The value is that of one call that has the figure. */
	call.amounts[call_figures_amount(figure)] = value;
	return table_read(figure, &call);
}

static uint64_t percentile_at(const struct table_column *column, const struct percentiles *percentiles)
{
	return *(const uint64_t *)((const char *)percentiles + column->spec->offset);
}

static struct cell read_percentile(const struct table_column *column, const void *figure)
{
	const struct function_calls *function = call_figures_function(column);

	if (!calls_have_spreads(function) && call_figures_amount(figure) != AMOUNT_WALL)
		return cell_count(count_unknown(VALUE_NOT_COUNTED, 0));
	return percentile_cell(figure, &function->all,
	                       percentile_at(column, &function->percentiles[call_figures_amount(figure)]));
}

/* The sum over all measured calls. Calls between the probing windows are extrapolated, or make it a lower bound. */
static struct cell read_sum_in_all(const struct table_column *column, const void *row)
{
	const struct table_column *figure = row;
	const struct call_stats *stats = call_figures_stats(column);
	const struct call_total *all = &call_figures_function(column)->all;
	struct call sum = calls_sum(all);
	double factor = calls_extrapolation_factor(stats);

	/* The wall time of a call that changed threads is exact. */
	sum.is_partial =
		figure->metric || call_figures_amount(figure) != AMOUNT_WALL ? sum.is_partial : all->counts.partial;
	struct cell cell = table_read(figure, &sum);

	/* With --limit, the sum is meant to be of some calls only. */
	if (!figure->metric && stats->coverage < 1 && !stats->request.limit && count_is_known(cell.count))
		cell.count = (struct count){ cell.count.number * (factor > 0 ? factor : 1), .state = VALUE_ESTIMATED,
			                     .may_be_high = factor > 0 };
	return cell;
}

#define PERCENTILE(member) .offset = offsetof(struct percentiles, member), .width = 7, .text_width = 10

static const struct column_spec percentile_specs[] = {
	{ COLUMN_MEMBER(struct table_column, title), .unit = UNIT_TEXT, .audiences = AUDIENCE_SCREEN, .width = 10 },
	{ "min", "MIN", read_percentile, PERCENTILE(min) },
	{ "p50", "P50", read_percentile, PERCENTILE(p50) },
	{ "p99", "P99", read_percentile, PERCENTILE(p99) },
	{ "max", "MAX", read_percentile, PERCENTILE(max) },
	{ NULL, "IN ALL", read_sum_in_all, .audiences = AUDIENCE_TEXT, .width = 12 },
	{ COLUMN_MEMBER(struct table_column, title), .unit = UNIT_TEXT, .audiences = AUDIENCE_TEXT, .indent = 1 },
};

const struct table call_total_columns_percentiles = { percentile_specs, .count = COUNT_OF(percentile_specs) };

static const struct call_total *total_of(const void *row)
{
	return row;
}

COLUMN_READER(read_thread_name, cell_text(total_of(row)->tid ? total_of(row)->name : NULL));

static struct cell read_wall_percentile(const struct table_column *column, const void *row)
{
	struct table_column wall = table_column_make(&wall_spec, column->options, NULL, NULL);

	return percentile_cell(&wall, row, percentile_at(column, &total_of(row)->wall));
}

static struct cell read_wall_percentiles(const struct table_column *column, const void *row)
{
	struct cell object = { .kind = CELL_OBJECT };

	for (const struct column_spec *spec = percentile_specs; spec < percentile_specs + COUNT_OF(percentile_specs);
	     spec++)
		if (spec->name)
			cell_add(&object, spec->name,
			         read_wall_percentile(&(struct table_column){ spec, .options = column->options }, row));
	return object;
}

/* A member of `struct call_counts`, which people get in short once it outgrows its column. */
static struct cell read_count(const struct table_column *column, const void *row)
{
	struct cell cell =
		cell_number((double)*(const uint64_t *)((const char *)&total_of(row)->counts + column->spec->offset));

	cell.unit = cell.count.number < 1e8 ? UNIT_INTEGER : UNIT_COUNT;
	return cell;
}

/* A count that lacks the calls that came while the probes were off. */
static struct cell read_hits(const struct table_column *column, const void *row)
{
	struct cell cell = read_count(column, row);

	cell.count.state = calls_are_incomplete(call_figures_stats(column), &total_of(row)->counts) ? VALUE_ESTIMATED
	                                                                                            : VALUE_EXACT;
	return cell;
}

static struct cell read_counts_in_words(const struct table_column *column, const void *row)
{
	struct vector phrases = { 0 };
	char text[512] = "";

	call_summary_counts(call_figures_stats(column), &total_of(row)->counts, &phrases);
	VECTOR_EACH (const char, phrase, &phrases)
		text_append(text, sizeof text, "%s%s", phrase_index ? "   " : "", phrase);
	vector_free_items(&phrases);
	return cell_format("%s", text);
}

static struct cell read_sum(const struct table_column *column, const void *row)
{
	struct call sum = calls_sum(row);

	return call_figures_read(column, &sum);
}

COLUMN_READER(read_probed_share, cell_number(call_figures_stats(column)->coverage));

static bool sums_lack_calls(const struct call_stats *stats)
{
	return stats->coverage < 1 && !stats->request.limit;
}

/* A sum can lack the calls between the probing windows, and those for which its event is unknown. */
static struct cell read_coverage(const struct table_column *column, const void *row)
{
	if (call_figures_amount(column) == AMOUNT_LIMIT)
		return (struct cell){ 0 };
	struct count sum = read_sum(column, row).count;
	double share = (sums_lack_calls(call_figures_stats(column)) ? call_figures_stats(column)->coverage : 1) *
	               (sum.missed_ns > 0 ? count_coverage(sum) : 1);

	return cell_if(share < 1, cell_number(share));
}

/* The fields that lack the calls between the probing windows, or those after --limit. */
static struct cell read_estimates(const struct table_column *column, const void *row)
{
	static const char *const hits[] = { "entries", "exits", "past_limit" };
	static const char *const sums[] = { "wall_sum_ns", "cpu_ns" };
	struct cell names = { .kind = CELL_LIST };

	for (size_t i = 0;
	     i < COUNT_OF(hits) && calls_are_incomplete(call_figures_stats(column), &total_of(row)->counts); i++)
		cell_add(&names, NULL, cell_text(hits[i]));
	for (size_t i = 0; i < COUNT_OF(sums) && sums_lack_calls(call_figures_stats(column)); i++)
		cell_add(&names, NULL, cell_text(sums[i]));
	return names;
}

/* The percentiles of the CPU time and of each event. */
static struct cell read_spreads(const struct table_column *column, const void *row)
{
	static const struct column_spec spec = { "cpu_ns", .read = call_figures_read, .offset = AMOUNT_CPU,
		                                 .unit = UNIT_COUNT };
	const struct event_list *events = column->options.events;
	struct cell object = { .kind = CELL_OBJECT };

	for (size_t i = 0; i <= events->count; i++) {
		struct table_column figure =
			table_column_make(&spec, column->options, i ? &events->events[i - 1] : NULL, NULL);

		cell_add(&object, figure.name,
		         table_read_nested(&call_total_columns_percentiles, column->options, &figure));
	}
	return object;
}

static struct cell extrapolate(const struct table_column *column, struct cell cell)
{
	double factor = calls_extrapolation_factor(call_figures_stats(column));

	return cell_or_null(factor > 0, cell_count(count_scale(cell.count, factor)));
}

static struct cell read_scaled_entries(const struct table_column *column, const void *row)
{
	const struct call_counts *counts = &total_of(row)->counts;

	return cell_or_null(call_figures_stats(column)->coverage < 1 ||
	                            !calls_are_incomplete(call_figures_stats(column), counts),
	                    extrapolate(column, cell_number((double)counts->entries)));
}

COLUMN_READER(read_scaled_sum, extrapolate(column, read_sum(column, row)));
COLUMN_READER(read_probe_overhead, cell_count(count_scale(call_figures_stats(column)->probe_share, 100)));
COLUMN_READER(read_unlisted, cell_number((double)call_figures_stats(column)->unlisted));
COLUMN_READER(read_thread_count,
              cell_number(*(const unsigned *)((const char *)call_figures_stats(column) + column->spec->offset)));

#define COUNTED(member) .offset = offsetof(struct call_counts, member), .width = 9
#define WALL_PERCENTILE(member) PERCENTILE(member), .audiences = AUDIENCE_CSV | AUDIENCE_SCREEN
#define OF_ALL_THREADS .audiences = AUDIENCE_JSON, .variants = ALL_THREADS

static const struct column_spec total_specs[] = {
	{ "type", .constant = "call_total", .unless = SLICES },
	{ "type", .constant = "slice_total", .variants = SLICES },
	{ "function", .read = call_figures_read_function, .unless = SLICES },
	{ "pid", COLUMN_MEMBER(struct call_total, pid), .zero_is_null = true },
	{ "tid", "TID", COLUMN_MEMBER(struct call_total, tid), .zero_is_null = true, .width = 7 },
	{ "name", "NAME", read_thread_name, .unit = UNIT_TEXT, .audiences = AUDIENCE_PROGRAMS | AUDIENCE_TEXT,
	  .width = 15, .csv_before = "n" },
	{ NULL, "THREAD", read_thread_name, .unit = UNIT_TEXT, .audiences = AUDIENCE_SCREEN, .width = 15 },
	{ .read = read_counts_in_words, .unit = UNIT_TEXT, .audiences = AUDIENCE_TEXT },
	{ "wall_ns", .read = read_wall_percentiles, .audiences = AUDIENCE_JSON },
	{ "entries", "ENTRIES", read_hits, COUNTED(entries), .audiences = AUDIENCE_PROGRAMS | AUDIENCE_SCREEN },
	{ "exits", "EXITS", read_hits, COUNTED(exits), .audiences = AUDIENCE_PROGRAMS | AUDIENCE_SCREEN },
	{ "skipped", COLUMN_MEMBER(struct call_total, counts.skipped) },
	{ "measured", "MEASURED", read_count, COUNTED(measured), .audiences = AUDIENCE_PROGRAMS | AUDIENCE_SCREEN },
	{ "abandoned", COLUMN_MEMBER(struct call_total, counts.abandoned) },
	{ "open", COLUMN_MEMBER(struct call_total, counts.open) },
	{ "past_limit", COLUMN_MEMBER(struct call_total, counts.past_limit) },
	{ "lost", COLUMN_MEMBER(struct call_total, counts.lost) },
	{ "tail_calls", COLUMN_MEMBER(struct call_total, counts.partial) },
	{ "changed_thread", COLUMN_MEMBER(struct call_total, counts.changed_thread) },
	{ "open_ns", COLUMN_MEMBER(struct call_total, counts.open_ns) },
	{ "wall_sum_ns", .read = read_sum, .offset = AMOUNT_WALL },
	{ "min", .read = read_wall_percentile, PERCENTILE(min), .audiences = AUDIENCE_CSV },
	{ "p50", "P50", read_wall_percentile, WALL_PERCENTILE(p50) },
	{ "p99", "P99", read_wall_percentile, WALL_PERCENTILE(p99) },
	{ "max", "MAX", read_wall_percentile, WALL_PERCENTILE(max) },
	/* On the screen these come last, so that a narrow one loses them first. */
	{ NULL, "MIN", read_wall_percentile, PERCENTILE(min), .audiences = AUDIENCE_SCREEN },
	{ NULL, "ABANDONED", read_count, COUNTED(abandoned), .audiences = AUDIENCE_SCREEN },
	{ NULL, "SKIPPED", read_count, COUNTED(skipped), .audiences = AUDIENCE_SCREEN },
	{ NULL, "LOST", read_count, COUNTED(lost), .audiences = AUDIENCE_SCREEN },
	{ "cpu_ns", .read = read_sum, .offset = AMOUNT_CPU },
	{ "counts", .read = read_sum, .unit = UNIT_COUNT, .repeat = REPEAT_PER_EVENT },
	{ "metrics", .read = read_sum, .decimals = DECIMALS_ALL, .repeat = REPEAT_PER_METRIC },
	{ "probed_share", .read = read_probed_share, .decimals = 3 },
	{ "coverage", .read = read_coverage, .decimals = 3, .repeat = REPEAT_PER_EVENT, .csv_before = "estimated",
	  .is_qualifier = true },
	{ "estimated", .read = read_estimates, .csv_before = "scope", .is_qualifier = true },
	{ "scope", .read = table_read_scope, .repeat = REPEAT_PER_EVENT, .audiences = AUDIENCE_CSV,
	  .is_qualifier = true },
	{ "spreads", .read = read_spreads, OF_ALL_THREADS },
	{ "scaled_entries", .read = read_scaled_entries, .variants = ALL_THREADS },
	{ "scaled_wall_sum_ns", .read = read_scaled_sum, .offset = AMOUNT_WALL, OF_ALL_THREADS },
	{ "scaled_cpu_ns", .read = read_scaled_sum, .offset = AMOUNT_CPU, OF_ALL_THREADS },
	{ "scaled_counts", .read = read_scaled_sum, .repeat = REPEAT_PER_EVENT, OF_ALL_THREADS },
	{ "probe_cost_pct", .read = read_probe_overhead, .decimals = 1, OF_ALL_THREADS },
	{ "unlisted", .read = read_unlisted, OF_ALL_THREADS },
	{ "threads", .read = read_thread_count, .offset = offsetof(struct call_stats, threads), OF_ALL_THREADS },
	{ "threads_probed", .read = read_thread_count, .offset = offsetof(struct call_stats, threads_probed),
	  OF_ALL_THREADS },
};

const struct table call_total_columns_totals = { total_specs, .count = COUNT_OF(total_specs) };
