#include "ui/table/group_cache.h"

#include <stdlib.h>

enum {
	/* Keys that arrive together are each a frame that is not drawn, and so does not use what the charts need. */
	FRAMES_KEPT = 8
};

struct cached_groups {
	struct snapshot *snapshot, *grouped; /* Retained. */
	struct group_query query;
	uint64_t frame; /* In which it was last used. */
};

static bool is_same_query(const struct group_query *a, const struct group_query *b)
{
	return a->by == b->by && a->opened == b->opened && a->filters_by_uid == b->filters_by_uid && a->uid == b->uid;
}

struct snapshot *group_cache_get(struct group_cache *cache, const struct snapshot *snapshot,
                                 const struct group_query *query)
{
	const struct snapshot *similar = NULL;

	if (!snapshot || !query->by)
		return (struct snapshot *)snapshot;
	/* A chart asks for one snapshot after another, so search outwards from the last that was found. */
	for (size_t i = 0, count = cache->entries.count; i < count; i++) {
		size_t at = (cache->last_found + (i % 2 ? count - 1 - i / 2 : i / 2)) % count;
		struct cached_groups *entry = &cache->entries.items[at];

		if (!is_same_query(&entry->query, query))
			continue;
		if (entry->snapshot == snapshot) {
			entry->frame = cache->frame;
			cache->last_found = at;
			return entry->grouped;
		}
		if (!similar || (entry->grouped->end_ns > similar->end_ns && entry->grouped->end_ns < snapshot->end_ns))
			similar = entry->grouped;
	}
	struct snapshot *grouped = task_groups_make(snapshot, query, similar);

	cache->last_found = cache->entries.count;
	ARRAY_PUSH(&cache->entries, (struct cached_groups){ snapshot_retain((struct snapshot *)snapshot), grouped,
	                                                    *query, cache->frame });
	return grouped;
}

void group_cache_next_frame(struct group_cache *cache)
{
	size_t kept = 0;

	cache->frame++;
	for (size_t i = 0; i < cache->entries.count; i++) {
		const struct cached_groups *entry = &cache->entries.items[i];

		if (cache->frame - entry->frame <= FRAMES_KEPT) {
			cache->entries.items[kept++] = *entry;
			continue;
		}
		snapshot_release(entry->snapshot);
		snapshot_release(entry->grouped);
	}
	cache->entries.count = kept;
}

void group_cache_free(struct group_cache *cache)
{
	cache->frame += FRAMES_KEPT;
	group_cache_next_frame(cache);
	free(cache->entries.items);
	*cache = (struct group_cache){ 0 };
}
