#include "src/profile/analysis/late_names.h"

#include <poll.h>

#include "src/base/alloc.h"
#include "src/model/source.h"

enum {
	POLL_MS = 10
};

static void say(const struct late_names *late, enum update_kind kind, char *message)
{
	mailbox_post(late->updates, alloc_copy(&(struct update){ kind, .message = message }, sizeof(struct update)));
}

void late_names_fetch(struct late_names *late, bool is_reply)
{
	struct error err;

	if (!debuginfod_check_servers(&err)) {
		say(late, is_reply ? UPDATE_REPLY : UPDATE_NOTICE, alloc_format("nothing is fetched: %s", err.message));
		return;
	}
	dso_cache_allow_fetching(late->dso_cache);
	if (!is_reply)
		return;
	late->due_ns = clock_now();
	if (!late_names_follow(late) && !late->dso_cache->fetches.tried)
		say(late, UPDATE_REPLY,
		    alloc_string(
			    "no module with a build id lacks its debug file; those of later ones will be fetched"));
}

bool late_names_follow(struct late_names *late)
{
	struct dso_cache *dso_cache = late->dso_cache;
	bool is_busy = dso_cache_advance(dso_cache);

	if (is_busy && !late->due_ns)
		late->due_ns = clock_now() + NS_PER_SECOND;
	if (is_busy && clock_now() >= late->due_ns) {
		say(late, UPDATE_REPLY, dso_cache_describe_progress(dso_cache));
		late->due_ns = clock_now() + late->period_ns;
		late->owes_result = true;
	}
	if (is_busy)
		return true;
	if (late->owes_result && dso_cache->fetches.tried)
		say(late, UPDATE_REPLY,
		    alloc_format("fetched %u of %u debug files", dso_cache->fetches.succeeded,
		                 dso_cache->fetches.tried));
	late->due_ns = late->owes_result = 0;
	return false;
}

static bool pause_and_follow(struct dso_waiter *waiter)
{
	struct late_names *late = (struct late_names *)waiter;

	poll(NULL, 0, POLL_MS);
	return late_names_follow(late) && !*late->stops_waiting;
}

void late_names_await(struct late_names *late)
{
	for (bool is_busy = late_names_follow(late); is_busy;)
		is_busy = pause_and_follow(&late->waiter);
}

void late_names_make_loads_wait(struct late_names *late, bool waits)
{
	late->waiter.wait = pause_and_follow;
	late->dso_cache->waiter = waits ? &late->waiter : NULL;
}

bool late_names_have_come(const struct call_tree *tree)
{
	VECTOR_EACH (const struct dso, dso, &tree->dsos)
		if (dso && dso->has_news)
			return true;
	return false;
}

void late_names_apply(struct symbolizer *symbolizer)
{
	const struct call_tree *tree = symbolizer->tree;
	const struct profile *profile = tree->profile;

	if (!late_names_have_come(tree))
		return;
	for (size_t i = 1, count = profile->frames.count; i < count && call_tree_has_room(tree); i++) {
		const struct frame *frame = &profile->frames.items[i];
		const struct dso *dso = tree->dsos.items[profile->symbols.items[frame->symbol].module];

		if (dso && dso->has_news && !frame->file && !frame->inlined_into)
			symbolizer_name_again(symbolizer, (uint32_t)i);
	}
	VECTOR_EACH (struct dso, dso, &tree->dsos)
		if (dso)
			dso->has_news = false;
}
