#include "src/collect/tasks/discovery.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/collect/tasks/target_match.h"
#include "src/os/cgroup.h"
#include "src/os/procfs.h"

enum {
	MOST_IDS_TO_PROBE = 4096
};

static const uint64_t sweep_period_ns = 5 * NS_PER_SECOND;
static const uint64_t first_retry_ns = 5 * NS_PER_MS;

/* An id to look at again: a task is visible only some time after it has its id, and gets its name later still. */
struct candidate {
	pid_t id;
	uint64_t due_ns, delay_ns;
};

struct discovery {
	struct process_table *roster;
	const struct target *target;
	char *cgroup;
	struct id_list members; /* Of the cgroup. */
	pid_t last_id;
	struct vector candidates;
	uint64_t started_ns, swept_ns;
};

static bool adopt(struct discovery *finder, pid_t pid, pid_t tid)
{
	return process_table_adopt(finder->roster, &(struct arrival){ .pid = pid, .tid = tid });
}

/* Only a descendant of the target matters, since a followed process may come to reap it. */
static void note_outsider(struct discovery *finder, pid_t pid, pid_t parent)
{
	struct unlisted *unlisted = &finder->roster->unlisted;

	if (!id_map_find(&unlisted->by_id, pid) &&
	    (process_table_find(finder->roster, parent) || id_map_find(&unlisted->by_id, parent)))
		unlisted_add(unlisted, &(struct unlisted_process){ .pid = pid, .ancestor = parent });
}

static void list_outsiders(struct discovery *finder)
{
	struct id_list pids = { 0 };

	procfs_list_processes(&pids);
	for (size_t i = 0; i < pids.count; i++) {
		pid_t pid = pids.ids[i];
		pid_t parent = 0;

		if (!process_table_find(finder->roster, pid) && procfs_lineage(pid, &pid, &parent))
			note_outsider(finder, pid, parent);
	}
	id_list_free(&pids);
}

/* Whether a process can come to belong to the target later in its life. */
static bool can_join(const struct target *target)
{
	return target->kind == TARGET_USER || target->names.count > 0;
}

static bool needs_sweeps(const struct target *target)
{
	return target->kind == TARGET_ALL || can_join(target);
}

static bool is_new_child(const struct discovery *finder, pid_t pid, pid_t parent)
{
	struct thread_status status;
	bool is_orphan = finder->target->kind == TARGET_COMMAND && parent == getpid();

	return finder->roster->watch.follows_closely && (is_orphan || process_table_find(finder->roster, parent)) &&
	       pid != getpid() && task_acct_read_status(pid, pid, &status, NULL) &&
	       task_acct_start_ns(status.start_ticks) + PROC_TICK_NS > finder->started_ns;
}

/* True if the id deserves another look. */
static bool consider(struct discovery *finder, pid_t id, bool first_look)
{
	pid_t pid = 0;
	pid_t parent = 0;

	if (id_map_find(&finder->roster->watch.threads, id))
		return false;
	if (!procfs_lineage(id, &pid, &parent)) {
		finder->roster->watch.missed_task_ns = clock_now();
		return first_look;
	}
	if (id != pid) {
		if (process_table_find(finder->roster, pid))
			adopt(finder, pid, id);
		return false;
	}
	bool child = is_new_child(finder, pid, parent);

	finder->roster->saw_child |= child;
	if (!child && !process_table_find(finder->roster, pid) && !target_match_matches(finder->target, pid)) {
		note_outsider(finder, pid, parent);
		return can_join(finder->target);
	}
	adopt(finder, pid, pid);
	return false;
}

static void sweep(struct discovery *finder, bool for_children)
{
	struct id_list pids = { 0 };

	finder->swept_ns = clock_now();
	procfs_list_processes(&pids);
	for (size_t i = 0; finder->target->kind == TARGET_ALL && finder->roster->processes.count == 0 && i < pids.count;
	     i++)
		finder->roster->watch.threads_coming += procfs_count_threads(pids.ids[i]);
	for (size_t i = 0; i < pids.count; i++) {
		pid_t pid = pids.ids[i];

		if (process_table_find(finder->roster, pid))
			continue;
		if (for_children)
			consider(finder, pid, false);
		else if (target_match_matches(finder->target, pid))
			adopt(finder, pid, pid);
	}
	id_list_free(&pids);
}

static void adopt_members(struct discovery *finder)
{
	finder->members.count = 0;
	cgroup_list_processes(finder->cgroup, &finder->members);
	for (size_t i = 0; i < finder->members.count; i++)
		adopt(finder, finder->members.ids[i], finder->members.ids[i]);
}

