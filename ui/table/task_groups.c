#include "ui/table/task_groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/model/cgroup_name.h"

enum {
	FEWEST_FOLDED = 3, /* Fewer exited processes of one name keep their own rows. */
	DEEPEST_TREE = 64, /* Descendants below that are shown at this depth. */
};

static const uint64_t short_life_ns = ROW_LINGER_NS / 2;

/* A group while its members are being gathered. Positions count from 1, and 0 stands for none. */
struct group_draft {
	uint64_t serial;
	const struct row *head; /* The member that it takes its name from. */
	uint32_t parent;
	int depth;
	struct vector members; /* Borrowed. */
};

struct group_pass {
	const struct snapshot *snapshot, *earlier;
	const struct group_query *query;
	struct vector rows; /* Those that the query includes. */
	ARRAY(struct group_draft) drafts;
	struct key_map drafts_by_serial;
	struct key_map rows_by_pid; /* For a tree, as is the next. */
	uint32_t *draft_of_row;
};

bool task_groups_is_sum(const struct row *row)
{
	return row->task.kind == ROW_GROUP && group_kind(row->task.serial) == GROUP_OF_ALL;
}

struct row *task_groups_sum(const struct snapshot *grouped)
{
	struct row *last = grouped->processes.count ? grouped->processes.items[grouped->processes.count - 1] : NULL;

	return last && task_groups_is_sum(last) ? last : NULL;
}

bool task_groups_knows_parents(const struct snapshot *snapshot)
{
	return !snapshot->processes.count ||
	       ((const struct row *)snapshot->processes.items[0])->process->ppid != PPID_UNKNOWN;
}

int task_groups_peak_source(const struct event_list *events, size_t slot)
{
	const struct event *event = slot >= SLOT_FIRST_EVENT ? &events->events[slot - SLOT_FIRST_EVENT] : NULL;
	int position = event && event->copy_of && figure_is_level(event->figure)
	                       ? event_list_find(events, event->copy_of)
	                       : -1;

	return position < 0 ? -1 : SLOT_FIRST_EVENT + position;
}

/*
 * `cpu_ns` is the member's CPU time in the same period. A recording keeps only that and a count's coverage, so the
 * parts of a sum are weighed by those two, and a replay gives the same sum as its run did.
 */
static void add_count(struct count *sum, const struct count *more, double cpu_ns, bool is_level)
{
	if (more->state == VALUE_EXACT && sum->state == VALUE_EXACT) {
		sum->number += more->number;
		sum->counted_ns += (float)(cpu_ns < 1 && more->number > 0 ? 1 : cpu_ns);
		return;
	}
	bool took_time = more->number > 0 || more->state == VALUE_ESTIMATED || more->state == VALUE_NOT_COUNTED;
	double ns = took_time ? fmax(cpu_ns, 1) : cpu_ns;
	double share = count_coverage(*more);
	struct count part = { count_is_known(*more) ? more->number : 0, (float)(ns * share), (float)(ns * (1 - share)),
		              .state = more->state,
		              .may_be_high = more->state == VALUE_ESTIMATED && more->may_be_high };

	/* An unknown count of a task that did not run is 0, but its memory is not. */
	if (is_level && part.state > VALUE_ESTIMATED)
		part.missed_ns = fmaxf(part.missed_ns, 1);
	*sum = count_add(*sum, part);
}

static void add_lifetime(struct task *group, const struct row *member)
{
	const struct task *task = &member->task;
	enum row_life life = row_ended_earlier(member) ? ROW_LINGERING : task->life;

	if (task->since_ns && (!group->since_ns || task->since_ns < group->since_ns))
		group->since_ns = task->since_ns;
	/* A group has the state of its busiest member. */
	if (life == ROW_LIVE &&
	    (group->life != ROW_LIVE || task->state == 'R' || (task->state == 'D' && group->state != 'R')))
		group->state = task->state;
	group->life = life < group->life ? life : group->life;
	group->until_ns = group->life == ROW_LIVE ? 0 : max_u64(group->until_ns, task->until_ns);
	group->is_spared |= task->is_spared;
	group->open_errno = task->open_errno ? task->open_errno : group->open_errno;
}

