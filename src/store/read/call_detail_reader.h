/* Reads the details of single calls. Calls that have the same stack in the file share it in memory too. */
#pragma once

#include "src/base/key_map.h"
#include "src/store/schema.h"

/* Starts as zeros. */
struct call_detail_reader {
	struct vector stacks; /* Retained: each `struct call_stack` that was read lately. */
	struct key_map positions; /* The position in `stacks` plus 1, by a stack's id. */
};

/* The detail that a row refers to, with one reference; NULL if the call has none. */
struct call_detail *call_detail_reader_read(struct call_detail_reader *reader, struct database *database,
                                            const struct call_row *row);
/* Releases the stacks. The reader can then go on. */
void call_detail_reader_clear(struct call_detail_reader *reader);
