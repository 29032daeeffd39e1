/* A profile's findings as the records that JSON prints and CSV flattens. */
#include <inttypes.h>
#include <math.h>

#include "src/base/alloc.h"
#include "ui/report/profile_report.h"
#include "ui/report/record.h"
#include "ui/table/profile/profile_summary.h"

enum {
	MOST_TOUCHES = 10,
};

static json_t *amount(const struct profile *profile, const struct weights *weights)
{
	return json_integer(llround(profile->sampling.off_cpu ? weights->total : weights->samples));
}

static json_t *whole_number(uint64_t number)
{
	return json_integer((json_int_t)number);
}

static json_t *text_or_null(const char *text)
{
	return text && *text ? record_string(text) : json_null();
}

/* Recent weights fade, so they are shares only. */
static void add_weights(json_t *record, const struct profile_report *findings, const char *name,
                        const struct weights *weights)
{
	char share_name[16];

	snprintf(share_name, sizeof share_name, "%s_pct", name);
	if (!findings->query.recent)
		json_object_set_new(record, name, amount(findings->profile, weights));
	json_object_set_new(record, share_name,
	                    record_real(profile_query_percent(&findings->query, weights, &findings->list.sum), 3));
}

static json_t *begin_row(const struct profile *profile, const char *type, const struct hotspot *row)
{
	bool is_thread = row->symbol && row->symbol->kind == SYMBOL_THREAD;
	const char *module = profile->modules.items[row->module].name;
	char name[NAME_SIZE];

	hotspots_name(profile, row, name);
	json_t *record = alloc_check(json_pack("{ss* so so}", "type", type, "name", record_string(name), "module",
	                                       text_or_null(is_thread ? NULL : module)));

	if (is_thread)
		json_object_update_new(record, json_pack("{si si so}", "pid", row->symbol->pid, "tid", row->symbol->tid,
		                                         "process", text_or_null(module)));
	else if (row->symbol && row->symbol->kind != SYMBOL_DATA)
		json_object_set_new(record, "inlined", json_boolean(row->symbol->kind == SYMBOL_INLINED));
	return record;
}

static void add_place(json_t *record, const char *function, const char *file, uint32_t line)
{
	json_object_update_new(record, json_pack("{so so so}", "function", record_string(function), "file",
	                                         text_or_null(file), "line", file ? whole_number(line) : json_null()));
}

static void add_datum(json_t *record, const struct profile_report *findings, const struct hotspot *row)
{
	const struct hotspot *touches = NULL;
	size_t count = hotspots_find_accessors(&findings->touches, row, &touches);
	double samples[LEVEL_COUNT];
	json_t *levels = profile_summary_count_levels(findings->profile, &findings->query, row, samples) ? json_object()
	                                                                                                 : json_null();
	json_t *code = json_array();

	for (size_t i = 0; i < count && i < MOST_TOUCHES; i++) {
		json_t *touch = begin_row(findings->profile, NULL, &touches[i]);

		add_weights(touch, findings, "self", &touches[i].self);
		json_array_append_new(code, touch);
	}
	for (size_t i = 0; json_is_object(levels) && i < LEVEL_COUNT; i++)
		if (samples[i] > 0)
			json_object_set_new(levels, profile_level_names[i], json_integer(llround(samples[i])));
	json_object_update_new(record, json_pack("{so so so so}", "function",
	                                         text_or_null(count ? touches->symbol->name : NULL), "code", code,
	                                         "levels", levels, "latency",
	                                         row->self.latency_samples > 0
	                                                 ? record_real(row->self.latency / row->self.latency_samples, 1)
	                                                 : json_null()));
}

static json_t *record_of_row(const struct profile_report *findings, const struct hotspot *row)
{
	json_t *record = begin_row(findings->profile, findings->query.recent ? "profile_recent" : "profile_row", row);

	if (findings->query.recent)
		json_object_set_new(record, "time", record_real(findings->profile->time, 3));
	add_weights(record, findings, "self", &row->self);
	add_weights(record, findings, "total", &row->total);
	if (findings->query.by == BY_LINE)
		add_place(record, row->symbol->name, row->file, row->line);
	if (findings->query.by == BY_DATA)
		add_datum(record, findings, row);
	return record;
}

static json_t *share_or_null(struct count share)
{
	return count_is_known(share) ? record_real(100 * share.number, 1) : json_null();
}

static json_t *number_or_null(uint64_t number)
{
	return number ? whole_number(number) : json_null();
}

static json_t *list_estimates(const struct profile_report *findings)
{
	const struct sampling_status *status = &findings->profile->status;
	bool is_scaled = sampling_is_scaled(&findings->profile->sampling, status);
	json_t *estimated = json_array();

	if (status->unsampleable.state == VALUE_ESTIMATED)
		json_array_append_new(estimated, json_string("unsampleable_pct"));
	if (status->missed.state == VALUE_ESTIMATED)
		json_array_append_new(estimated, json_string("missed_pct"));
	if (is_scaled)
		json_array_append_new(estimated, json_string("self"));
	if (is_scaled || !profile_query_knows_totals(&findings->query, findings->profile))
		json_array_append_new(estimated, json_string("total"));
	return estimated;
}

