#include "src/collect/command/child_monitor.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/signals.h"
#include "src/collect/command/exec_stepper.h"
#include "src/os/procfs.h"

enum {
	/* A task can keep changing its state as fast as it is answered, and the collector's timers need a turn too. */
	MAX_EVENTS_AT_ONCE = 64,
	MAX_STEPS = 20000, /* Of a dynamic linker that gives no sign of being done. */
};

struct loading_process {
	pid_t pid;
	unsigned steps;
};

struct held_task {
	struct tracee_event stop;
	pid_t pid;
	uint64_t until_ns;
};

static struct loading_process *find_loading(const struct child_monitor *monitor, pid_t pid)
{
	VECTOR_EACH (struct loading_process, loading, &monitor->loading)
		if (loading->pid == pid)
			return loading;
	return NULL;
}

static void add_loading(struct child_monitor *monitor, pid_t pid)
{
	vector_push(&monitor->loading, alloc_copy(&(struct loading_process){ pid, 0 }, sizeof(struct loading_process)));
}

/* Steps a process through its system calls from exec until its libraries are mapped. Returns whether to go on. */
static bool follow_loading(struct child_monitor *monitor, const struct tracee_event *event)
{
	struct prober *prober = monitor->probing->prober;
	struct loading_process *loading = find_loading(monitor, event->tid);
	bool is_wanted = prober && !prober_request(prober)->slice_period && event->kind != TRACEE_EXITED;
	bool has_begun = is_wanted && event->kind == TRACEE_AFTER_EXEC;
	bool goes_on = has_begun ? ptrace_has_dynamic_linker(event->tid)
	                         : is_wanted && loading && event->kind != TRACEE_LIBRARIES_LOADED &&
	                                   ++loading->steps < MAX_STEPS;

	if (goes_on && !loading)
		add_loading(monitor, event->tid);
	if (goes_on)
		return true;
	if (has_begun || (is_wanted && loading))
		prober_on_libraries_loaded(prober, event->tid, exec_stepper_is_launcher(event->tid));
	vector_remove(&monitor->loading, loading);
	free(loading);
	return false;
}

static void follow_exactly(struct child_monitor *monitor, const struct tracee_event *event)
{
	const struct probing *probing = monitor->probing;
	const struct thread *thread = id_map_find(&probing->table->live_threads, event->tid);
	struct held_task held = { *event, thread ? thread->row.task.pid : 0, clock_now() + PROBER_LONGEST_HOLD_NS };
	bool steps = follow_loading(monitor, event);

	if (event->kind == TRACEE_EXITED)
		return;
	if (probing->prober && prober_is_searching(probing->prober, held.pid))
		vector_push(&monitor->held, alloc_copy(&held, sizeof held));
	else
		ptrace_resume(event, steps);
}

/* `event` has only been peeked at, so an exited task is not reaped yet and can still be read. */
static void act_on(struct child_monitor *monitor, struct tracee_event *event)
{
	struct process_table *table = monitor->probing->table;
	struct prober *prober = monitor->probing->prober;
	struct new_task task = { .tid = event->tid };
	pid_t parent = 0;

	/* This comes first, so that the prober does not take the exec for one that has gone unnoticed. */
	if (event->kind == TRACEE_AFTER_EXEC && prober && !prober_request(prober)->slice_period)
		prober_on_exec(prober, event->tid);
	if (event->kind == TRACEE_AFTER_EXEC || event->kind == TRACEE_EXITED) {
		table->engine->ops->read_task(table->engine, event->tid);
	} else if (!id_map_find(&table->live_threads, event->tid) && procfs_lineage(event->tid, &task.pid, &parent)) {
		table->gaps.saw_child |= task.pid != monitor->launch->pid;
		table->engine->ops->add_task(table->engine, &task);
	}
	if (!ptrace_take_event(event))
		return;
	if (event->kind == TRACEE_EXITED && event->tid == monitor->launch->pid) {
		launch_record_exit(monitor->launch, event->wait_status);
		monitor->reaped = event->usage;
	}
	if (table->context->target->follow_exact)
		follow_exactly(monitor, event);
	else
		exec_stepper_follow(monitor->probing->stepper, prober, event);
}

static void release_held(struct child_monitor *monitor, const struct prober *prober)
{
	size_t kept = 0;

	VECTOR_EACH (struct held_task, held, &monitor->held) {
		if (prober && prober_is_searching(prober, held->pid) && clock_now() < held->until_ns) {
			monitor->held.items[kept++] = held;
		} else {
			bool steps = prober && held->stop.tid == held->pid && prober_is_loading(prober, held->pid);

			if (steps && !find_loading(monitor, held->pid))
				add_loading(monitor, held->pid);
			ptrace_resume(&held->stop, steps);
			free(held);
		}
	}
	monitor->held.count = kept;
}

void child_monitor_run(struct child_monitor *monitor)
{
	struct tracee_event event;
	int events = 0;

	while (monitor->has_pending && signals_take(monitor->fd))
		;
	for (; monitor->has_pending && events < MAX_EVENTS_AT_ONCE && ptrace_peek_event(&event); events++)
		act_on(monitor, &event);
	monitor->has_pending = events == MAX_EVENTS_AT_ONCE;
	release_held(monitor, monitor->probing->prober);
	probing_release_command(monitor->probing);
}

void child_monitor_close(struct child_monitor *monitor)
{
	release_held(monitor, NULL);
	vector_free(&monitor->held);
	vector_free_items(&monitor->loading);
	close(monitor->fd);
}
