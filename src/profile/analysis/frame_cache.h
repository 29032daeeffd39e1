/*
 * Remembers the profile's frame for the addresses of code that samples have had lately, so that naming a caller takes
 * one lookup. Only code of binaries is remembered, since generated code comes and goes without a record. It belongs to
 * the analyser thread. Zeroed means empty.
 */
#pragma once

#include "src/profile/analysis/symbolizer.h"

struct frame_cache {
	uint64_t era;
	struct frame_cache_slot {
		uint64_t address, owner; /* `owner` is a hash of the era, the process and the state of its maps. */
		uint32_t frame;
	} slots[4096];
};

/* Forgets everything, at no cost. Call it when a process may have been replaced, or an address may have a new name. */
void frame_cache_clear(struct frame_cache *cache);
/* Like symbolizer_user_frame(). */
uint32_t frame_cache_find(struct frame_cache *cache, struct symbolizer *symbolizer, struct process_entry *process,
                          uint64_t address);
