#include "src/store/read/narrowing.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"

/* The cgroup may be given as in /proc/PID/cgroup, or as a folder in /sys/fs/cgroup. */
static bool is_in_cgroup(const char *path, const char *wanted)
{
	const char *rest = text_after(wanted, "0::") ? text_after(wanted, "0::") : text_after(wanted, "/sys/fs/cgroup");

	wanted = rest ? rest : wanted;
	wanted += strspn(wanted, "/");
	size_t length = strlen(wanted);

	while (length > 0 && wanted[length - 1] == '/')
		length--;
	return path && *path == '/' && strncmp(path + 1, wanted, length) == 0 &&
	       (length == 0 || !path[1 + length] || path[1 + length] == '/');
}

/* A user is known by the name that the recording has, which this machine may lack, or by the number. */
static bool is_of_user(const struct process_info *info, const char *user, const char *wanted)
{
	char *end = NULL;

	return *user &&
	       (strcmp(user, wanted) == 0 || (strtoull(wanted, &end, 10) == info->uid && end > wanted && !*end));
}

static bool is_named(const struct target *target, pid_t pid, const char *name)
{
	for (size_t i = 0; i < target->ids.count; i++)
		if (target->ids.ids[i] == pid)
			return true;
	return name && target_has_name(target, name);
}

static bool matches(const struct target *target, const struct task *task, const struct process_info *info,
                    const char *user, const char *cgroup)
{
	if (target->kind == TARGET_USER)
		return is_of_user(info, user, target->user);
	if (target->kind == TARGET_CGROUP)
		return is_in_cgroup(cgroup, target->cgroup);
	return is_named(target, task->pid, task->name);
}

static bool is_member(const struct narrowing *narrowing, const struct indexed_process *entry)
{
	return narrowing->is_member.items[entry - narrowing->processes.entries.items];
}

static void add_descendant(struct narrowing *narrowing, uint64_t serial)
{
	if (!key_map_find(&narrowing->descendants, serial))
		key_map_add(&narrowing->descendants, serial, 1);
}

/* Makes members of the descendants among the entries from `first` on. A child may come before its parent. */
static void find_descendants(struct narrowing *narrowing, size_t first)
{
	const struct process_index *processes = &narrowing->processes;

	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		for (size_t i = first; i < processes->entries.count; i++) {
			const struct indexed_process *entry = &processes->entries.items[i];
			const struct indexed_process *parent = process_index_parent(processes, entry);

			if (parent && is_member(narrowing, parent))
				add_descendant(narrowing, entry->serial);
			if (!is_member(narrowing, entry) && key_map_find(&narrowing->descendants, entry->serial))
				has_grown = narrowing->is_member.items[i] = true;
		}
	}
}

/* A segment tells of the ancestors that have exited, or changed their names, in earlier segments. */
static void read_ancestors(struct narrowing *narrowing)
{
	struct sql_query query = sql_table_select(narrowing->database, &schema_ancestors, "1", 0, 0);

	for (struct ancestor_row row; sql_table_next(&query, &row);)
		if (is_named(narrowing->target, row.pid, row.name))
			add_descendant(narrowing, row.task);
}

