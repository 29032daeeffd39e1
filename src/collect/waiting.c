#include "src/collect/waiting.h"

static void add_if_in_focus(struct waiting *waiting, const struct thread *thread, uint64_t process)
{
	if (waiting->request.id && process_table_is_in_focus(waiting->table, thread, &waiting->request.focus))
		wait_poller_add_close(waiting->poller, &thread->row.task, process);
}

static void on_start(struct thread_observer *observer, const struct thread *thread, bool is_newborn)
{
	add_if_in_focus((struct waiting *)observer, thread, 0);
}

/* The poller learns of a thread's end from the snapshot, which still gets the thread's last waits. */
static void on_end(struct thread_observer *observer, const struct thread *thread, bool exited)
{
}

static bool has_thread_events(const struct thread_observer *observer)
{
	return false;
}

void waiting_init(struct waiting *waiting, struct process_table *table)
{
	*waiting = (struct waiting){ { on_start, on_end, NULL, has_thread_events }, .table = table };
	vector_push(&table->observers, &waiting->observer);
}

static void add_focus(struct waiting *waiting)
{
	VECTOR_EACH (const struct process, process, &waiting->table->processes)
		VECTOR_EACH (const struct thread, thread, &process->threads)
			if (row_builder_is_live(&thread->row) && !thread->is_exiting)
				add_if_in_focus(waiting, thread, process->row.task.serial);
}

bool waiting_begin(struct waiting *waiting, const struct wait_request *request, struct error *err)
{
	if (!waiting->table->engine)
		return error_usage(err, "waits belong to threads and not to CPUs; leave out -C");
	if (!waiting->poller && !(waiting->poller = wait_poller_open(err)))
		return false;
	waiting->request = *request;
	wait_poller_set_request(waiting->poller, request);
	if (request->id)
		add_focus(waiting);
	return true;
}

void waiting_end(struct waiting *waiting)
{
	wait_poller_close(waiting->poller);
	waiting->poller = NULL;
	waiting->request.id = 0;
}

void waiting_end_interval(struct waiting *waiting, struct snapshot *snapshot, const struct interval_totals *totals)
{
	if (!waiting->poller)
		return;
	wait_poller_end_interval(waiting->poller, snapshot, totals->cpu_ns);
	/* A process joins a group when it changes its name, its user, its cgroup or its parent. */
	if (waiting->request.id && waiting->request.focus.kind == ROW_GROUP)
		add_focus(waiting);
}
