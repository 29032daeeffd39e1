#include "ui/report/record.h"

#include <math.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

json_t *record_real(double number, int decimals)
{
	double scale = pow(10, decimals);

	return json_real(round(number * scale) / scale);
}

json_t *record_string(const char *text)
{
	char clean[2048];

	text_copy_clean(clean, sizeof clean, text);
	return json_string(clean);
}

void record_write(FILE *out, const json_t *value)
{
	json_dumpf(value, out, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));
}

void record_print(FILE *out, json_t *record)
{
	record_write(out, alloc_check(record));
	fputc('\n', out);
	json_decref(record);
}

json_t *record_count(struct count count, int decimals)
{
	if (!count_is_known(count))
		return json_null();
	bool is_integer = !decimals && fabs(count.number) < 0x1p63;

	return is_integer ? json_integer(llround(count.number)) : record_real(count.number, decimals);
}

static void add_fields(json_t *record, const struct task_line *line, unsigned places, enum count_mode mode)
{
	json_t *estimated = json_array();
	char text[CELL_SIZE];

	for (const struct column_type *type = column_types; type->help; type++) {
		if (!type->name || !(type->places & places))
			continue;
		if (type->text) {
			type->text(line, text, sizeof text);
			json_object_set_new(record, type->name,
			                    *text || line->row->task.state ? json_string(text) : json_null());
			continue;
		}
		struct count value = column_value(&(struct column){ .type = type }, line, mode);
		bool is_time = mode == MODE_TOTAL && type->total_name;
		const char *name = is_time ? type->total_name : type->name;

		json_object_set_new(record, name, record_count(value, type->unit == UNIT_PERCENT && !is_time ? 3 : 0));
		if (value.state == VALUE_ESTIMATED)
			json_array_append_new(estimated, json_string(name));
	}
	json_object_set_new(record, "estimated", estimated);
}

static void add_counts(json_t *record, const struct task_line *line, const struct event_list *events,
                       const struct vector *metrics, enum period period)
{
	json_t *counts = json_object();
	json_t *coverage = json_object();
	json_t *values = json_object();

	for (size_t i = 0; i < event_list_originals(events); i++) {
		struct count count = snapshot_event_count(line->snapshot, line->row, events->events[i].id, period);

		json_object_set_new(counts, events->events[i].name,
		                    record_count(count, events->events[i].scale > 0 ? 6 : 0));
		if (count.state == VALUE_ESTIMATED)
			json_object_set_new(coverage, events->events[i].name, json_real(count_coverage(count)));
	}
	VECTOR_EACH (const struct metric, metric, metrics) {
		struct count value = metric_value(metric, line->snapshot, line->process, line->row, period);

		/* Not rounded: a formula's scale is the user's. */
		json_object_set_new(values, metric->name,
		                    count_is_known(value) ? json_real(value.number) : json_null());
		if (value.state == VALUE_ESTIMATED)
			json_array_append_new(json_object_get(record, "estimated"), json_string(metric->name));
	}
	json_object_set_new(record, "counts", counts);
	json_object_set_new(record, "coverage", coverage);
	json_object_set_new(record, "metrics", values);
}

static void add_task_fields(json_t *record, const struct task_line *line, enum count_mode mode)
{
	const struct task *task = &line->row->task;
	bool is_thread = line->row != line->process;
	unsigned places = mode == MODE_TOTAL ? IN_TEXT_TOTALS : IN_TEXT | IN_TEXT_PROCESSES;

	add_fields(record, line, places | (is_thread ? IN_TEXT_THREADS : 0), mode);
	if (mode == MODE_TOTAL && !is_thread)
		json_object_set_new(record, "tid", json_null());
	if (mode == MODE_TOTAL)
		json_object_set_new(record, "exited", json_boolean(task->state == STATE_EXITED || !task->state));
	else if (is_thread)
		json_object_set_new(record, "threads", json_integer(line->process->process->threads));
}

json_t *record_for_line(const struct task_line *line, const struct event_list *events,
                        const struct task_settings *settings, enum count_mode mode)
{
	const char *kind = settings->of_cpus ? "cpu" : line->row == line->process ? "process" : "thread";
	json_t *record = alloc_check(json_object());

	json_object_set_new(record, "type", json_sprintf("%s%s", kind, mode == MODE_TOTAL ? "_total" : ""));
	if (mode != MODE_TOTAL) {
		json_object_set_new(record, "time", record_real(line->snapshot->time, 3));
		json_object_set_new(record, "interval", record_real(snapshot_seconds(line->snapshot), 6));
	}
	if (settings->of_cpus) {
		add_fields(record, line, IN_CPU_TEXT, mode);
		json_object_set_new(record, "online", json_boolean(!line->row->task.offline));
	} else {
		add_task_fields(record, line, mode);
	}
	add_counts(record, line, events, settings->metrics, mode == MODE_TOTAL ? PERIOD_TOTAL : PERIOD_INTERVAL);
	return record;
}