/* Reads the names of all processes that have come since the last time, unless those of this interval are known. */
static void read_processes(struct narrowing *narrowing, uint64_t interval)
{
	struct database *database = narrowing->database;

	if (interval <= narrowing->known_intervals)
		return;
	double last = database_number(database, "SELECT max(id) FROM intervals", 0);
	struct event_row first_event = { 0 };
	size_t known = narrowing->processes.entries.count;

	if (!(last > (double)narrowing->known_intervals && last < 0x1p53))
		return;
	if (narrowing->is_in_folder && !narrowing->known_intervals)
		read_ancestors(narrowing);
	sql_table_first(sql_table_select(database, &schema_events, "counted_since_ns ORDER BY list, slot", 0, 0),
	                &first_event);
	struct sql_query query =
		sql_table_select(database, &schema_tasks,
	                         "kind = 'process' AND interval > ?1 AND interval <= ?2 ORDER BY interval, task",
	                         narrowing->known_intervals, (uint64_t)last);

	for (struct task_row row = { .info.ppid = PPID_UNKNOWN }; sql_table_next(&query, &row);) {
		/* As in a live run, a child that was there before the run does not count. */
		if (!narrowing->is_in_folder && row.task.since_ns <= first_event.counted_since_ns)
			row.info.ppid = 0;
		process_index_add(&narrowing->processes, &row);
		ARRAY_PUSH(&narrowing->is_member,
		           matches(narrowing->target, &row.task, &row.info, row.user, row.cgroup));
	}
	if (narrowing->target->kind == TARGET_PROCESSES)
		find_descendants(narrowing, known);
	narrowing->known_intervals = (uint64_t)last;
}

bool narrowing_ever_has(struct narrowing *narrowing, pid_t pid)
{
	read_processes(narrowing, UINT64_MAX);
	for (const struct indexed_process *entry = process_index_find(&narrowing->processes, pid, UINT64_MAX); entry;
	     entry = process_index_earlier(&narrowing->processes, entry))
		if (is_member(narrowing, entry))
			return true;
	return false;
}

bool narrowing_has_all(struct narrowing *narrowing)
{
	read_processes(narrowing, UINT64_MAX);
	for (size_t i = 0; i < narrowing->is_member.count; i++)
		if (!narrowing->is_member.items[i] &&
		    !narrowing_ever_has(narrowing, narrowing->processes.entries.items[i].pid))
			return false;
	return true;
}

bool narrowing_has_calls_of(struct narrowing *narrowing, pid_t pid, const char *name)
{
	if (key_map_find(narrowing->callers, (uint64_t)pid))
		return true;
	bool counts = narrowing_ever_has(narrowing, pid) ||
	              (!process_index_find(&narrowing->processes, pid, 0) && is_named(narrowing->target, pid, name));

	return counts && key_map_add(narrowing->callers, (uint64_t)pid, 1);
}

/* A row that is no process, such as a sum of exited ones, goes with the process that it is of, or else by its names. */
static bool has_row(const struct narrowing *narrowing, const struct row *row, uint64_t interval)
{
	const struct indexed_process *entry = process_index_find(&narrowing->processes, row->task.pid, interval);

	/* An exited process is listed for a while, during which another may get its id. */
	while (entry && row->task.kind == ROW_PROCESS && entry->serial != row->task.serial && entry->earlier)
		entry = process_index_earlier(&narrowing->processes, entry);
	return entry ? is_member(narrowing, entry)
	             : matches(narrowing->target, &row->task, row->process, row->process->user, row->process->cgroup);
}

static void add_row(struct snapshot *narrow, const struct snapshot *whole, struct row *process)
{
	struct cgroup_limit limit = cgroup_limits_find(&whole->cgroups, process->process->cgroup);

	vector_push(&narrow->processes, row_retain(process));
	if (process->task.life == ROW_LIVE) {
		narrow->threads += process->process->threads;
		narrow->threads_counted += process->process->threads_counted;
	}
	if (limit.path)
		cgroup_limits_put(&narrow->cgroups, &limit);
	VECTOR_EACH (const struct row, thread, &process->process->rows) {
		narrow->overhead.spared += thread->task.is_spared && thread->task.life == ROW_LIVE;
		if (whole->waits)
			waits_put(&narrow->waits, thread->task.serial,
			          (struct thread_waits *)waits_find(whole->waits, thread->task.serial));
	}
}

