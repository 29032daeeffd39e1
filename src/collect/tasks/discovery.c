#include "src/collect/tasks/discovery.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/collect/tasks/target_match.h"
#include "src/os/cgroup.h"
#include "src/os/procfs.h"

enum {
	/* With more new ids than this, listing /proc is cheaper than looking each one up. */
	MOST_IDS_TO_LOOK_UP = 4096
};

static const uint64_t listing_period_ns = 5 * NS_PER_SECOND;
static const uint64_t first_retry_ns = 5 * NS_PER_MS;

/* An id to look up again: a task is visible only some time after it has its id, and gets its name later still. */
struct candidate {
	pid_t id;
	uint64_t due_ns, delay_ns;
};

struct discovery {
	struct process_table *table;
	const struct target *target;
	char *cgroup; /* The folder of a target that is a cgroup. */
	struct id_list cgroup_pids;
	pid_t last_id;
	struct vector candidates;
	uint64_t started_ns, listed_ns;
};

static bool add_task(struct discovery *discovery, pid_t pid, pid_t tid)
{
	struct engine *engine = discovery->table->engine;

	return engine->ops->add_task(engine, &(struct new_task){ .pid = pid, .tid = tid });
}

/* What a child from before the run has used so far, with its own children. False if it is gone. */
static bool read_earlier_child(struct unlisted_process *child, const struct event_list *events)
{
	struct process_stat stat;

	if (!proc_stat_read(child->pid, &stat))
		return false;
	task_acct_read_more(child->pid, 0, event_list_figures(events, FIGURE_KIND_WITH_CHILDREN), &stat.acct);
	for (enum figure_id figure = FIGURE_CPU_NS; figure < FIGURE_COUNT; figure++)
		child->least.amounts[figure] = stat.acct.amounts[figure] + stat.children.amounts[figure];
	child->shown = child->least;
	return true;
}

/* Only a descendant of the target matters, since a process of the target may come to reap it. */
static void note_outsider(struct discovery *discovery, pid_t pid, pid_t parent, bool is_at_start)
{
	struct unlisted_processes *unlisted = &discovery->table->gaps.unlisted;
	const struct unlisted_process *unlisted_parent = id_map_find(&unlisted->by_id, parent);
	struct unlisted_process outsider = { UNLISTED_OUTSIDER, pid, .ancestor = parent };

	if (discovery->target->kind == TARGET_ALL || id_map_find(&unlisted->by_id, pid) ||
	    (!unlisted_parent && !process_table_find(discovery->table, parent)))
		return;
	if (target_includes_descendants(discovery->target)) {
		/* A later child of the target belongs to it, even if it was gone before it could get a row. */
		if (!is_at_start && (!unlisted_parent || unlisted_parent->kind != UNLISTED_OUTSIDER))
			return;
		if (is_at_start && !read_earlier_child(&outsider, discovery->table->context->events))
			return;
		outsider.kind = is_at_start ? UNLISTED_EARLIER_CHILD : UNLISTED_OUTSIDER;
	}
	unlisted_processes_add(unlisted, &outsider);
}

static void list_outsiders(struct discovery *discovery, bool is_at_start)
{
	struct id_list pids = { 0 };

	procfs_list_processes(&pids);
	for (size_t i = 0; i < pids.count; i++) {
		pid_t pid = pids.ids[i];
		pid_t parent = 0;

		if (!process_table_find(discovery->table, pid) && procfs_lineage(pid, &pid, &parent))
			note_outsider(discovery, pid, parent, is_at_start);
	}
	id_list_free(&pids);
}

/* Whether a process can come to belong to the target later in its life, by changing its user or its name. */
static bool can_join(const struct target *target)
{
	return target->kind == TARGET_USER || target->names.count > 0;
}

static bool needs_listings(const struct target *target)
{
	return target->kind == TARGET_ALL || can_join(target);
}

static bool is_new_child(const struct discovery *discovery, pid_t pid, pid_t parent)
{
	pid_t own_pid = discovery->table->context->own_pid;
	bool is_orphan = discovery->target->kind == TARGET_COMMAND && parent == own_pid;
	struct thread_status status;

	return target_includes_descendants(discovery->target) &&
	       (is_orphan || process_table_find(discovery->table, parent)) && pid != own_pid &&
	       task_acct_read_status(pid, pid, &status, NULL) &&
	       task_acct_start_ns(status.start_ticks) + PROC_TICK_NS > discovery->started_ns;
}

/* Adds the task with this id if it belongs to the target. True if the id should be looked up again later. */
static bool look_up(struct discovery *discovery, pid_t id, bool is_first_try)
{
	struct process_table *table = discovery->table;
	pid_t pid = 0;
	pid_t parent = 0;

	if (id_map_find(&table->live_threads, id))
		return false;
	if (!procfs_lineage(id, &pid, &parent)) {
		table->gaps.missed_task_ns = clock_now();
		return is_first_try;
	}
	if (id != pid) {
		if (process_table_find(table, pid))
			add_task(discovery, pid, id);
		return false;
	}
	bool is_child = is_new_child(discovery, pid, parent);

	table->gaps.saw_child |= is_child;
	if (!is_child && !process_table_find(table, pid) && !target_match_process(discovery->target, pid)) {
		note_outsider(discovery, pid, parent, false);
		return can_join(discovery->target);
	}
	add_task(discovery, pid, pid);
	return false;
}

