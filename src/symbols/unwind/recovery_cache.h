/*
 * What the unwinder has found out about one process's code: the unwind rules at each address, so that a frame takes one
 * lookup, and what register_recovery.c has read, so that it disassembles each function only once. It belongs to the
 * process's maps, which empty it whenever they gain code. Zeroed means empty.
 */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include "src/base/array.h"
#include "src/base/key_map.h"
#include "src/symbols/runtimes/runtime.h"
#include "src/symbols/unwind/cfi.h"

/* A function that calls a certain leaf function. Both addresses are the process's. */
struct leaf_caller {
	uint64_t call; /* Inside one of its calls of the leaf. */
	uint64_t shown; /* The same; but if it has several such calls, the function's start. */
};

struct leaf_callers {
	size_t count;
	bool has_more;
	struct leaf_caller callers[4];
};

/* What plain_frames.c needs of a row. */
struct plain_rule {
	uint64_t address;
	enum {
		PLAIN_NOT,
		PLAIN_BY_STACK_POINTER,
		PLAIN_BY_FRAME_POINTER,
		PLAIN_OUTERMOST
	} kind;
	int32_t base_offset;
	int16_t return_offset, frame_pointer_offset; /* From the CFA; 0 for a register that is not saved. */
	uint32_t last_caller; /* The place in `rows` of the caller's row when this one was last used, from 0. */
};

struct cached_row {
	struct plain_rule plain;
	struct cfi_row row; /* A simple one. */
	enum runtime_role role; /* By its function's name, for a row from .debug_frame. */
};

struct recovery_cache {
	struct key_map row_positions; /* By address: its place in `rows`, from 1. */
	ARRAY(struct cached_row) rows;
	struct key_map frame_sizes; /* By address: the size plus 2, or 1 if it is not known. */
	struct key_map return_addresses; /* By address: 2 if it follows a call, and otherwise 1. */
	struct key_map leaf_positions; /* By a hash of a return address and a leaf: its place in `leaves`, from 1. */
	ARRAY(struct leaf_callers) leaves;
};

static inline void recovery_cache_clear(struct recovery_cache *cache)
{
	key_map_free(&cache->row_positions);
	free(cache->rows.items);
	key_map_free(&cache->frame_sizes);
	key_map_free(&cache->return_addresses);
	key_map_free(&cache->leaf_positions);
	free(cache->leaves.items);
	*cache = (struct recovery_cache){ 0 };
}
