#include "ui/report/totals.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Beyond this many, the totals of ended tasks wait in a temporary file, so that memory stays flat. */
enum {
	ARCHIVE_LIMIT = 2000
};

static void print_lines(FILE *out, const struct format *format, const struct page *page,
                        const struct snapshot *snapshot, enum mode mode, bool only_ended)
{
	struct table_settings settings = *page->settings;
	struct table table = { 0 };

	settings.mode = mode;
	table_build(&table, snapshot, &settings);
	if (format->heading && !only_ended)
		format->heading(out, page, snapshot, mode);
	for (size_t i = 0; i < table.count; i++)
		if (!only_ended || table.lines[i].row->task.life == ROW_JUST_ENDED)
			format->line(out, page, &table.lines[i], mode);
	table_free(&table);
}

static void keep_ended(struct totals *totals, const struct format *format, const struct page *page)
{
	if (archive_size(&totals->archive) < ARCHIVE_LIMIT) {
		archive_take(&totals->archive, totals->latest, page->has_threads);
		return;
	}
	struct snapshot *merged = archive_merge(&totals->archive, totals->latest);

	if (!totals->overflow)
		totals->overflow = tmpfile();
	if (totals->overflow)
		print_lines(totals->overflow, format, page, merged, MODE_TOTAL, true);
	if (!totals->overflow || fflush(totals->overflow) != 0 || ferror(totals->overflow))
		totals->failure = errno;
	snapshot_release(merged);
}

void totals_print_interval(struct totals *totals, FILE *out, const struct format *format, const struct page *page,
                           struct snapshot *snapshot)
{
	if (totals->latest)
		keep_ended(totals, format, page);
	snapshot_release(totals->latest);
	totals->latest = snapshot_retain(snapshot);
	print_lines(out, format, page, snapshot, MODE_RATE, false);
}

void totals_print(struct totals *totals, struct sink *sink, const struct format *format, const struct page *page)
{
	struct snapshot *merged = archive_merge(&totals->archive, totals->latest);
	char *line = NULL;
	size_t size = 0;

	print_lines(sink->text, format, page, merged, MODE_TOTAL, false);
	snapshot_release(merged);
	if (!totals->overflow)
		return;
	rewind(totals->overflow);
	for (size_t count = 1; getline(&line, &size, totals->overflow) > 0 && strchr(line, '\n'); count++) {
		fputs(line, sink->text);
		if (count % ARCHIVE_LIMIT == 0)
			sink_flush(sink);
	}
	free(line);
}

void totals_free(struct totals *totals)
{
	archive_free(&totals->archive);
	snapshot_release(totals->latest);
	if (totals->overflow)
		fclose(totals->overflow);
}