void task_groups_add(struct row *group, const struct row *member, const struct event_list *events)
{
	struct process_info *sum = group->process;
	const struct process_info *info = member->process;
	const struct figure *cpu = &member->figures[SLOT_CPU];
	bool is_process = member->task.kind == ROW_PROCESS && !info->members.gone; /* And not a sum of several. */

	for (size_t slot = 0; slot < SLOT_FIRST_EVENT + events->count; slot++) {
		const struct event *event = slot >= SLOT_FIRST_EVENT ? &events->events[slot - SLOT_FIRST_EVENT] : NULL;
		bool is_level = event && figure_is_level(event->figure);

		if (is_level && event->copy_of)
			continue;
		add_count(&group->figures[slot].interval, &member->figures[slot].interval, cpu->interval.number,
		          is_level);
		add_count(&group->figures[slot].total, &member->figures[slot].total, cpu->total.number, is_level);
	}
	add_lifetime(&group->task, member);
	sum->members.live += is_process && member->task.life == ROW_LIVE;
	sum->members.just_ended += is_process ? member->task.life == ROW_JUST_ENDED : info->members.just_ended;
	sum->members.gone += is_process ? member->task.life != ROW_LIVE : info->members.gone;
	sum->threads += info->threads;
	sum->threads_counted += info->threads_counted;
	sum->resident_bytes += member->task.life == ROW_LIVE ? info->resident_bytes : 0;
}

/* The oldest process, such as a started command, always keeps its row. */
static bool is_oldest(const struct snapshot *snapshot, const struct row *row)
{
	VECTOR_EACH (const struct row, other, &snapshot->processes)
		if (other->task.kind == ROW_PROCESS)
			return other == row;
	return false;
}

static bool is_short_and_gone(const struct snapshot *snapshot, const struct row *row)
{
	if (row->task.kind == ROW_EXITED_EARLIER)
		return !group_is_nameless(&row->task, row->process);
	return row->task.life != ROW_LIVE && row->task.kind == ROW_PROCESS && row->task.state == STATE_EXITED &&
	       (row->process->members.gone || delta_u64(row->task.since_ns, row->task.until_ns) < short_life_ns) &&
	       !is_oldest(snapshot, row);
}

static struct group_draft *draft_at(const struct group_pass *pass, uint32_t position)
{
	return &pass->drafts.items[position - 1];
}

static uint32_t find_draft(struct group_pass *pass, uint64_t serial, const struct row *head, uint32_t parent)
{
	uint32_t found = key_map_find(&pass->drafts_by_serial, serial);
	struct group_draft draft = { serial, head, parent, .depth = parent ? draft_at(pass, parent)->depth + 1 : 0 };

	if (found)
		return found;
	ARRAY_PUSH(&pass->drafts, draft);
	return key_map_add(&pass->drafts_by_serial, serial, pass->drafts.count);
}

static bool is_folded_in_tree(const struct group_pass *pass, const struct row *row)
{
	return !pass->query->for_report && is_short_and_gone(pass->snapshot, row);
}

/* The draft that the row at this index heads. Short-lived siblings of one name share theirs once they have exited. */
static uint32_t find_branch(struct group_pass *pass, size_t index, int generations)
{
	const struct row *row = pass->rows.items[index];
	uint32_t parent_row = key_map_find(&pass->rows_by_pid, (uint64_t)row->process->ppid);
	uint32_t parent = 0;

	if (pass->draft_of_row[index])
		return pass->draft_of_row[index];
	/* A process that started after its supposed child has only taken over the parent's id. */
	if (parent_row && parent_row != index + 1 && generations < DEEPEST_TREE &&
	    (row->task.kind != ROW_PROCESS ||
	     ((const struct row *)pass->rows.items[parent_row - 1])->task.start_ticks <= row->task.start_ticks))
		parent = find_branch(pass, parent_row - 1, generations + 1);
	if (parent && draft_at(pass, parent)->depth == DEEPEST_TREE)
		parent = draft_at(pass, parent)->parent;
	uint64_t serial =
		is_folded_in_tree(pass, row)
			? group_serial(GROUP_BY_TREE,
	                               text_hash(row->task.name) + (parent ? 3 * draft_at(pass, parent)->serial : 0))
			: group_serial_of(GROUP_BY_TREE, &row->task, row->process);

	return pass->draft_of_row[index] = find_draft(pass, serial, row, parent);
}

