#include "src/live/children.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/signals.h"
#include "src/kernel/procfs.h"
#include "src/kernel/tracer.h"
#include "src/live/startup.h"

enum {
	/* A task can keep changing state as fast as we answer; the clock must get its turn too. */
	CHANGES_AT_ONCE = 64,
	MOST_STEPS = 20000, /* Of a dynamic linker that gives no sign of being done. */
};

struct loading {
	pid_t pid;
	unsigned steps;
};

struct held {
	struct change change;
	pid_t pid;
	uint64_t until_ns;
};

static struct loading *find_loading(const struct children *children, pid_t pid)
{
	VECTOR_EACH (struct loading, loading, &children->loading)
		if (loading->pid == pid)
			return loading;
	return NULL;
}

/* After exec, a process goes from system call to system call until its libraries are there. Returns whether it must. */
static bool follow_loading(struct children *children, struct prober *prober, const struct change *change)
{
	struct loading *loading = find_loading(children, change->tid);
	bool is_wanted = prober && !prober_trigger(prober)->period && change->kind != CHANGE_EXIT;
	bool has_begun = is_wanted && change->kind == CHANGE_EXEC;
	bool goes_on = has_begun
	                       ? tracer_has_linker(change->tid)
	                       : is_wanted && loading && change->kind != CHANGE_LOADED && ++loading->steps < MOST_STEPS;

	if (goes_on && !loading)
		vector_push(&children->loading, alloc_copy(&(struct loading){ change->tid, 0 }, sizeof *loading));
	if (goes_on)
		return true;
	if (has_begun || (is_wanted && loading))
		prober_hear_of_loading(prober, change->tid, startup_is_launcher(change->tid));
	vector_remove(&children->loading, loading);
	free(loading);
	return false;
}

static void follow_exactly(struct children *children, struct watch *watch, const struct change *change)
{
	const struct thread *thread = id_map_find(&watch->threads, change->tid);
	struct held held = { *change, thread ? thread->sheet.task.pid : 0, clock_now() + STARTUP_LONGEST_HOLD_NS };
	bool steps = follow_loading(children, watch->prober, change);

	if (change->kind == CHANGE_EXIT)
		return;
	if (watch->prober && prober_is_busy_with(watch->prober, held.pid))
		vector_push(&children->held, alloc_copy(&held, sizeof held));
	else
		tracer_resume(change, steps);
}

static void follow_change(struct children *children, struct roster *roster, struct launch *launch,
                          struct change *change)
{
	struct arrival arrival = { .tid = change->tid };
	struct prober *prober = roster->watch.prober;
	pid_t parent = 0;

	/* First, so that the prober does not take the exec for one that has gone unnoticed. */
	if (change->kind == CHANGE_EXEC && prober && !prober_trigger(prober)->period)
		prober_hear_of_exec(prober, change->tid);
	if (change->kind == CHANGE_EXEC || change->kind == CHANGE_EXIT) {
		roster_measure_task(roster, change->tid);
	} else if (!id_map_find(&roster->watch.threads, change->tid) &&
	           procfs_lineage(change->tid, &arrival.pid, &parent)) {
		roster->saw_child |= arrival.pid != launch->pid;
		roster_adopt(roster, &arrival);
	}
	if (!tracer_take(change))
		return;
	if (change->kind == CHANGE_EXIT && change->tid == launch->pid) {
		launch_record_exit(launch, change->wait_status);
		children->reaped = change->usage;
	}
	if (roster->watch.target->follow_exact)
		follow_exactly(children, &roster->watch, change);
	else
		startup_follow(roster->watch.startup, prober, change);
}

static void release_held(struct children *children, const struct prober *prober)
{
	size_t kept = 0;

	VECTOR_EACH (struct held, held, &children->held) {
		if (prober && prober_is_busy_with(prober, held->pid) && clock_now() < held->until_ns) {
			children->held.items[kept++] = held;
		} else {
			tracer_resume(&held->change, false);
			free(held);
		}
	}
	children->held.count = kept;
}

void children_release(struct children *children, struct watch *watch)
{
	release_held(children, watch->prober);
	if (watch->startup && !startup_review(watch->startup, watch->prober)) {
		startup_end(watch->startup, watch->prober);
		watch->startup = NULL;
	}
}

void children_close(struct children *children)
{
	release_held(children, NULL);
	vector_free(&children->held);
	vector_free_items(&children->loading);
	close(children->fd);
}

void children_follow(struct children *children, struct roster *roster, struct launch *launch)
{
	struct change change;
	int changes = 0;

	while (signals_take(children->fd))
		;
	for (; changes < CHANGES_AT_ONCE && tracer_next(&change); changes++)
		follow_change(children, roster, launch, &change);
	children->are_pending = changes == CHANGES_AT_ONCE;
}
