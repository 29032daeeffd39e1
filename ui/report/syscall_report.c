#include "ui/report/syscall_report.h"

#include <stdlib.h>

#include "src/base/u64.h"
#include "ui/report/report_kind.h"
#include "ui/table/syscall_table.h"

struct syscall_report {
	struct profile *profile; /* Retained: the latest; or NULL. */
};

static void make_columns(struct table_columns *columns, const struct printer *printer, unsigned variant,
                         const struct syscall_list *list)
{
	table_columns_make(columns, &syscall_table,
	                   (struct table_options){ printer->format->audience, variant, .context = list });
}

static void print_rows(struct printer *printer, const struct syscall_list *list, unsigned variant)
{
	struct table_columns columns;

	make_columns(&columns, printer, variant, list);
	printer_titles(printer, &columns);
	for (size_t i = 0; i < list->rows.count && list->rows.items[i].in_interval.calls > 0; i++)
		printer_row(printer, &columns, &list->rows.items[i]);
}

/* `earlier` is the profile before, or NULL for the first. */
static void print_interval(struct report *report, const struct profile *earlier, const struct profile *profile)
{
	struct profile_range interval = {
		.sampling_id = profile->sampling.id,
		.length_ns =
			delta_u64(earlier ? earlier->status.end_ns : profile->status.begin_ns, profile->status.end_ns),
		.delta = profile_delta(earlier, profile),
	};
	struct syscall_list list = { 0 };
	char clock[NUMBER_SIZE];
	char length[NUMBER_SIZE];

	syscall_table_build(&list, profile, &(struct profile_query){ 0 }, &interval);
	number_format_clock(clock, profile->time);
	number_format(length, (double)interval.length_ns, UNIT_TIME);
	if (list.sum.in_interval.calls > 0) {
		printer_blank_line(&report->printer);
		printer_date(&report->printer, profile->time);
		printer_text(&report->printer, "%s  interval %s", clock, length);
		print_rows(&report->printer, &list, SYSCALLS_INTERVAL);
	}
	syscall_table_free(&list);
	free(interval.delta.stacks.items);
}

void syscall_report_print(struct printer *printer, const struct profile *profile, const struct profile_query *query,
                          struct vector *advice)
{
	struct syscall_list list = { 0 };
	struct vector phrases = { 0 };

	syscall_table_build(&list, profile, query, NULL);
	syscall_table_summarise(&list, &phrases);
	printer_blank_line(printer);
	printer_phrases(printer, "totals: ", &phrases);
	print_rows(printer, &list, SYSCALLS_TOTAL);
	syscall_table_advise(&list, advice);
	syscall_table_free(&list);
}

static void print_totals(struct report *report, const struct profile *profile)
{
	struct vector advice = { 0 };

	syscall_report_print(&report->printer, profile, &(struct profile_query){ 0 }, &advice);
	report_flush(report);
	VECTOR_EACH (const char, sentence, &advice)
		report_advise(report, sentence);
	vector_free_items(&advice);
}

static void open_report(struct report *report)
{
	struct table_columns tables[2];

	make_columns(&tables[0], &report->printer, SYSCALLS_INTERVAL, NULL);
	make_columns(&tables[1], &report->printer, SYSCALLS_TOTAL, NULL);
	report_start(report, tables, 2);
	if (report->setup.sampling->of_syscalls)
		report_set_sampled_event(report, report->setup.sampling);
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	struct syscall_report *state = report->state;
	struct profile *profile = update->kind == UPDATE_PROFILE ? update->profile : NULL;

	if (!profile || !profile->sampling.of_syscalls)
		return false;
	/* A recording can have one request after another. */
	bool continues = state->profile && state->profile->sampling.id == profile->sampling.id;

	if (state->profile && !continues)
		print_totals(report, state->profile);
	/* People get the totals at once after the last part of an interval, so that is left out for them. */
	if (!report->setup.only_totals && (profile->status.is_running || !printer_is_for_people(&report->printer)))
		print_interval(report, continues ? state->profile : NULL, profile);
	profile_release(state->profile);
	state->profile = profile_retain(profile);
	return false;
}

static bool finish(struct report *report)
{
	const struct syscall_report *state = report->state;

	if (state->profile)
		print_totals(report, state->profile);
	return state->profile;
}

static void close_report(struct report *report)
{
	profile_release(((struct syscall_report *)report->state)->profile);
}

const struct report_kind syscall_report = { sizeof(struct syscall_report), open_report, take_update, finish,
	                                    .close = close_report };
