/* The report of tasks or CPUs: a table for each interval, and at the end one with the totals of every task seen. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "ui/report/count_report.h"
#include "ui/report/exited_tasks.h"
#include "ui/report/group_totals.h"
#include "ui/report/total_record.h"

enum {
	/* Beyond this many exited tasks, their printed totals wait in a temporary file, so that memory stays flat. */
	EXITED_LIMIT = 2000,
	/* A long run must not fill that file's disk, which may also hold a recording. */
	SPILL_LIMIT_MIB = 64,
};

struct task_report {
	struct snapshot *latest; /* Retained; or NULL. */
	struct exited_tasks exited;
	struct group_totals sum;
	FILE *spill; /* The temporary file; or NULL. */
	size_t spill_bytes; /* How many were written to it in full. */
	bool prints_early; /* The file cannot be used, so those totals are printed between the intervals. */
};

static void make_columns(struct table_columns *columns, const struct report *report, bool of_totals)
{
	const struct report_setup *setup = &report->setup;
	bool is_for_people = printer_is_for_people(&report->printer);
	bool has_threads = setup->settings.nesting != NESTING_PROCESSES;
	/* A line of text has no room for both the columns of threads and those of processes. */
	unsigned variant = (of_totals ? TASKS_PRINTED_TOTALS : TASKS_PRINTED_INTERVALS) |
	                   (has_threads || !is_for_people ? TASKS_PRINTED_THREADS : 0) |
	                   (of_totals || (has_threads && is_for_people) ? 0 : TASKS_PRINTED_PROCESSES);

	table_columns_make(columns, &task_columns,
	                   count_report_options(report, setup->settings.of_cpus ? CPUS_PRINTED : variant, of_totals));
}

/* With --summary, people get only the sum, as from perf stat, unless they have asked for threads or CPUs. */
static bool lists_totals(const struct report *report)
{
	const struct task_settings *settings = &report->setup.settings;

	return !report->setup.only_totals || !printer_is_for_people(&report->printer) || settings->of_cpus ||
	       settings->nesting != NESTING_PROCESSES;
}

static void open_report(struct report *report)
{
	struct table_columns tables[3];

	((struct task_report *)report->state)->sum.by = GROUP_OF_ALL;
	make_columns(&tables[0], report, false);
	make_columns(&tables[1], report, true);
	total_record_columns(&tables[2], report);
	report_start(report, tables, COUNT_OF(tables) - !total_record_is_wanted(report));
	report_set_events(report, report->setup.events);
}

static void print_heading(struct report *report, const struct snapshot *snapshot, bool of_totals)
{
	struct table_columns columns;

	make_columns(&columns, report, of_totals);
	count_report_heading(report, snapshot, &columns, of_totals);
}

static void print_rows(struct report *report, const struct snapshot *snapshot, bool of_totals, bool only_exited)
{
	struct task_settings settings = report->setup.settings;
	struct table_columns columns;
	struct task_list list = { 0 };

	settings.for_report = true;
	settings.mode = of_totals ? MODE_TOTAL : MODE_RATE;
	task_list_build(&list, snapshot, &settings);
	make_columns(&columns, report, of_totals);
	for (size_t i = 0; i < list.lines.count; i++)
		if (!only_exited || list.lines.items[i].row->task.life == ROW_JUST_ENDED)
			printer_row(&report->printer, &columns, &list.lines.items[i]);
	task_list_free(&list);
}

static FILE *create_spill(const char *folder)
{
	char *name = alloc_format("%s/pfmtop-XXXXXX", folder);
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd >= 0)
		unlink(name);
	free(name);
	return fd < 0 ? NULL : alloc_check(fdopen(fd, "r"));
}

