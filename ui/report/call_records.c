#include "ui/report/call_records.h"

#include "src/base/alloc.h"
#include "ui/report/record.h"
#include "ui/table/call_table.h"

static void set_number(json_t *record, const char *name, uint64_t number)
{
	json_object_set_new_nocheck(record, name, json_integer((json_int_t)number));
}

static json_t *stored_count_of(const struct call_request *request, const struct call *call, size_t amount)
{
	bool is_scaled = amount >= AMOUNT_FIRST_EVENT && request->events->events[amount - AMOUNT_FIRST_EVENT].scale > 0;

	return record_count(calls_amount(request, call, amount), is_scaled ? 6 : 0);
}

static json_t *counts_of(const struct call_request *request, const struct call *call)
{
	json_t *counts = json_object();

	for (size_t i = 0; i < request->events->count; i++)
		json_object_set_new(counts, request->events->events[i].name,
		                    stored_count_of(request, call, AMOUNT_FIRST_EVENT + i));
	return counts;
}

static void add_amounts(json_t *record, const struct page *page, const struct call *call)
{
	json_t *metrics = json_object();

	VECTOR_EACH (const struct metric, metric, page->settings->metrics) {
		struct count value = call_table_metric(page->request, metric, call);

		json_object_set_new(metrics, metric->name,
		                    count_is_known(value) ? json_real(value.number) : json_null());
	}
	json_object_set_new_nocheck(record, "cpu_ns", stored_count_of(page->request, call, AMOUNT_CPU));
	json_object_set_new_nocheck(record, "counts", counts_of(page->request, call));
	json_object_set_new_nocheck(record, "metrics", metrics);
}

json_t *call_records_probe(const struct page *page, const struct call_stats *stats, size_t function)
{
	const struct function_calls *calls = &stats->functions[function];
	const struct call *floor = &stats->floors[calls->method];

	return json_pack("{ss ss ss ss si ss si s{so so so}}", "type", "probe", "function",
	                 page->request->functions[function], "symbol", calls->symbol, "module", calls->module, "pid",
	                 calls->pid, "method", probe_method_names[calls->method], "exit_probes", (int)calls->exit_count,
	                 "floor", "wall_ns", stored_count_of(page->request, floor, AMOUNT_WALL), "cpu_ns",
	                 stored_count_of(page->request, floor, AMOUNT_CPU), "counts", counts_of(page->request, floor));
}

json_t *call_records_call(const struct page *page, const struct call *call)
{
	const struct call_request *request = page->request;
	json_t *record = alloc_check(json_pack("{ss so ss* si si}", "type", request->slice_period ? "slice" : "call",
	                                       "time", record_real(call->time, 5), "function",
	                                       request->slice_period ? NULL : request->functions[call->function], "pid",
	                                       call->pid, "tid", call->tid));

	set_number(record, "n", call->ordinal);
	if (!request->slice_period) {
		set_number(record, "depth", call->depth);
		json_object_set_new_nocheck(record, "tail_call", json_boolean(call->is_partial));
	}
	set_number(record, "wall_ns", call->amounts[AMOUNT_WALL]);
	add_amounts(record, page, call);
	return record;
}

static json_t *spread_of(const struct call_request *request, const struct percentiles *spread, size_t amount,
                         const struct call_total *total)
{
	static const char *const names[] = { "min", "p50", "p99", "max" };
	const uint64_t values[] = { spread->min, spread->p50, spread->p99, spread->max };
	struct call call = calls_sum(total);
	json_t *record = json_object();

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		call.amounts[amount] = values[i];
		json_object_set_new(record, names[i],
		                    total->counts.measured ? stored_count_of(request, &call, amount) : json_null());
	}
	return record;
}

/* Says which of a total's figures lack the calls of the gaps, or those after the limit. */
static void add_coverage(json_t *record, const struct call_stats *stats, const struct call_counts *counts)
{
	const struct event_list *events = stats->request.events;
	json_t *coverage = json_object();
	json_t *estimated = calls_are_incomplete(stats, counts) ? json_pack("[sss]", "entries", "exits", "past_limit")
	                                                        : json_array();
	bool sums_lack = stats->coverage < 1 && !stats->request.limit;

	if (sums_lack) {
		json_array_append_new(estimated, json_string("wall_sum_ns"));
		json_array_append_new(estimated, json_string("cpu_ns"));
	}
	for (size_t i = 0; sums_lack && i < events->count; i++)
		json_object_set_new(coverage, events->events[i].name, record_real(stats->coverage, 3));
	json_object_set_new_nocheck(record, "probed_share", record_real(stats->coverage, 3));
	json_object_set_new_nocheck(record, "coverage", coverage);
	json_object_set_new_nocheck(record, "estimated", estimated);
}

