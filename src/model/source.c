#include "src/model/source.h"

#include <stdlib.h>

#include "src/base/alloc.h"

struct update *source_new_message(enum update_kind kind, const char *message)
{
	return alloc_copy(&(struct update){ kind, .message = alloc_string(message) }, sizeof(struct update));
}

struct update *source_copy_update(const struct update *update)
{
	struct update copy = { update->kind,
		               update->snapshot ? snapshot_retain(update->snapshot) : NULL,
		               update->message ? alloc_string(update->message) : NULL,
		               .profile = profile_retain(update->profile),
		               .call_stats = calls_retain_stats(update->call_stats),
		               .calls = update->calls ? calls_copy_list(update->calls) : NULL,
		               .code = annotation_retain(update->code) };

	return alloc_copy(&copy, sizeof copy);
}

size_t source_update_bytes(const struct update *update)
{
	return (update->snapshot ? sizeof *update->snapshot + update->snapshot->fresh_bytes : 0) +
	       (update->profile ? profile_bytes(update->profile) : 0) +
	       (update->call_stats ? calls_stats_bytes(update->call_stats) : 0) +
	       (update->calls ? calls_list_bytes(update->calls) : 0);
}

void source_free_update(struct update *update)
{
	snapshot_release(update->snapshot);
	free(update->message);
	free(update->inspection);
	event_list_release(update->events);
	profile_release(update->profile);
	annotation_release(update->code);
	calls_release_stats(update->call_stats);
	calls_free_list(update->calls);
	free(update);
}
