#include "src/live/children.h"

#include "src/base/signals.h"
#include "src/kernel/procfs.h"
#include "src/kernel/tracer.h"

enum {
	/* A task can keep changing state as fast as we answer; the clock must get its turn too. */
	CHANGES_AT_ONCE = 64
};

static void follow_change(struct children *children, struct roster *roster, struct launch *launch,
                          struct change *change)
{
	struct arrival arrival = { .tid = change->tid };
	pid_t parent = 0;

	if (change->kind != CHANGE_HELD) {
		roster_measure_task(roster, change->tid);
	} else if (!id_map_find(&roster->watch.threads, change->tid) &&
	           procfs_lineage(change->tid, &arrival.pid, &parent)) {
		roster->saw_child |= arrival.pid != launch->pid;
		roster_adopt(roster, &arrival);
	}
	if (tracer_release(change) && change->kind == CHANGE_EXIT && change->tid == launch->pid) {
		launch_record_exit(launch, change->wait_status);
		children->reaped = change->usage;
	}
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