/* The waits begin as those of the last snapshot, so that the two share what has not changed. */
static void begin_waits(struct snapshot *narrow, const struct snapshot *last, const struct waits *whole)
{
	waits_release(narrow->waits);
	narrow->waits = whole && last ? waits_retain(last->waits) : NULL;
	if (!whole || (narrow->waits && narrow->waits->request.id == whole->request.id &&
	               narrow->waits->refusal == whole->refusal))
		return;
	struct waits *waits = waits_edit(&narrow->waits);

	waits->request = whole->request;
	shared_text_release(waits->refusal);
	waits->refusal = shared_text_retain(whole->refusal);
}

static void drop_waits_of_the_gone(struct snapshot *narrow, const struct snapshot *last)
{
	VECTOR_EACH (const struct row, process, &last->processes)
		VECTOR_EACH (const struct row, thread, &process->process->rows)
			if (!snapshot_find(narrow, (struct row_key){ process->task.serial, thread->task.serial }))
				waits_put(&narrow->waits, thread->task.serial, NULL);
}

struct snapshot *narrowing_apply_snapshot(struct narrowing *narrowing, struct narrowed *last,
                                          const struct snapshot *snapshot)
{
	struct snapshot *narrow = snapshot_create(snapshot->events);

	read_processes(narrowing, snapshot->number);
	snapshot_copy_header(narrow, snapshot);
	narrow->threads = narrow->threads_counted = narrow->overhead.spared = 0;
	narrow->complete_sums = 0;
	narrow->fresh_bytes = snapshot->fresh_bytes; /* At most. */
	cgroup_limits_free(&narrow->cgroups);
	narrow->cgroups = (struct cgroup_limits){ .is_known = snapshot->cgroups.is_known };
	begin_waits(narrow, last->snapshot, snapshot->waits);
	VECTOR_EACH (struct row, process, &snapshot->processes)
		if (has_row(narrowing, process, snapshot->number))
			add_row(narrow, snapshot, process);
	if (last->snapshot && narrow->waits)
		drop_waits_of_the_gone(narrow, last->snapshot);
	snapshot_release(last->snapshot);
	last->snapshot = snapshot_retain(narrow);
	return narrow;
}

struct sample_moment {
	const struct narrowing *narrowing;
	uint64_t interval;
};

/* Of a process that was too short for a row, only the id and the name are known. */
static bool has_thread(void *context, const struct profile *profile, const struct symbol *thread)
{
	const struct sample_moment *moment = context;
	const struct narrowing *narrowing = moment->narrowing;
	const struct indexed_process *entry = process_index_find(&narrowing->processes, thread->pid, moment->interval);

	return entry ? is_member(narrowing, entry)
	             : is_named(narrowing->target, thread->pid, profile->modules.items[thread->module].name);
}

void narrowing_apply_profile(struct narrowing *narrowing, struct narrowed *last, const struct profile *profile,
                             uint64_t interval)
{
	struct sample_moment moment = { narrowing, interval };
	bool goes_on = last->whole_profile && last->whole_profile->names == profile->names;

	read_processes(narrowing, interval + 1);
	if (!last->profile || profile_sum_profile(last->profile)->sampling.id != profile->sampling.id) {
		profile_sum_close(last->profile);
		last->profile = profile_sum_open(&profile->sampling);
	}
	profile_sum_add(last->profile, profile, goes_on ? last->whole_profile : NULL,
	                &(struct thread_filter){ has_thread, &moment });
	profile_release(last->whole_profile);
	last->whole_profile = profile_copy(profile);
}

void narrowing_rewind(struct narrowed *last)
{
	profile_release(last->whole_profile);
	last->whole_profile = NULL;
	if (last->profile)
		profile_sum_zero(last->profile);
}

void narrowing_clear(struct narrowed *last)
{
	snapshot_release(last->snapshot);
	profile_release(last->whole_profile);
	profile_sum_close(last->profile);
	*last = (struct narrowed){ 0 };
}

void narrowing_free(struct narrowing *narrowing)
{
	process_index_free(&narrowing->processes);
	free(narrowing->is_member.items);
	key_map_free(&narrowing->descendants);
}
