#include "src/model/history.h"

static void drop_oldest(struct history *history)
{
	struct snapshot *oldest = vector_shift(&history->snapshots);

	history->bytes -= oldest->fresh_bytes;
	snapshot_release(oldest);
}

void history_push(struct history *history, struct snapshot *snapshot)
{
	while (history->snapshots.count >= HISTORY_LENGTH ||
	       (history->snapshots.count > 0 && history->bytes + snapshot->fresh_bytes > HISTORY_BYTES))
		drop_oldest(history);
	vector_push(&history->snapshots, snapshot_retain(snapshot));
	history->bytes += snapshot->fresh_bytes;
}

void history_assign(struct history *copy, const struct history *original)
{
	history_clear(copy);
	VECTOR_EACH (struct snapshot, snapshot, &original->snapshots)
		history_push(copy, snapshot);
}

void history_clear(struct history *history)
{
	VECTOR_EACH (struct snapshot, snapshot, &history->snapshots)
		snapshot_release(snapshot);
	vector_free(&history->snapshots);
	history->bytes = 0;
}

struct snapshot *history_at(const struct history *history, size_t age)
{
	size_t count = history->snapshots.count;

	return age < count ? history->snapshots.items[count - 1 - age] : NULL;
}
