#include "src/profile/sampling/descendants.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"

static const uint64_t sweep_period_ns = NS_PER_SECOND / 2;

struct descendant *descendants_find(const struct descendants *descendants, pid_t tid)
{
	return id_map_find(&descendants->by_tid, tid);
}

/* Takes a descendant out of the index. The next sweep frees it. */
static void forget(struct descendants *descendants, struct descendant *descendant)
{
	id_map_remove(&descendants->by_tid, descendant->tid, descendant);
	*descendant = (struct descendant){ 0 };
}

void descendants_remove(struct descendants *descendants, pid_t tid)
{
	struct descendant *descendant = descendants_find(descendants, tid);

	if (descendant)
		forget(descendants, descendant);
}

void descendants_add(struct descendants *descendants, struct descendant descendant)
{
	struct descendant *copy = alloc_copy(&descendant, sizeof descendant);

	descendants_remove(descendants, descendant.tid);
	vector_push(&descendants->all, copy);
	id_map_put(&descendants->by_tid, copy->tid, copy);
}

void descendants_remove_owned(struct descendants *descendants, const struct sampled_process *owner)
{
	VECTOR_EACH (struct descendant, descendant, &descendants->all)
		if (descendant->owner == owner)
			forget(descendants, descendant);
}

void descendants_sweep(struct descendants *descendants, uint64_t oldest_ns)
{
	uint64_t now_ns = clock_now();
	size_t kept = 0;

	if (now_ns < descendants->swept_ns + sweep_period_ns)
		return;
	descendants->swept_ns = now_ns;
	VECTOR_EACH (struct descendant, descendant, &descendants->all) {
		if (descendant->forked_ns < oldest_ns ||
		    (descendant->exited_ns && descendant->exited_ns + sweep_period_ns < now_ns))
			forget(descendants, descendant);
		if (!descendant->tid) {
			free(descendant);
			continue;
		}
		/*
		 * Signal 0 only tests for existence. An exit record would not do: a process can outlive its main
		 * thread.
		 */
		if (!descendant->exited_ns && kill(descendant->tid, 0) < 0 && errno == ESRCH)
			descendant->exited_ns = now_ns;
		descendants->all.items[kept++] = descendant;
	}
	descendants->all.count = kept;
}

void descendants_free(struct descendants *descendants)
{
	VECTOR_EACH (struct descendant, descendant, &descendants->all)
		forget(descendants, descendant);
	vector_free_items(&descendants->all);
}
