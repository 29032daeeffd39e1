#include "src/profile/analysis/frame_cache.h"

#include "src/base/alloc.h"
#include "src/base/u64.h"

void frame_cache_clear(struct frame_cache *cache)
{
	cache->era++;
}

uint32_t frame_cache_find(struct frame_cache *cache, struct symbolizer *symbolizer, struct process_entry *process,
                          uint64_t address)
{
	uint64_t owner = hash_u64(hash_u64(cache->era, (uint64_t)process->maps.pid), process->maps.mappings.count);
	struct frame_cache_slot *slot =
		&cache->slots[(address ^ address >> 12 ^ (uint64_t)process->maps.pid) % COUNT_OF(cache->slots)];

	if (slot->frame && slot->address == address && slot->owner == owner)
		return slot->frame;
	uint32_t frame = symbolizer_user_frame(symbolizer, process, address);
	const struct mapping *mapping = maps_find(&process->maps, address);

	if (mapping && mapping->dso && mapping->dso->file.elf)
		*slot = (struct frame_cache_slot){ address, owner, frame };
	return frame;
}
