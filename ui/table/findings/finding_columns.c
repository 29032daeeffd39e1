#include "ui/table/findings/finding_columns.h"

#include <math.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/table/findings/finding.h"
#include "ui/table/waits/wait_columns.h"

static const struct finding *finding_of(const void *row)
{
	return row;
}

static struct cell positive_cell(double number)
{
	return cell_or_null(number > 0, cell_number(number));
}

static struct cell read_evidence(const struct table_column *column, const void *row)
{
	struct cell cell = { .kind = CELL_LIST };

	VECTOR_EACH (const char, sentence, &finding_of(row)->sentences)
		cell_add(&cell, NULL, cell_text(sentence));
	return cell;
}

static struct cell read_topdown(const struct table_column *column, const void *row)
{
	const struct breakdown *breakdown = &finding_of(row)->breakdown;
	struct cell object = { .kind = CELL_OBJECT };
	bool is_estimate = false;

	for (enum share share = 0; share < SHARE_COUNT; share++) {
		struct cell percent = cell_count(breakdown->percents[share]);

		percent.decimals = 1;
		is_estimate |= percent.count.state == VALUE_ESTIMATED;
		cell_add(&object, share_types[share].name, cell_if(count_is_known(percent.count), percent));
	}
	object.count.state = is_estimate ? VALUE_ESTIMATED : VALUE_NONE;
	return cell_if(breakdown_is_known(breakdown), object);
}

static struct cell read_culprit_part(const struct table_column *column, const void *row)
{
	return wait_columns_culprit_part(column, &finding_of(row)->culprit);
}

COLUMN_READER(read_kind, cell_text(finding_kind_names[finding_of(row)->kind]));
COLUMN_READER(read_pid, positive_cell(finding_subject(row).pid));
COLUMN_READER(read_tid, positive_cell(finding_subject(row).tid));
COLUMN_READER(read_name, cell_text(*finding_subject(row).name ? finding_subject(row).name : NULL));
COLUMN_READER(read_threads, positive_cell((double)finding_of(row)->group.members.count));
COLUMN_READER(read_percent, cell_count(finding_of(row)->percent));
COLUMN_READER(read_rate, positive_cell(finding_of(row)->rate));
COLUMN_READER(read_function, cell_text(finding_of(row)->frame ? finding_of(row)->frame->function : NULL));
COLUMN_READER(read_stack, wait_columns_stack(finding_of(row)->stack));
COLUMN_READER(read_culprit, wait_columns_culprit(&finding_of(row)->culprit));
COLUMN_READER(read_cause, positive_cell(finding_of(row)->cause ? finding_of(row)->cause->rank : 0));

#define CULPRIT_PART(part)                                                                                             \
	{                                                                                                              \
		"culprit_" part, .read = read_culprit_part, .audiences = AUDIENCE_CSV                                  \
	}

static const struct column_spec finding_specs[] = {
	{ "type", .constant = "finding" },
	{ "rank", COLUMN_MEMBER(struct finding, rank) },
	{ "kind", .read = read_kind },
	{ "pid", .read = read_pid },
	{ "tid", .read = read_tid },
	{ "name", .read = read_name },
	{ "threads", .read = read_threads },
	{ "pct", .read = read_percent, .decimals = 1 },
	{ "rate", .read = read_rate },
	{ "summary", COLUMN_MEMBER(struct finding, summary) },
	{ "evidence", .read = read_evidence },
	{ "object", COLUMN_MEMBER(struct finding, object) },
	{ "function", .read = read_function },
	{ "stack", .read = read_stack, .audiences = AUDIENCE_JSON },
	{ "culprit", .read = read_culprit, .audiences = AUDIENCE_JSON },
	CULPRIT_PART("pid"),
	CULPRIT_PART("tid"),
	CULPRIT_PART("name"),
	CULPRIT_PART("function"),
	CULPRIT_PART("inferred"),
	{ "topdown", .read = read_topdown, .audiences = AUDIENCE_JSON },
	{ "cause", .read = read_cause },
	{ "next", COLUMN_MEMBER(struct finding, next) },
	{ "estimated", .lists_estimates = true },
};

const struct table finding_table = { finding_specs, COUNT_OF(finding_specs), AUDIENCE_PROGRAMS };

static const char *const result_names[] = {
	[CHECK_RULED_OUT] = "ruled-out",
	[CHECK_FOUND] = "found",
	[CHECK_INCONCLUSIVE] = "inconclusive",
	[CHECK_NOT_DONE] = "not-checked",
};

static const struct finding_check *check_of(const void *row)
{
	return row;
}

COLUMN_READER(read_checked_kind, cell_text(finding_kind_names[check_of(row)->kind]));
COLUMN_READER(read_result, cell_text(result_names[check_of(row)->result]));
COLUMN_READER(read_message, cell_text(check_of(row)->suspect ? check_of(row)->suspect : check_of(row)->obstacle));

static const struct column_spec check_specs[] = {
	{ "type", .constant = "check" },
	{ "kind", .read = read_checked_kind },
	{ "result", .read = read_result },
	{ "message", .read = read_message },
};

const struct table check_table = { check_specs, COUNT_OF(check_specs), AUDIENCE_PROGRAMS };