/* False, with a notice, if the temporary file cannot take the printed rows. */
static bool add_to_spill(struct task_report *state, const char *rows, size_t size, struct error *notice)
{
	static const char *const consequence = "so they are printed between the intervals from now on";
	const char *chosen = getenv("TMPDIR");
	const char *folder = chosen && *chosen ? chosen : "/tmp";

	if (state->spill_bytes + size > (size_t)SPILL_LIMIT_MIB << 20)
		return error_set(
			notice,
			"the totals of exited tasks exceed %d MiB, %s; print shorter runs to have them all at the end",
			SPILL_LIMIT_MIB, consequence);
	if (!state->spill)
		state->spill = create_spill(folder);
	int cause = state->spill ? blocking_write_all(NULL, fileno(state->spill), rows, size) : errno;

	if (cause)
		return error_set(notice, "the totals of exited tasks cannot wait in %s (%s), %s; %s", folder,
		                 strerror(cause), consequence,
		                 cause == EMFILE  ? "raise ulimit -n"
		                 : cause == EFBIG ? "raise ulimit -f"
		                                  : "name another folder in TMPDIR");
	state->spill_bytes += size;
	return true;
}

/* Copies the temporary file to the output, and closes it. */
static void print_spill(struct task_report *state, struct destination *destination)
{
	char *line = NULL;
	size_t size = 0;

	if (!state->spill)
		return;
	rewind(state->spill);
	for (size_t count = 1; state->spill_bytes && getline(&line, &size, state->spill) > 0; count++) {
		state->spill_bytes -= strlen(line);
		fputs(line, destination->text);
		if (count % EXITED_LIMIT == 0)
			destination_flush(destination);
	}
	if (state->spill_bytes)
		destination_fail(destination, EIO);
	free(line);
	fclose(state->spill);
	state->spill = NULL;
}

static void spill_exited_tasks(struct report *report, struct error *notice)
{
	struct task_report *state = report->state;
	struct destination *destination = &report->destination;
	struct snapshot *merged = exited_tasks_merge(&state->exited, state->latest);
	char *rows = NULL;
	size_t size = 0;

	printer_flush(&report->printer);
	report->printer.out = alloc_check(open_memstream(&rows, &size));
	if (report->printer.width) /* Each batch is fitted to the terminal by itself, so it needs its own titles. */
		print_heading(report, merged, true);
	print_rows(report, merged, true, true);
	printer_flush(&report->printer);
	fclose(report->printer.out);
	report->printer.out = destination->text;
	state->prints_early = state->prints_early || destination->has_failed || destination_discards(destination) ||
	                      !add_to_spill(state, rows, size, notice);
	if (state->prints_early) {
		if (!report->printer.width)
			print_heading(report, merged, true);
		print_spill(state, destination);
		fputs(rows, destination->text);
	}
	free(rows);
	snapshot_release(merged);
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	struct task_report *state = report->state;
	struct snapshot *snapshot = update->snapshot;
	struct error notice = { 0 };

	if (update->kind != UPDATE_SNAPSHOT)
		return false;
	count_report_begin_interval(report, state->latest, snapshot);
	if (total_record_is_wanted(report))
		group_totals_add(&state->sum, snapshot);
	if (exited_tasks_size(&state->exited) >= EXITED_LIMIT)
		spill_exited_tasks(report, &notice);
	else if (state->latest && lists_totals(report))
		exited_tasks_take(&state->exited, state->latest, report->setup.settings.nesting != NESTING_PROCESSES);
	snapshot_release(state->latest);
	state->latest = snapshot_retain(snapshot);
	if (!report->setup.only_totals) {
		print_heading(report, snapshot, false);
		print_rows(report, snapshot, false, false);
	}
	if (*notice.message)
		report_notice(report, notice.message);
	return false;
}

static bool print_totals(struct report *report)
{
	struct task_report *state = report->state;

	if (!state->latest)
		return false;
	struct snapshot *merged = exited_tasks_merge(&state->exited, state->latest);

	if (lists_totals(report)) {
		print_heading(report, merged, true);
		print_rows(report, merged, true, false);
	}
	snapshot_release(merged);
	printer_flush(&report->printer);
	print_spill(state, &report->destination);
	if (state->sum.latest) {
		struct snapshot *sum = group_totals_finish(&state->sum);

		total_record_print(report, sum);
		snapshot_release(sum);
	}
	return true;
}

static void close_report(struct report *report)
{
	struct task_report *state = report->state;

	exited_tasks_free(&state->exited);
	group_totals_free(&state->sum);
	snapshot_release(state->latest);
	if (state->spill)
		fclose(state->spill);
}

const struct report_kind task_report = { sizeof(struct task_report), open_report, take_update, print_totals,
	                                 .close = close_report };