static void gather_tree(struct group_pass *pass)
{
	pass->draft_of_row = alloc_zeroed(pass->rows.count + 1, sizeof *pass->draft_of_row);
	/* Of the processes that have had an id, the latest counts. */
	for (size_t i = pass->rows.count; i-- > 0;) {
		const struct task *task = &((const struct row *)pass->rows.items[i])->task;

		if (task->kind == ROW_PROCESS && task->pid && !key_map_find(&pass->rows_by_pid, (uint64_t)task->pid))
			key_map_add(&pass->rows_by_pid, (uint64_t)task->pid, i + 1);
	}
	VECTOR_EACH (struct row, row, &pass->rows)
		for (uint32_t at = find_branch(pass, row_index, 0); at; at = draft_at(pass, at)->parent)
			vector_push(&draft_at(pass, at)->members, row);
	key_map_free(&pass->rows_by_pid);
	free(pass->draft_of_row);
}

static void gather(struct group_pass *pass)
{
	const struct group_query *query = pass->query;

	VECTOR_EACH (struct row, row, &pass->snapshot->processes)
		if (row->task.kind != ROW_ALL_CPUS && !(query->for_report && row_ended_earlier(row)) &&
		    !(query->filters_by_uid &&
		      (row->process->uid != query->uid || group_is_nameless(&row->task, row->process))))
			vector_push(&pass->rows, row);
	if (query->by == GROUP_BY_TREE) {
		gather_tree(pass);
		return;
	}
	VECTOR_EACH (struct row, row, &pass->rows) {
		if (query->by == GROUP_OF_ALL ||
		    (query->by == GROUP_OF_GONE && !is_short_and_gone(pass->snapshot, row)))
			continue;
		uint32_t position = find_draft(pass, group_serial_of(query->by, &row->task, row->process), row, 0);

		vector_push(&draft_at(pass, position)->members, row);
	}
}

static void describe_group(struct row *group, const struct group_pass *pass, const struct row *head)
{
	const struct process_info *info = head->process;
	enum group_by by = group_is_nameless(&head->task, info) ? GROUP_BY_NAME : pass->query->by;
	struct process_info model = { 0 };

	group_name_of(&head->task, info, group->task.name);
	if (by == GROUP_BY_USER) {
		text_copy_clean(group->task.name, TASK_NAME_SIZE, info->user);
	} else if (by == GROUP_BY_CGROUP) {
		cgroup_name_shorten(model.cgroup = info->cgroup, group->task.name, TASK_NAME_SIZE);
	} else if (by == GROUP_BY_TREE && !is_folded_in_tree(pass, head)) {
		memcpy(group->task.name, head->task.name, TASK_NAME_SIZE);
		group->task.pid = head->task.pid;
		model = (struct process_info){ .command_line = info->command_line, .ppid = info->ppid };
	}
	model.uid = info->uid;
	memcpy(model.user, info->user, USER_NAME_SIZE);
	group->process = row_copy_process_info(&model);
}

static struct row *find_unchanged(const struct group_pass *pass, const struct group_draft *draft, uint64_t parent)
{
	const struct snapshot *earlier = pass->earlier;
	struct row *row = earlier && earlier->events == pass->snapshot->events
	                          ? row_find(&earlier->processes, draft->serial)
	                          : NULL;
	const struct vector *members = &draft->members;

	return row && members->count && row->process->rows.count == members->count &&
	                       row->process->parent_group == parent && row->process->depth == draft->depth &&
	                       memcmp(row->process->rows.items, members->items, members->count * sizeof(void *)) == 0
	               ? row
	               : NULL;
}

static struct row *make_row(const struct group_pass *pass, const struct group_draft *draft)
{
	static const struct figure nothing[SLOT_LIMIT];
	const struct event_list *events = pass->snapshot->events;
	uint64_t parent = draft->parent ? draft_at(pass, draft->parent)->serial : 0;
	struct row *group = find_unchanged(pass, draft, parent);