static json_t *record_of_summary(const struct profile_report *findings)
{
	const struct profile *profile = findings->profile;
	const struct sampling *sampling = &profile->sampling;
	const struct sampling_status *status = &profile->status;
	const struct buffer_counts *counts = &status->counts;
	const struct {
		const char *name;
		json_t *value;
	} fields[] = {
		{ "type", json_string("profile") },
		{ "event", record_string(sampling->event.name) },
		{ "scope", json_string(event_scope_name(sampling->event.scope)) },
		{ "frequency", number_or_null(sampling->frequency) },
		{ "period", number_or_null(sampling->period) },
		{ "off_cpu", json_boolean(sampling->off_cpu) },
		{ "samples", whole_number(profile->samples) },
		{ "lost", whole_number(profile_lost(profile)) },
		{ "dropped", whole_number(status->dropped) },
		{ "skipped", whole_number(counts->skipped) },
		{ "throttled", whole_number(counts->throttled) },
		{ "notifications", whole_number(counts->notifications) },
		{ "restarts", whole_number(counts->restarts) },
		{ "stopped_ns", whole_number(counts->stopped_ns) },
		{ "on_full", json_string(sampling_on_full_names[sampling->on_full]) },
		{ "buffer_bytes", number_or_null(status->largest_buffer) },
		{ "entries", number_or_null(status->entries) },
		{ "smallest_batch", number_or_null(counts->smallest_batch) },
		{ "largest_batch", number_or_null(counts->largest_batch) },
		{ "overshoot", whole_number(counts->overshoot) },
		{ status->per_cpu ? "cpus" : "threads", whole_number(status->places) },
		{ status->per_cpu ? "cpus_sampled" : "threads_sampled", whole_number(status->places_sampled) },
		{ "unsampleable_pct", share_or_null(status->unsampleable) },
		{ "missed_pct", share_or_null(status->missed) },
		{ "scaled", json_boolean(sampling_is_scaled(sampling, status)) },
		{ "too_few_samples", json_boolean(profile_summary_has_too_few(profile)) },
		{ "whole_stacks_pct",
		  profile->unwound_stacks
		          ? record_real(100.0 * (double)profile->complete_stacks / (double)profile->unwound_stacks, 1)
		          : json_null() },
		{ "estimated", list_estimates(findings) },
	};
	json_t *record = json_object();

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		json_object_set_new(record, fields[i].name, fields[i].value);
	return record;
}

static json_t *record_of_code(const struct profile_report *findings, const struct code_listing_row *row)
{
	bool is_line = row->kind == CODE_LISTING_LINE;
	json_t *record = json_pack("{ss so}", "type", is_line ? "profile_line" : "profile_instruction", "text",
	                           row->text ? record_string(row->text) : json_null());

	if (!is_line)
		json_object_set_new(record, "address", json_sprintf("0x%" PRIx64, row->address));
	add_place(record, findings->profile->symbols.items[findings->function].name, row->file, row->line);
	add_weights(record, findings, "self", &row->self);
	add_weights(record, findings, "total", &row->total);
	return record;
}

static void write_function(FILE *out, const struct profile_report *findings, void (*write)(FILE *out, json_t *record))
{
	const struct hotspots *lists[] = { &findings->relatives.callers, &findings->relatives.callees };

	for (size_t side = 0; side < COUNT_OF(lists); side++) {
		for (size_t i = 0; i < lists[side]->rows.count; i++) {
			json_t *record = begin_row(findings->profile, side ? "profile_callee" : "profile_caller",
			                           &lists[side]->rows.items[i]);

			json_object_set_new(record, "function",
			                    record_string(findings->profile->symbols.items[findings->function].name));
			add_weights(record, findings, "total", &lists[side]->rows.items[i].total);
			write(out, record);
		}
	}
	for (size_t i = 0; i < findings->lines.rows.count; i++)
		if (findings->lines.rows.items[i].kind == CODE_LISTING_LINE)
			write(out, record_of_code(findings, &findings->lines.rows.items[i]));
	for (size_t i = 0; i < findings->instructions.rows.count; i++)
		if (findings->instructions.rows.items[i].kind == CODE_LISTING_INSTRUCTION)
			write(out, record_of_code(findings, &findings->instructions.rows.items[i]));
}

void profile_report_write_records(FILE *out, const struct profile_report *findings,
                                  void (*write)(FILE *out, json_t *record))
{
	for (size_t i = 0; i < findings->list.rows.count && (!findings->query.recent || i < MOST_RECENT_ROWS); i++)
		write(out, record_of_row(findings, &findings->list.rows.items[i]));
	write_function(out, findings, write);
	if (!findings->query.recent)
		write(out, record_of_summary(findings));
}
