#include "src/store/write/update_queue.h"

#include <pthread.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/mailbox.h"
#include "src/base/u64.h"
#include "src/store/write/snapshot_merge.h"

struct update_queue {
	pthread_mutex_t lock;
	struct mailbox *ready; /* Updates that no longer change. Never empty while `overflow` has any. */
	struct vector overflow; /* Those that came while it was full, into which later ones are joined. */
	size_t bytes; /* Of the updates in both. */
	struct snapshot_merge merge; /* Of the snapshots in `overflow`. */
	unsigned request_id;
	uint64_t unlisted; /* The calls of that request that were left out. */
};

struct update_queue *update_queue_create(void)
{
	struct update_queue queue = { PTHREAD_MUTEX_INITIALIZER, mailbox_create(), .merge.room = UPDATE_QUEUE_EXITS };

	return queue.ready ? alloc_copy(&queue, sizeof queue) : NULL;
}

void update_queue_destroy(struct update_queue *queue)
{
	if (!queue)
		return;
	for (struct update *update; (update = update_queue_take(queue));)
		source_free_update(update);
	mailbox_destroy(queue->ready);
	vector_free(&queue->overflow);
	free(queue);
}

int update_queue_fd(const struct update_queue *queue)
{
	return mailbox_fd(queue->ready);
}

static bool is_full(struct update_queue *queue)
{
	size_t count = mailbox_backlog(queue->ready);

	return count >= UPDATE_QUEUE_UPDATES || (count > 0 && queue->bytes >= UPDATE_QUEUE_BYTES);
}

static void count_unlisted(struct update_queue *queue, struct update *update)
{
	struct call_stats *stats = update->call_stats;

	if (stats->request.id != queue->request_id)
		queue->unlisted = 0;
	queue->request_id = stats->request.id;
	if (!queue->unlisted)
		return;
	update->call_stats = calls_copy_stats(stats);
	update->call_stats->unlisted += queue->unlisted;
	calls_release_stats(stats);
}

/* Whether the update can stand in for the earlier one of its kind. A snapshot is extended to cover that one. */
static bool supersede(struct update_queue *queue, struct update *update, const struct update *earlier)
{
	struct snapshot *later = update->snapshot;

	if (update->profile)
		return update->profile->status.is_running &&
		       update->profile->sampling.id == earlier->profile->sampling.id;
	if (update->call_stats)
		return update->call_stats->is_running &&
		       update->call_stats->request.id == earlier->call_stats->request.id;
	if (!later || !snapshot_merge_is_possible(earlier->snapshot, later))
		return update->kind == UPDATE_INSPECTION;
	update->snapshot = snapshot_merge_join(&queue->merge, earlier->snapshot, later);
	snapshot_release(later);
	return true;
}

static void add_to_overflow(struct update_queue *queue, struct update *update)
{
	size_t place = queue->overflow.count;

	while (place > 0 && ((struct update *)queue->overflow.items[place - 1])->kind != update->kind)
		place--;
	struct update *earlier = place ? queue->overflow.items[place - 1] : NULL;

	if (earlier && supersede(queue, update, earlier)) {
		queue->overflow.items[place - 1] = update;
		queue->bytes = delta_u64(source_update_bytes(earlier), queue->bytes);
		source_free_update(earlier);
	} else {
		vector_push(&queue->overflow, update);
	}
}

void update_queue_post(struct update_queue *queue, struct update *update)
{
	pthread_mutex_lock(&queue->lock);
	if (update->call_stats)
		count_unlisted(queue, update);
	if (update->calls && queue->bytes >= UPDATE_QUEUE_BYTES) {
		queue->unlisted += update->calls->calls.count;
		source_free_update(update);
	} else {
		if (queue->overflow.count || is_full(queue))
			add_to_overflow(queue, update);
		else
			mailbox_post(queue->ready, update);
		queue->bytes += source_update_bytes(update);
	}
	pthread_mutex_unlock(&queue->lock);
}

static void flush_overflow(struct update_queue *queue)
{
	if (queue->merge.summed) {
		struct update notice = {
			UPDATE_NOTICE,
			.message = alloc_format(
				"the output stalled for so long that %zu exited tasks are summed as " UNATTRIBUTED_NAME
				"; pfmtop replay shows each of them",
				queue->merge.summed)
		};

		mailbox_post(queue->ready, alloc_copy(&notice, sizeof notice));
	}
	VECTOR_EACH (struct update, update, &queue->overflow)
		mailbox_post(queue->ready, update);
	queue->overflow.count = 0;
	queue->merge = (struct snapshot_merge){ .room = UPDATE_QUEUE_EXITS };
}

struct update *update_queue_take(struct update_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	struct update *update = mailbox_take(queue->ready);

	if (update)
		queue->bytes = delta_u64(source_update_bytes(update), queue->bytes);
	if (mailbox_backlog(queue->ready) == 0)
		flush_overflow(queue);
	pthread_mutex_unlock(&queue->lock);
	return update;
}