static json_t *scaled(const struct call_stats *stats, struct count count)
{
	return calls_extrapolation_factor(stats) > 0
	               ? record_count(count_scale(count, calls_extrapolation_factor(stats)), 0)
	               : json_null();
}

/* What all threads' calls come to with those of the gaps. */
static void add_scaled(json_t *record, const struct call_stats *stats, const struct call_total *all)
{
	const struct call_request *request = &stats->request;
	struct call sum = calls_sum(all);
	json_t *counts = json_object();
	bool is_known = calls_extrapolation_factor(stats) > 0 &&
	                (stats->coverage < 1 || !calls_are_incomplete(stats, &all->counts));

	for (size_t i = 0; i < request->events->count; i++)
		json_object_set_new(counts, request->events->events[i].name,
		                    scaled(stats, calls_amount(request, &sum, AMOUNT_FIRST_EVENT + i)));
	json_object_set_new_nocheck(record, "scaled_entries",
	                            is_known ? scaled(stats, count_exact((double)all->counts.entries, 0))
	                                     : json_null());
	json_object_set_new_nocheck(record, "scaled_wall_sum_ns",
	                            scaled(stats, calls_amount(request, &sum, AMOUNT_WALL)));
	json_object_set_new_nocheck(record, "scaled_cpu_ns", scaled(stats, calls_amount(request, &sum, AMOUNT_CPU)));
	json_object_set_new_nocheck(record, "scaled_counts", counts);
	json_object_set_new_nocheck(record, "probe_cost_pct", record_count(count_scale(stats->probe_share, 100), 1));
}

static json_t *record_of_total(const struct page *page, const struct call_stats *stats, size_t function,
                               const struct call_total *total)
{
	const struct call_counts *counts = &total->counts;
	const struct {
		const char *name;
		uint64_t number;
	} numbers[] = {
		{ "entries", counts->entries },       { "exits", counts->exits },
		{ "skipped", counts->skipped },       { "measured", counts->measured },
		{ "abandoned", counts->abandoned },   { "open", counts->open },
		{ "past_limit", counts->past_limit }, { "lost", counts->lost },
		{ "tail_calls", counts->partial },    { "changed_thread", counts->changed_thread },
		{ "open_ns", counts->open_ns },       { "wall_sum_ns", total->sums[AMOUNT_WALL] },
	};
	struct call sum = calls_sum(total);
	json_t *record = alloc_check(json_pack("{ss ss* so so so so}", "type",
	                                       page->request->slice_period ? "slice_total" : "call_total", "function",
	                                       page->request->slice_period ? NULL : page->request->functions[function],
	                                       "pid", total->pid ? json_integer(total->pid) : json_null(), "tid",
	                                       total->tid ? json_integer(total->tid) : json_null(), "name",
	                                       total->tid ? record_string(total->name) : json_null(), "wall_ns",
	                                       spread_of(page->request, &total->wall, AMOUNT_WALL, total)));

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		set_number(record, numbers[i].name, numbers[i].number);
	add_amounts(record, page, &sum);
	add_coverage(record, stats, counts);
	return record;
}

/* Their process, if they have only one. */
static pid_t common_pid(const struct function_calls *calls)
{
	for (size_t i = 1; i < calls->threads.count; i++)
		if (calls->threads.items[i].pid != calls->threads.items->pid)
			return 0;
	return calls->threads.count ? calls->threads.items->pid : calls->pid;
}

void call_records_totals(FILE *out, const struct page *page, const struct call_stats *stats, size_t function,
                         void (*write)(FILE *out, const struct page *page, json_t *record))
{
	const struct call_request *request = page->request;
	const struct function_calls *calls = &stats->functions[function];
	struct call_total all = calls->all;
	json_t *spreads = json_object();

	for (size_t i = 0; i < calls->threads.count; i++)
		write(out, page, record_of_total(page, stats, function, &calls->threads.items[i]));
	all.pid = common_pid(calls);
	json_t *record = record_of_total(page, stats, function, &all);

	for (size_t i = AMOUNT_CPU; i < calls_amount_count(request); i++)
		json_object_set_new(spreads,
		                    i == AMOUNT_CPU ? "cpu_ns" : request->events->events[i - AMOUNT_FIRST_EVENT].name,
		                    spread_of(request, &calls->percentiles[i], i, &all));
	json_object_set_new(record, "spreads", spreads);
	add_scaled(record, stats, &all);
	set_number(record, "unlisted", stats->unlisted);
	set_number(record, "threads", stats->threads);
	set_number(record, "threads_probed", stats->threads_probed);
	write(out, page, record);
}
