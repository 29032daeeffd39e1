#include "ui/table/waits/wait_columns.h"

#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/table/waits/wait_text.h"

unsigned wait_columns_variant(const struct wait_list *list)
{
	unsigned by_thread = list->is_folded ? 0 : WAITS_BY_THREAD;

	for (size_t i = 0; i < list->rows.count; i++) {
		const struct wait_row *row = &list->rows.items[i];

		if (row->has_many_processes || row->thread->pid != list->rows.items->thread->pid)
			return WAITS_OF_PROCESSES | by_thread;
	}
	return WAITS_OF_ONE_PROCESS | by_thread;
}

static struct cell id_cell(pid_t id)
{
	return cell_or_null(id > 0, cell_number(id));
}

static const char *function_of(const struct wait *wait)
{
	const struct wait_frame *own = wait_own_frame(wait);

	return own ? own->function : NULL;
}

struct cell wait_columns_culprit(const struct culprit *culprit)
{
	struct cell cell = { .kind = CELL_OBJECT };

	if (!culprit || !culprit->role)
		return cell_text(NULL);
	const struct wait *doing = culprit->doing;

	cell_add(&cell, "pid", id_cell(culprit->pid));
	cell_add(&cell, "tid", id_cell(culprit->tid));
	cell_add(&cell, "name", cell_text(culprit->name));
	cell_add(&cell, "function", cell_text(function_of(doing)));
	cell_add(&cell, "role", cell_text(wait_role_names[culprit->role]));
	cell_add(&cell, "inferred", cell_flag(culprit->is_inferred));
	cell_add(&cell, "deadlock", cell_flag(culprit->is_deadlock));
	cell_add(&cell, "kind", cell_text(doing ? wait_kind_names[doing->kind] : NULL));
	cell_add(&cell, "object", cell_text(doing ? doing->object : NULL));
	cell_add(&cell, "culprit", wait_columns_culprit(doing ? &doing->culprit : NULL));
	return cell;
}

struct cell wait_columns_stack(const struct wait_stack *stack)
{
	struct cell cell = { .kind = CELL_LIST };

	for (size_t i = stack ? stack->depth : 0; i-- > 0;)
		cell_add(&cell, NULL, cell_text(stack->frames[i].function));
	return cell;
}

static const struct wait_row *row_of(const void *row)
{
	return row;
}

static struct cell read_threads(const struct table_column *column, const void *row)
{
	char text[WAIT_TEXT_SIZE] = "";

	wait_text_threads(text, row);
	return cell_format("%s", text);
}

/* A thread that has its process's name needs no second mention of it. */
static struct cell read_process(const struct table_column *column, const void *item)
{
	const struct wait_row *row = item;

	return row->has_many_processes || !row->thread->pid
	               ? cell_text(row->thread->process_name)
	               : cell_format("%s (%d)", row->thread->process_name, row->thread->pid);
}

static struct cell read_time(const struct table_column *column, const void *row)
{
	struct count ns = wait_list_percent(row);

	ns.number = row_of(row)->ns;
	return cell_count(ns);
}

static struct cell read_shown_object(const struct table_column *column, const void *item)
{
	const struct wait_row *row = item;

	/* These kinds say little by themselves, and the next column has the function in place of the call. */
	if (!row->object && row->wait->call && function_of(row->wait) &&
	    (row->wait->kind == WAIT_DISK || row->wait->kind == WAIT_OTHER))
		return cell_format("[%s]", row->wait->call);
	return cell_text(row->wait == wait_unread                   ? "(not read)"
	                 : row->object                              ? row->object
	                 : row->wait->is_hidden && !row->wait->call ? "(hidden)"
	                                                            : NULL);
}

/* Without a stack, the system call says a little of where the thread is. */
static struct cell read_place(const struct table_column *column, const void *row)
{
	const struct wait *wait = row_of(row)->wait;

	return function_of(wait) ? cell_text(function_of(wait))
	                         : cell_or_null(wait->call, cell_format("[%s]", wait->call ? wait->call : ""));
}

static struct cell read_blame(const struct table_column *column, const void *item)
{
	const struct wait_row *row = item;
	const struct culprit *culprit = row->culprit;
	const struct wait *doing = culprit ? culprit->doing : NULL;
	char text[WAIT_TEXT_SIZE] = "";

	if (!culprit)
		return cell_text(NULL);
	text_append(text, sizeof text, "%s%s", culprit->is_deadlock ? "DEADLOCK with " : "",
	            culprit->is_inferred ? "~" : "");
	if (culprit->pid != row->thread->pid || !culprit->name)
		wait_text_culprit(text, culprit);
	else
		text_append(text, sizeof text, "%s", culprit->name);
	if (row->culprit_threads > 1)
		text_append(text, sizeof text, " +%u", row->culprit_threads - 1);
	if (function_of(doing))
		text_append(text, sizeof text, ", in %s", function_of(doing));
	else if (doing && culprit->role != CULPRIT_RIVAL)
		text_append(text, sizeof text, ", %s", wait_kind_names[doing->kind]);
	return cell_format("%s", text);
}

