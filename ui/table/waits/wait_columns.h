/* The description of the table of waits, whose rows are `struct wait_row`. */
#pragma once

#include "ui/table/waits/wait_list.h"

/* The table's variants. */
enum {
	WAITS_OF_ONE_PROCESS = 1 << 0,
	WAITS_OF_PROCESSES = 1 << 1,
	WAITS_BY_THREAD = 1 << 2, /* Together with one of the others: like threads are not folded. */
};

extern const struct table wait_table;

/* The variant that suits a list. */
unsigned wait_columns_variant(const struct wait_list *list);
/* A culprit as JSON has it: an object, or null for NULL. */
struct cell wait_columns_culprit(const struct culprit *culprit);
/* For CSV: the member of that object that the column's name ends in, as in "culprit_pid". */
struct cell wait_columns_culprit_part(const struct table_column *column, const struct culprit *culprit);
/* A stack as JSON has it: a list of function names, outermost first. */
struct cell wait_columns_stack(const struct wait_stack *stack);
