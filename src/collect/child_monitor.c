#include "src/collect/child_monitor.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/signals.h"
#include "src/collect/exec_stepper.h"
#include "src/os/procfs.h"
#include "src/os/ptrace.h"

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
	struct tracee_event change;
	pid_t pid;
	uint64_t until_ns;
};

static struct loading *find_loading(const struct child_monitor *children, pid_t pid)
{
	VECTOR_EACH (struct loading, loading, &children->loading)
		if (loading->pid == pid)
			return loading;
	return NULL;
}

/* After exec, a process goes from system call to system call until its libraries are there. Returns whether it must. */
static bool follow_loading(struct child_monitor *children, struct prober *prober, const struct tracee_event *change)
{
	struct loading *loading = find_loading(children, change->tid);
	bool is_wanted = prober && !prober_request(prober)->slice_period && change->kind != TRACEE_EXITED;
	bool has_begun = is_wanted && change->kind == TRACEE_AFTER_EXEC;
	bool goes_on = has_begun ? ptrace_has_dynamic_linker(change->tid)
	                         : is_wanted && loading && change->kind != TRACEE_LIBRARIES_LOADED &&
	                                   ++loading->steps < MOST_STEPS;

	if (goes_on && !loading)
		vector_push(&children->loading, alloc_copy(&(struct loading){ change->tid, 0 }, sizeof *loading));
	if (goes_on)
		return true;
	if (has_begun || (is_wanted && loading))
		prober_on_libraries_loaded(prober, change->tid, exec_stepper_is_launcher(change->tid));
	vector_remove(&children->loading, loading);
	free(loading);
	return false;
}

static void follow_exactly(struct child_monitor *children, struct context *watch, const struct tracee_event *change)
{
	const struct thread *thread = id_map_find(&watch->threads, change->tid);
	struct held held = { *change, thread ? thread->sheet.task.pid : 0, clock_now() + EXEC_STEPPER_LONGEST_HOLD_NS };
	bool steps = follow_loading(children, watch->prober, change);

	if (change->kind == TRACEE_EXITED)
		return;
	if (watch->prober && prober_is_searching(watch->prober, held.pid))
		vector_push(&children->held, alloc_copy(&held, sizeof held));
	else
		ptrace_resume(change, steps);
}

static void follow_change(struct child_monitor *children, struct process_table *roster, struct launch *launch,
                          struct tracee_event *change)
{
	struct arrival arrival = { .tid = change->tid };
	struct prober *prober = roster->watch.prober;
	pid_t parent = 0;

	/* First, so that the prober does not take the exec for one that has gone unnoticed. */
	if (change->kind == TRACEE_AFTER_EXEC && prober && !prober_request(prober)->slice_period)
		prober_on_exec(prober, change->tid);
	if (change->kind == TRACEE_AFTER_EXEC || change->kind == TRACEE_EXITED) {
		process_table_measure_task(roster, change->tid);
	} else if (!id_map_find(&roster->watch.threads, change->tid) &&
	           procfs_lineage(change->tid, &arrival.pid, &parent)) {
		roster->saw_child |= arrival.pid != launch->pid;
		process_table_adopt(roster, &arrival);
	}
	if (!ptrace_take_event(change))
		return;
	if (change->kind == TRACEE_EXITED && change->tid == launch->pid) {
		launch_record_exit(launch, change->wait_status);
		children->reaped = change->usage;
	}
	if (roster->watch.target->follow_exact)
		follow_exactly(children, &roster->watch, change);
	else
		exec_stepper_follow(roster->watch.startup, prober, change);
}

static void release_held(struct child_monitor *children, const struct prober *prober)
{
	size_t kept = 0;

	VECTOR_EACH (struct held, held, &children->held) {
		if (prober && prober_is_searching(prober, held->pid) && clock_now() < held->until_ns) {
			children->held.items[kept++] = held;
		} else {
			ptrace_resume(&held->change, false);
			free(held);
		}
	}
	children->held.count = kept;
}

void child_monitor_release(struct child_monitor *children, struct context *watch)
{
	release_held(children, watch->prober);
	if (watch->startup && !exec_stepper_review(watch->startup, watch->prober)) {
		exec_stepper_end(watch->startup, watch->prober);
		watch->startup = NULL;
	}
}

void child_monitor_close(struct child_monitor *children)
{
	release_held(children, NULL);
	vector_free(&children->held);
	vector_free_items(&children->loading);
	close(children->fd);
}

void child_monitor_follow(struct child_monitor *children, struct process_table *roster, struct launch *launch)
{
	struct tracee_event change;
	int changes = 0;

	while (signals_take(children->fd))
		;
	for (; changes < CHANGES_AT_ONCE && ptrace_peek_event(&change); changes++)
		follow_change(children, roster, launch, &change);
	children->are_pending = changes == CHANGES_AT_ONCE;
}