static struct cell read_folded_stack(const struct table_column *column, const void *row)
{
	const struct wait_stack *stack = row_of(row)->wait->stack;
	char text[CELL_TEXT_SIZE] = "";

	for (size_t i = stack ? stack->depth : 0; i-- > 0;)
		text_append(text, sizeof text, "%s%s", stack->frames[i].function, i ? ";" : "");
	return cell_or_null(stack, cell_format("%s", text));
}

struct cell wait_columns_culprit_part(const struct table_column *column, const struct culprit *culprit)
{
	struct cell whole = wait_columns_culprit(culprit);
	const struct cell *part = cell_find(&whole, strchr(column->name, '_') + 1);
	struct cell copy = part ? *part : cell_text(NULL); /* The parts that CSV takes own nothing. */

	cell_free(&whole);
	return copy;
}

COLUMN_READER(read_culprit_part, wait_columns_culprit_part(column, row_of(row)->culprit));
COLUMN_READER(read_pid, id_cell(row_of(row)->thread->pid));
COLUMN_READER(read_tid, id_cell(row_of(row)->thread->tid));
COLUMN_READER(read_name, cell_text(row_of(row)->thread->name));
COLUMN_READER(read_kind, cell_text(wait_kind_names[row_of(row)->wait->kind]));
COLUMN_READER(read_percent, cell_count(wait_list_percent(row)));
COLUMN_READER(read_call, cell_text(row_of(row)->wait->call));
COLUMN_READER(read_function, cell_text(function_of(row_of(row)->wait)));
COLUMN_READER(read_file, cell_text(wait_own_frame(row_of(row)->wait) ? wait_own_frame(row_of(row)->wait)->file : NULL));
COLUMN_READER(read_line,
              id_cell(wait_own_frame(row_of(row)->wait) ? (pid_t)wait_own_frame(row_of(row)->wait)->line : 0));
COLUMN_READER(read_stack, wait_columns_stack(row_of(row)->wait->stack));
COLUMN_READER(read_culprit, wait_columns_culprit(row_of(row)->culprit));
COLUMN_READER(read_culprit_percent, cell_or_null(row_of(row)->culprit, cell_number(100 * row_of(row)->culprit_share)));
COLUMN_READER(read_idle, cell_flag(row_of(row)->wait->is_idle));
COLUMN_READER(read_unread, cell_flag(row_of(row)->wait == wait_unread));

#define TEXT_COLUMN(least, share) .unit = UNIT_TEXT, .width = (least), .stretch = (share), .marks_cuts = true
#define CULPRIT_PART(part)                                                                                             \
	{                                                                                                              \
		"culprit_" part, .read = read_culprit_part, .audiences = AUDIENCE_CSV                                  \
	}

static const struct column_spec specs[] = {
	{ "type", .constant = "wait_row" },
	{ "pid", .read = read_pid },
	{ "tid", .read = read_tid },
	{ "name", .read = read_name },
	{ NULL, "PROCESS", read_process, TEXT_COLUMN(10, 0), .variants = WAITS_OF_PROCESSES, .drop_order = 2 },
	{ NULL, "TID", read_tid, .width = 7, .variants = WAITS_BY_THREAD },
	{ NULL, "THREADS", read_threads, TEXT_COLUMN(10, 0) },
	{ NULL, "WALL%", read_percent, .unit = UNIT_SHARE, .width = 5 },
	{ .read = read_percent, .audiences = AUDIENCE_SCREEN, .width = 8, .drop_order = 3, .drawing = DRAW_BAR },
	{ "kind", "KIND", read_kind, TEXT_COLUMN(7, 0), .indent = 1 },
	{ "object", COLUMN_MEMBER(struct wait_row, object) },
	{ NULL, "ON", read_shown_object, TEXT_COLUMN(11, 0) },
	{ NULL, "IN", read_place, TEXT_COLUMN(11, 0), .has_function_names = true },
	{ NULL, "BECAUSE OF", read_blame, TEXT_COLUMN(20, 1), .is_optional = true },
	{ "call", .read = read_call },
	{ "function", .read = read_function },
	{ "file", .read = read_file },
	{ "line", .read = read_line },
	{ "stack", .read = read_stack, .audiences = AUDIENCE_JSON },
	{ "stack", .read = read_folded_stack, .audiences = AUDIENCE_CSV },
	{ "ns", .read = read_time },
	{ "pct", .read = read_percent, .decimals = 2 },
	{ "readings", COLUMN_MEMBER(struct wait_row, readings) },
	{ "idle", .read = read_idle },
	{ "unread", .read = read_unread },
	{ "culprit", .read = read_culprit, .audiences = AUDIENCE_JSON },
	CULPRIT_PART("pid"),
	CULPRIT_PART("tid"),
	CULPRIT_PART("name"),
	CULPRIT_PART("function"),
	CULPRIT_PART("role"),
	CULPRIT_PART("inferred"),
	CULPRIT_PART("deadlock"),
	{ "culprit_pct", .read = read_culprit_percent, .decimals = 1 },
	{ "estimated", .lists_estimates = true },
};

const struct table wait_table = { specs, .count = COUNT_OF(specs) };
