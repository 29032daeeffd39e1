/* Writes the details of single calls: their places and values as detail rows, and each distinct stack only once. */
#pragma once

#include "src/base/key_map.h"
#include "src/store/schema.h"

/* Starts as zeros. Free `stacks` at the end. */
struct call_detail_writer {
	bool omits_arguments; /* And results. */
	struct key_map stacks; /* The id of each stack that was written lately, by its hash. */
	uint64_t stack_count, detail_count;
};

/* Writes the detail of the row's call, if it has one, and sets the row's members that refer to it. */
void call_detail_writer_add(struct call_detail_writer *writer, struct database *database, struct call_row *row);