	if (group)
		return row_retain(group);
	group = row_create(
		&(struct task){ draft->serial, ROW_GROUP, ROW_LINGERING, .name = "(all)", .state = STATE_EXITED },
		nothing, row_slots(events));
	if (draft->head)
		describe_group(group, pass, draft->head);
	else
		group->process = row_copy_process_info(&(struct process_info){ 0 });
	group->process->parent_group = parent;
	group->process->depth = draft->depth;
	VECTOR_EACH (struct row, member, &draft->members) {
		task_groups_add(group, member, events);
		vector_push(&group->process->rows, row_retain(member));
		if (member->process->uid != group->process->uid && !group->task.pid)
			*group->process->user = '\0';
	}
	/* One snapshot does not tell whether several members had their peaks at the same time. */
	for (size_t slot = 0; slot < row_slots(events); slot++)
		if (task_groups_peak_source(events, slot) >= 0)
			group->figures[slot].total =
				draft->members.count == 1 ? ((struct row *)*draft->members.items)->figures[slot].total
							  : count_unknown(VALUE_NOT_COUNTED, 0);
	return group;
}

static bool is_worth_folding(const struct group_draft *draft)
{
	size_t processes = 0;

	VECTOR_EACH (const struct row, member, &draft->members)
		processes += member->process->members.gone ? member->process->members.gone : 1;
	return processes >= FEWEST_FOLDED;
}

static void add_unfolded(const struct group_pass *pass, struct vector *rows)
{
	struct key_map folded = { 0 };

	for (size_t i = 0; i < pass->drafts.count; i++)
		if (is_worth_folding(&pass->drafts.items[i]))
			key_map_add(&folded, pass->drafts.items[i].serial, 1);
	VECTOR_EACH (struct row, row, &pass->rows)
		if (!is_short_and_gone(pass->snapshot, row) ||
		    !key_map_find(&folded, group_serial_of(GROUP_OF_GONE, &row->task, row->process)))
			vector_push(rows, row_retain(row));
	key_map_free(&folded);
}

static void add_groups(const struct group_pass *pass, struct vector *rows)
{
	bool folds = pass->query->by == GROUP_OF_GONE;

	if (folds)
		add_unfolded(pass, rows);
	size_t first = rows->count;

	for (size_t i = 0; i < pass->drafts.count; i++)
		if (!folds || is_worth_folding(&pass->drafts.items[i]))
			vector_push(rows, make_row(pass, &pass->drafts.items[i]));
	if (rows->count > first)
		row_sort(rows->items + first, rows->count - first);
	if (!folds)
		vector_push(rows, make_row(pass, &(struct group_draft){ group_serial(GROUP_OF_ALL, 0),
		                                                        .members = pass->rows }));
}

static void add_members(const struct group_pass *pass, struct vector *rows)
{
	uint32_t position = key_map_find(&pass->drafts_by_serial, pass->query->opened);

	if (!position)
		return;
	struct group_draft sum = *draft_at(pass, position);

	sum.serial = group_serial(GROUP_OF_ALL, 0);
	VECTOR_EACH (struct row, member, &sum.members)
		vector_push(rows, row_retain(member));
	vector_push(rows, make_row(pass, &sum));
}

static bool has_something_to_fold(const struct snapshot *snapshot)
{
	VECTOR_EACH (const struct row, row, &snapshot->processes)
		if (is_short_and_gone(snapshot, row))
			return true;
	return false;
}

struct snapshot *task_groups_make(const struct snapshot *snapshot, const struct group_query *query,
                                  const struct snapshot *earlier)
{
	if (!query->by || (query->by == GROUP_OF_GONE && !query->opened && !has_something_to_fold(snapshot)))
		return snapshot_retain((struct snapshot *)snapshot);
	struct group_pass pass = { snapshot, earlier, .query = query };
	struct snapshot *grouped = snapshot_create(snapshot->events);

	snapshot_copy_header(grouped, snapshot);
	gather(&pass);
	(query->opened ? add_members : add_groups)(&pass, &grouped->processes);
	for (size_t i = 0; i < pass.drafts.count; i++)
		vector_free(&pass.drafts.items[i].members);
	free(pass.drafts.items);
	key_map_free(&pass.drafts_by_serial);
	vector_free(&pass.rows);
	return grouped;
}
