#include "src/store/write/update_queue.h"

#include <pthread.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/mailbox.h"
#include "src/base/u64.h"
#include "src/store/write/snapshot_merge.h"

struct update_queue {
	pthread_mutex_t lock;
	struct mailbox *ready; /* Updates that no longer change. */
	struct vector held; /* Those after them, into which later ones are joined. `ready` is never empty meanwhile. */
	size_t bytes; /* Of both. */
	struct snapshot_merge merge; /* Of the held snapshots. */
	unsigned request_id;
	uint64_t unlisted; /* That trigger's calls that were left out. */
};

struct update_queue *update_queue_create(void)
{
	struct update_queue backlog = { PTHREAD_MUTEX_INITIALIZER, mailbox_create(), .merge.room = UPDATE_QUEUE_EXITS };

	return backlog.ready ? alloc_copy(&backlog, sizeof backlog) : NULL;
}

void update_queue_destroy(struct update_queue *backlog)
{
	if (!backlog)
		return;
	for (struct update *update; (update = update_queue_take(backlog));)
		source_free_update(update);
	mailbox_destroy(backlog->ready);
	vector_free(&backlog->held);
	free(backlog);
}

int update_queue_fd(const struct update_queue *backlog)
{
	return mailbox_fd(backlog->ready);
}

static bool is_full(struct update_queue *backlog)
{
	size_t count = mailbox_backlog(backlog->ready);

	return count >= UPDATE_QUEUE_UPDATES || (count > 0 && backlog->bytes >= UPDATE_QUEUE_BYTES);
}

static void count_unlisted(struct update_queue *backlog, struct update *update)
{
	struct call_stats *stats = update->call_stats;

	if (stats->request.id != backlog->request_id)
		backlog->unlisted = 0;
	backlog->request_id = stats->request.id;
	if (!backlog->unlisted)
		return;
	update->call_stats = calls_copy_stats(stats);
	update->call_stats->unlisted += backlog->unlisted;
	calls_release_stats(stats);
}

/* Whether the update can stand in for the earlier one of its kind. A snapshot is extended to cover that one. */
static bool supersede(struct update_queue *backlog, struct update *update, const struct update *earlier)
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
	update->snapshot = snapshot_merge_join(&backlog->merge, earlier->snapshot, later);
	snapshot_release(later);
	return true;
}

static void hold(struct update_queue *backlog, struct update *update)
{
	size_t place = backlog->held.count;

	while (place > 0 && ((struct update *)backlog->held.items[place - 1])->kind != update->kind)
		place--;
	struct update *earlier = place ? backlog->held.items[place - 1] : NULL;

	if (earlier && supersede(backlog, update, earlier)) {
		backlog->held.items[place - 1] = update;
		backlog->bytes = delta_u64(source_update_bytes(earlier), backlog->bytes);
		source_free_update(earlier);
	} else {
		vector_push(&backlog->held, update);
	}
}

void update_queue_post(struct update_queue *backlog, struct update *update)
{
	pthread_mutex_lock(&backlog->lock);
	if (update->call_stats)
		count_unlisted(backlog, update);
	if (update->calls && backlog->bytes >= UPDATE_QUEUE_BYTES) {
		backlog->unlisted += update->calls->calls.count;
		source_free_update(update);
	} else {
		if (backlog->held.count || is_full(backlog))
			hold(backlog, update);
		else
			mailbox_post(backlog->ready, update);
		backlog->bytes += source_update_bytes(update);
	}
	pthread_mutex_unlock(&backlog->lock);
}

static void release_held(struct update_queue *backlog)
{
	if (backlog->merge.summed) {
		struct update notice = {
			UPDATE_NOTICE,
			.message = alloc_format(
				"the output stalled for so long that %zu exited tasks are summed as " UNATTRIBUTED_NAME
				"; pfmtop replay shows each of them",
				backlog->merge.summed)
		};

		mailbox_post(backlog->ready, alloc_copy(&notice, sizeof notice));
	}
	VECTOR_EACH (struct update, update, &backlog->held)
		mailbox_post(backlog->ready, update);
	backlog->held.count = 0;
	backlog->merge = (struct snapshot_merge){ .room = UPDATE_QUEUE_EXITS };
}

struct update *update_queue_take(struct update_queue *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	struct update *update = mailbox_take(backlog->ready);

	if (update)
		backlog->bytes = delta_u64(source_update_bytes(update), backlog->bytes);
	if (mailbox_backlog(backlog->ready) == 0)
		release_held(backlog);
	pthread_mutex_unlock(&backlog->lock);
	return update;
}
