#include "ui/report/series.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/array.h"
#include "src/base/clock.h"
#include "src/base/u64.h"

/* Long enough for Prometheus to have seen its last value, and for a rate over it to have run out. */
static const uint64_t expendable_after_ns = NS_PER_SECOND * 60 * 15;

struct series_set *series_create(size_t limit)
{
	struct series_set set = { limit, event_list_create(), .other = { "other", .cgroup = alloc_string("other") } };

	return alloc_copy(&set, sizeof set);
}

static void free_group(struct series_group *group)
{
	free(group->cgroup);
	free(group);
}

void series_free(struct series_set *set)
{
	VECTOR_EACH (struct series_group, group, &set->groups)
		free_group(group);
	vector_free(&set->groups);
	free(set->other.cgroup);
	event_list_release(set->events);
	snapshot_release(set->latest);
	free(set);
}

struct label {
	char name[TASK_NAME_SIZE];
	const char *cgroup;
};

static struct label label_of(const struct row *row)
{
	struct label label = { .cgroup = row->process->cgroup ? row->process->cgroup : "unknown" };

	if (row->task.kind == ROW_CPU) {
		snprintf(label.name, sizeof label.name, "%d", row->task.processor);
		label.cgroup = NULL;
		return label;
	}
	memcpy(label.name, row->task.name, sizeof label.name);
	/* The kernel's own threads are named for their CPU and their present job, as in kworker/3:1-events. */
	if (row->process->resident_bytes == 0 && strcmp(label.cgroup, "/") == 0 && label.name[0] != '/')
		label.name[strcspn(label.name, "/")] = '\0';
	return label;
}

static int compare_label(const void *key, const void *item)
{
	const struct label *label = key;
	const struct series_group *group = *(struct series_group *const *)item;
	int order = strverscmp(label->name, group->name);

	return order ? order : strcmp(label->cgroup ? label->cgroup : "", group->cgroup ? group->cgroup : "");
}

static struct series_group *find_group(const struct series_set *set, const struct label *label)
{
	void **found = set->groups.count
	                       ? bsearch(label, set->groups.items, set->groups.count, sizeof *found, compare_label)
	                       : NULL;

	return found ? *found : NULL;
}

static bool make_room(struct series_set *set, uint64_t now_ns)
{
	struct series_group *stalest = NULL;

	VECTOR_EACH (struct series_group, group, &set->groups)
		if (delta_u64(group->active_ns, now_ns) >= expendable_after_ns &&
		    (!stalest || group->active_ns < stalest->active_ns))
			stalest = group;
	if (!stalest)
		return false;
	vector_remove(&set->groups, stalest);
	free_group(stalest);
	return true;
}

static bool has_run(const struct row *row)
{
	return row->figures[SLOT_CPU].interval.number > 0;
}

/* Idle ones may take half the room, so that most series begin at 0, and the rest is kept for those that run. */
static struct series_group *admit(struct series_set *set, const struct row *row, const struct label *label,
                                  uint64_t now_ns)
{
	size_t place = 0;

	if (row->task.kind != ROW_CPU && (has_run(row) ? set->groups.count >= set->limit && !make_room(set, now_ns)
	                                               : set->groups.count >= set->limit / 2))
		return &set->other;
	struct series_group *group = alloc_zeroed(1, sizeof *group);

	memcpy(group->name, label->name, sizeof group->name);
	group->cgroup = label->cgroup ? alloc_string(label->cgroup) : NULL;
	group->active_ns = now_ns;
	while (place < set->groups.count && compare_label(label, &set->groups.items[place]) > 0)
		place++;
	vector_insert(&set->groups, place, group);
	return group;
}

/* At the end, the kernel's accounting can complete a total with what no interval had. */
static struct count gain_of(const struct figure *figure, const struct count *total_before)
{
	bool is_completed = total_before && figure->total.state == VALUE_EXACT &&
	                    figure->total.number - total_before->number > fmax(figure->interval.number, 0);

	return is_completed ? count_exact(figure->total.number - total_before->number, 0) : figure->interval;
}

static void add_sum(struct series_sum *sum, struct series_sum more)
{
	sum->number += more.number;
	sum->uncounted_ns += more.uncounted_ns;
	sum->is_known |= more.is_known;
}

static void add_row(struct series_set *set, struct series_group *group, const struct snapshot *snapshot,
                    const struct row *row)
{
	static const struct count nothing = { 0 };
	bool goes_on = !set->latest || set->latest->events == snapshot->events;
	const struct row *before = set->latest ? row_find(&set->latest->processes, row->task.serial) : NULL;
	struct count cpu = row->figures[SLOT_CPU].interval;

	for (size_t slot = 0; slot < row_slots(set->events); slot++) {
		int origin = row_slot_in(snapshot->events, set->events, slot);

		if (origin < 0)
			continue;
		const struct figure *figure = &row->figures[origin];
		struct count count = gain_of(figure, !goes_on ? NULL
		                                     : before ? &before->figures[origin].total
		                                              : &nothing);
		struct series_sum gain = { fmax(count.number, 0),
			                   count.state == VALUE_NONE ? 0 : cpu.number * (1 - count_coverage(count)),
			                   count_is_known(count) };

		add_sum(&group->sums[slot], gain);
		add_sum(&set->whole[slot], gain);
	}
	group->incomplete += cpu.state != VALUE_EXACT;
	group->processes += row->task.kind == ROW_PROCESS && row->task.life == ROW_LIVE;
	group->threads += row->process->threads;
	if (has_run(row))
		group->active_ns = snapshot->end_ns;
}

static void add_events(struct series_set *set, const struct event_list *events)
{
	for (size_t i = 0; i < event_list_originals(events) && set->events->count < EVENT_LIMIT; i++)
		if (events->events[i].figure != FIGURE_CPU_NS && event_list_find(set->events, events->events[i].id) < 0)
			set->events->events[set->events->count++] = events->events[i];
}

static int compare_use(const void *first, const void *second)
{
	const struct row *a = *(const struct row *const *)first;
	const struct row *b = *(const struct row *const *)second;
	int order = ORDER(b->figures[SLOT_CPU].interval.number, a->figures[SLOT_CPU].interval.number);

	return order ? order : ORDER(a->task.serial, b->task.serial);
}

void series_add_snapshot(struct series_set *set, struct snapshot *snapshot, const struct event_list *events)
{
	struct vector newcomers = { 0 };

	add_events(set, events);
	memset(set->whole, 0, sizeof set->whole);
	set->other.processes = set->other.threads = 0;
	VECTOR_EACH (struct series_group, group, &set->groups)
		group->processes = group->threads = 0;
	VECTOR_EACH (struct row, row, &snapshot->processes) {
		struct label label = label_of(row);
		struct series_group *group = find_group(set, &label);

		if (row_ended_earlier(row) || row->task.kind == ROW_ALL_CPUS)
			continue;
		if (group)
			add_row(set, group, snapshot, row);
		else
			vector_push(&newcomers, row);
	}
	array_sort(newcomers.items, newcomers.count, sizeof *newcomers.items, compare_use);
	VECTOR_EACH (const struct row, row, &newcomers) {
		struct label label = label_of(row);
		struct series_group *group = find_group(set, &label);

		add_row(set, group ? group : admit(set, row, &label, snapshot->end_ns), snapshot, row);
	}
	vector_free(&newcomers);
	set->own_cpu_ns += (double)snapshot->own_cpu_ns;
	set->target_cpu_ns += snapshot->overhead.cpu_ns;
	snapshot_release(set->latest);
	set->latest = snapshot_retain(snapshot);
}
