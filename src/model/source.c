#include "src/model/source.h"

#include <stdlib.h>

void source_free_update(struct update *update)
{
	snapshot_release(update->snapshot);
	free(update->message);
	free(update->inspection);
	event_list_release(update->events);
	profile_release(update->profile);
	code_free(update->code);
	calls_free_stats(update->call_stats);
	calls_free_list(update->calls);
	free(update);
}