static void list_processes(struct discovery *discovery, bool for_children)
{
	struct process_table *table = discovery->table;
	struct id_list pids = { 0 };

	discovery->listed_ns = clock_now();
	procfs_list_processes(&pids);
	for (size_t i = 0; discovery->target->kind == TARGET_ALL && table->processes.count == 0 && i < pids.count; i++)
		table->gaps.threads_coming += procfs_count_threads(pids.ids[i]);
	for (size_t i = 0; i < pids.count; i++) {
		pid_t pid = pids.ids[i];

		if (process_table_find(table, pid))
			continue;
		if (for_children)
			look_up(discovery, pid, false);
		else if (target_match_process(discovery->target, pid))
			add_task(discovery, pid, pid);
	}
	id_list_free(&pids);
}

static void list_cgroup(struct discovery *discovery)
{
	struct id_list *pids = &discovery->cgroup_pids;

	pids->count = 0;
	cgroup_list_processes(discovery->cgroup, pids);
	for (size_t i = 0; i < pids->count; i++)
		add_task(discovery, pids->ids[i], pids->ids[i]);
}

static void retry_candidates(struct discovery *discovery, uint64_t now_ns)
{
	size_t kept = 0;

	VECTOR_EACH (struct candidate, candidate, &discovery->candidates) {
		bool keep = true;

		if (candidate->due_ns <= now_ns) {
			candidate->delay_ns *= 2;
			candidate->due_ns = now_ns + candidate->delay_ns;
			keep = look_up(discovery, candidate->id, false) && candidate->delay_ns < listing_period_ns;
		}
		if (keep)
			discovery->candidates.items[kept++] = candidate;
		else
			free(candidate);
	}
	discovery->candidates.count = kept;
}

void discovery_poll(struct discovery *discovery)
{
	const struct target *target = discovery->target;
	uint64_t now_ns = clock_now();
	pid_t first = discovery->last_id + 1;
	pid_t last = discovery->last_id = procfs_last_id();

	retry_candidates(discovery, now_ns);
	if (last == 0 || last < first - 1 || last - first > MOST_IDS_TO_LOOK_UP) {
		discovery->table->gaps.missed_task_ns = now_ns;
		list_processes(discovery, target_includes_descendants(target));
		if (target->kind == TARGET_USER || target->kind == TARGET_CGROUP)
			list_outsiders(discovery, false);
		return;
	}
	for (pid_t id = first; id <= last; id++) {
		struct candidate candidate = { id, now_ns + first_retry_ns, first_retry_ns };

		if (look_up(discovery, id, true))
			vector_push(&discovery->candidates, alloc_copy(&candidate, sizeof candidate));
	}
}

void discovery_refresh(struct discovery *discovery)
{
	const struct target *target = discovery->target;

	if (target->kind == TARGET_THREADS)
		return;
	if (target->kind == TARGET_CGROUP)
		list_cgroup(discovery);
	discovery_poll(discovery);
	if (needs_listings(target) && clock_now() - discovery->listed_ns >= listing_period_ns)
		list_processes(discovery, false);
}

/* A process that is exiting has left its cgroup too, but is better reported as having exited. */
static bool has_left(const struct discovery *discovery, const struct process *process)
{
	if (discovery->target->kind == TARGET_USER)
		return process->stat.uid != discovery->target->uid;
	struct thread_status status;
	pid_t pid = process->row.task.pid;

	return !id_list_contains(&discovery->cgroup_pids, pid) && task_acct_read_status(pid, pid, &status, NULL) &&
	       !status.exiting;
}

void discovery_drop_leavers(struct discovery *discovery)
{
	struct engine *engine = discovery->table->engine;

	if (discovery->target->kind != TARGET_USER && discovery->target->kind != TARGET_CGROUP)
		return;
	VECTOR_EACH (struct process, process, &discovery->table->processes)
		if (row_builder_is_live(&process->row) && has_left(discovery, process))
			engine->ops->drop_process(engine, process);
}

static bool add_named_task(struct discovery *discovery, pid_t id, struct error *err)
{
	pid_t pid = id;
	pid_t parent = 0;

	procfs_lineage(id, &pid, &parent);
	struct process *process = add_task(discovery, pid, id) ? process_table_find(discovery->table, pid) : NULL;

	if (!process)
		return error_set(err, "task %d has exited; name one that is running", id);
	process->is_named = true;
	return true;
}

struct discovery *discovery_start(struct process_table *table, pid_t command, struct error *err)
{
	struct discovery *discovery = alloc_zeroed(1, sizeof *discovery);
	const struct target *target = table->context->target;

	*discovery = (struct discovery){ .table = table, .target = target, .started_ns = clock_now() };
	discovery->last_id = procfs_last_id();
	bool found = !command || add_named_task(discovery, command, err);

	for (size_t i = 0; found && i < target->ids.count; i++)
		found = add_named_task(discovery, target->ids.ids[i], err);
	if (target->kind == TARGET_CGROUP) {
		discovery->cgroup = cgroup_locate(target->cgroup, err);
		found = discovery->cgroup != NULL;
	}
	if (!found) {
		discovery_free(discovery);
		return NULL;
	}
	if (target->kind == TARGET_CGROUP)
		list_cgroup(discovery);
	else if (needs_listings(target))
		list_processes(discovery, false);
	if (target->kind == TARGET_PROCESSES || target->kind == TARGET_USER || target->kind == TARGET_CGROUP)
		list_outsiders(discovery, true);
	return discovery;
}

void discovery_free(struct discovery *discovery)
{
	if (!discovery)
		return;
	vector_free_items(&discovery->candidates);
	id_list_free(&discovery->cgroup_pids);
	free(discovery->cgroup);
	free(discovery);
}
