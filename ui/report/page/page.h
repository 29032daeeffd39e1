/*
 * The HTML page of a run: its findings, its timeline, and a section for each view that has something to show. A report
 * fills it in from a whole run, and the screen from what it shows. Its size does not grow with the run's length.
 */
#pragma once

#include "src/model/recorded_settings.h"
#include "src/model/source.h"
#include "ui/report/printer.h"
#include "ui/table/findings/finding_text.h"
#include "ui/table/profile/profile_merge.h"
#include "ui/table/task_list.h"
#include "ui/table/waits/wait_list.h"

enum {
	PAGE_TASK_TABLES = 2,
	PAGE_CALL_REQUESTS = 4,
};

struct page_tasks {
	const char *title; /* Or NULL. */
	const struct snapshot *snapshot; /* Grouped as the settings say; NULL for no table. */
	struct task_settings settings;
};

/* It borrows all that it points to. Whatever is NULL is left out. */
struct page {
	enum run_view view; /* Its section comes first after the timeline. */
	const char *subject; /* A line on what the page is narrowed to. */
	double begin_time, end_time; /* What the figures of the tasks cover, in Unix seconds. */
	const struct vector *metrics;

	const struct verdict *verdict; /* Told with page_origin(). */
	const struct strip *strip;
	double marked_time; /* A moment to mark on the timeline; or 0. */

	const struct snapshot *sum; /* A grouped snapshot, whose sum stands at the top of the page. */
	enum count_mode sum_mode;
	struct page_tasks tasks[PAGE_TASK_TABLES];

	const struct wait_sums *waits;
	struct wait_query wait_query;
	bool has_only_glances; /* The waits were not read closely. */

	const struct merged_profile *profiles; /* Those of system calls too. */
	size_t profile_count;
	struct profile_query query;
	/* For the first profile: the function whose callers and callees to show, its code, and a comparison. */
	uint32_t function;
	const struct annotation *code;
	const struct profile *comparison;

	const struct call_stats *calls[PAGE_CALL_REQUESTS];
	const struct call *call; /* One of the first statistics' calls, to tell in full. */
	const struct vector *notices;
};

/* Prints the page between the start and the finish of a printer of HTML. */
void page_print(struct printer *printer, const struct page *page);

/*
 * The origin by which to tell a page's findings. Unless arguments are wanted, the commands that they suggest then have
 * no arguments and no folders. The result borrows from `origin`, and from `words`, which it fills.
 */
struct finding_origin page_origin(struct finding_origin origin, bool with_arguments, char *words[3]);
