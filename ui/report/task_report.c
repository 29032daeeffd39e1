#include "ui/report/task_report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"

enum {
	/* Beyond this many, the totals of ended tasks wait in a temporary file, so that memory stays flat. */
	ARCHIVE_LIMIT = 2000,
	/* A long run must not fill that disk, which may hold a recording. */
	OVERFLOW_LIMIT_MIB = 64,
};

static void print_lines(FILE *out, const struct format *format, const struct page *page,
                        const struct snapshot *snapshot, enum count_mode mode, bool only_ended)
{
	struct task_settings settings = *page->settings;
	struct task_list table = { 0 };

	settings.mode = mode;
	task_list_build(&table, snapshot, &settings);
	for (size_t i = 0; i < table.count; i++)
		if (!only_ended || table.lines[i].row->task.life == ROW_JUST_ENDED)
			format->line(out, page, &table.lines[i], mode);
	task_list_free(&table);
}

static void print_heading(FILE *out, const struct format *format, const struct page *page,
                          const struct snapshot *snapshot, enum count_mode mode)
{
	if (format->heading)
		format->heading(out, page, snapshot, mode);
}

static FILE *create_overflow(const char *folder)
{
	char *name = alloc_format("%s/pfmtop-XXXXXX", folder);
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd >= 0)
		unlink(name);
	free(name);
	return fd < 0 ? NULL : alloc_check(fdopen(fd, "r"));
}

/* False, with a notice, if the lines have no room in the temporary file. */
static bool add_to_overflow(struct task_report *totals, const char *lines, size_t size, struct error *notice)
{
	static const char *const consequence = "so they are printed between the intervals from now on";
	const char *chosen = getenv("TMPDIR");
	const char *folder = chosen && *chosen ? chosen : "/tmp";

	if (totals->overflow_bytes + size > (size_t)OVERFLOW_LIMIT_MIB << 20)
		return error_set(
			notice,
			"the totals of exited tasks exceed %d MiB, %s; print shorter runs to have them all at the end",
			OVERFLOW_LIMIT_MIB, consequence);
	if (!totals->overflow)
		totals->overflow = create_overflow(folder);
	int cause = totals->overflow ? blocking_write_all(NULL, fileno(totals->overflow), lines, size) : errno;

	if (cause)
		return error_set(notice, "the totals of exited tasks cannot wait in %s (%s), %s; %s", folder,
		                 strerror(cause), consequence,
		                 cause == EMFILE  ? "raise ulimit -n"
		                 : cause == EFBIG ? "raise ulimit -f"
		                                  : "name another folder in TMPDIR");
	totals->overflow_bytes += size;
	return true;
}

/* Prints the temporary file, and drops it. */
static void print_overflow(struct task_report *totals, struct destination *sink)
{
	char *line = NULL;
	size_t size = 0;

	if (!totals->overflow)
		return;
	rewind(totals->overflow);
	for (size_t count = 1; totals->overflow_bytes && getline(&line, &size, totals->overflow) > 0; count++) {
		totals->overflow_bytes -= strlen(line);
		fputs(line, sink->text);
		if (count % ARCHIVE_LIMIT == 0)
			destination_flush(sink);
	}
	if (totals->overflow_bytes)
		destination_fail(sink, EIO);
	free(line);
	fclose(totals->overflow);
	totals->overflow = NULL;
}

static void empty_archive(struct task_report *totals, struct destination *sink, const struct format *format,
                          const struct page *page, struct error *notice)
{
	struct snapshot *merged = exited_tasks_merge(&totals->archive, totals->latest);
	char *lines = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&lines, &size));

	print_lines(out, format, page, merged, MODE_TOTAL, true);
	fclose(out);
	totals->prints_early = totals->prints_early || sink->has_failed || destination_discards(sink) ||
	                       !add_to_overflow(totals, lines, size, notice);
	if (totals->prints_early) {
		print_heading(sink->text, format, page, merged, MODE_TOTAL);
		print_overflow(totals, sink);
		fputs(lines, sink->text);
	}
	free(lines);
	snapshot_release(merged);
}

void task_report_print_interval(struct task_report *totals, struct destination *sink, const struct format *format,
                                const struct page *page, struct snapshot *snapshot, struct error *notice)
{
	if (exited_tasks_size(&totals->archive) >= ARCHIVE_LIMIT)
		empty_archive(totals, sink, format, page, notice);
	else if (totals->latest)
		exited_tasks_take(&totals->archive, totals->latest, page->has_threads);
	snapshot_release(totals->latest);
	totals->latest = snapshot_retain(snapshot);
	print_heading(sink->text, format, page, snapshot, MODE_RATE);
	print_lines(sink->text, format, page, snapshot, MODE_RATE, false);
}

void task_report_print(struct task_report *totals, struct destination *sink, const struct format *format,
                       const struct page *page)
{
	struct snapshot *merged = exited_tasks_merge(&totals->archive, totals->latest);

	print_heading(sink->text, format, page, merged, MODE_TOTAL);
	print_lines(sink->text, format, page, merged, MODE_TOTAL, false);
	snapshot_release(merged);
	print_overflow(totals, sink);
}

void task_report_free(struct task_report *totals)
{
	exited_tasks_free(&totals->archive);
	snapshot_release(totals->latest);
	if (totals->overflow)
		fclose(totals->overflow);
}