static void retry_candidates(struct discovery *finder, uint64_t now_ns)
{
	size_t kept = 0;

	VECTOR_EACH (struct candidate, candidate, &finder->candidates) {
		bool keep = true;

		if (candidate->due_ns <= now_ns) {
			candidate->delay_ns *= 2;
			candidate->due_ns = now_ns + candidate->delay_ns;
			keep = consider(finder, candidate->id, false) && candidate->delay_ns < sweep_period_ns;
		}
		if (keep)
			finder->candidates.items[kept++] = candidate;
		else
			free(candidate);
	}
	finder->candidates.count = kept;
}

void discovery_probe(struct discovery *finder)
{
	uint64_t now_ns = clock_now();
	pid_t first = finder->last_id + 1;

	finder->last_id = procfs_last_id();
	retry_candidates(finder, now_ns);
	if (finder->last_id == 0 || finder->last_id < first - 1 || finder->last_id - first > MOST_IDS_TO_PROBE) {
		finder->roster->watch.missed_task_ns = now_ns;
		sweep(finder, finder->roster->watch.follows_closely);
		if (finder->target->kind == TARGET_USER || finder->target->kind == TARGET_CGROUP)
			list_outsiders(finder);
		return;
	}
	for (pid_t id = first; id <= finder->last_id; id++) {
		struct candidate candidate = { id, now_ns + first_retry_ns, first_retry_ns };

		if (consider(finder, id, true))
			vector_push(&finder->candidates, alloc_copy(&candidate, sizeof candidate));
	}
}

bool discovery_must_poll(const struct discovery *finder)
{
	const struct context *watch = &finder->roster->watch;

	return watch->follows_closely && (finder->target->names.count > 0 || watch->threads_without_news > 0);
}

void discovery_refresh(struct discovery *finder)
{
	const struct target *target = finder->target;

	if (target->kind == TARGET_THREADS)
		return;
	if (target->kind == TARGET_CGROUP)
		adopt_members(finder);
	discovery_probe(finder);
	if (needs_sweeps(target) && clock_now() - finder->swept_ns >= sweep_period_ns)
		sweep(finder, false);
}

/* A process that is exiting has left its cgroup too, and is better reported as having exited. */
static bool has_left(const struct discovery *finder, const struct process *process)
{
	if (finder->target->kind == TARGET_USER)
		return process->facts.uid != finder->target->uid;
	struct thread_status status;
	pid_t pid = process->sheet.task.pid;

	return !id_list_contains(&finder->members, pid) && task_acct_read_status(pid, pid, &status, NULL) &&
	       !status.exiting;
}

void discovery_dismiss(struct discovery *finder)
{
	if (finder->target->kind != TARGET_USER && finder->target->kind != TARGET_CGROUP)
		return;
	VECTOR_EACH (struct process, process, &finder->roster->processes)
		if (process->sheet.task.life == ROW_LIVE && has_left(finder, process))
			process_end(process, &finder->roster->watch, false);
}

static bool adopt_named(struct discovery *finder, pid_t id, struct error *err)
{
	pid_t pid = id;
	pid_t parent = 0;

	procfs_lineage(id, &pid, &parent);
	struct process *process = adopt(finder, pid, id) ? process_table_find(finder->roster, pid) : NULL;

	if (!process)
		return error_set(err, "task %d has exited; name one that is running", id);
	process->is_named = true;
	return true;
}

struct discovery *discovery_start(struct process_table *roster, pid_t command, struct error *err)
{
	struct discovery *finder = alloc_zeroed(1, sizeof *finder);
	const struct target *target = roster->watch.target;

	*finder = (struct discovery){ .roster = roster, .target = target, .started_ns = clock_now() };
	finder->last_id = procfs_last_id();
	bool found = !command || adopt_named(finder, command, err);

	for (size_t i = 0; found && i < target->ids.count; i++)
		found = adopt_named(finder, target->ids.ids[i], err);
	if (target->kind == TARGET_CGROUP) {
		finder->cgroup = cgroup_locate(target->cgroup, err);
		found = finder->cgroup != NULL;
	}
	if (!found) {
		discovery_free(finder);
		return NULL;
	}
	if (target->kind == TARGET_CGROUP)
		adopt_members(finder);
	else if (needs_sweeps(target))
		sweep(finder, false);
	if (target->kind != TARGET_THREADS && target->kind != TARGET_COMMAND)
		list_outsiders(finder);
	return finder;
}

void discovery_free(struct discovery *finder)
{
	if (!finder)
		return;
	vector_free_items(&finder->candidates);
	id_list_free(&finder->members);
	free(finder->cgroup);
	free(finder);
}
