#include "ui/report/prometheus_series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/array.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "ui/report/report_kind.h"

enum {
	DEFAULT_GROUP_LIMIT = 200
};

/*
 * A group that has been idle this long may give its place to another. By then Prometheus has scraped its last value,
 * and a rate over it has fallen to 0.
 */
static const uint64_t expendable_after_ns = NS_PER_SECOND * 60 * 15;

void prometheus_series_init(struct series_set *set, size_t limit, bool of_cpus)
{
	*set = (struct series_set){ limit, of_cpus, of_cpus ? &task_grouping_by_cpu : &task_grouping_by_name_and_cgroup,
		                    event_list_create(), .other.key = { "other", "other" } };
}

static void free_group(struct series_group *group)
{
	free((char *)group->key.detail);
	free(group);
}

void prometheus_series_free(struct series_set *set)
{
	VECTOR_EACH (struct series_group, group, &set->groups)
		free_group(group);
	vector_free(&set->groups);
	event_list_release(set->events);
	snapshot_release(set->latest);
}

static int compare_with_group(const void *key, const void *item)
{
	return task_grouping_compare(key, &(*(struct series_group *const *)item)->key);
}

static struct series_group *find_group(const struct series_set *set, const struct group_key *key)
{
	void **found = set->groups.count
	                       ? bsearch(key, set->groups.items, set->groups.count, sizeof *found, compare_with_group)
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

/* Idle groups may take half the room, so that most series begin at 0. The rest is kept for groups that run. */
static struct series_group *admit(struct series_set *set, const struct row *row, const struct group_key *key,
                                  uint64_t now_ns)
{
	size_t place = 0;

	if (row->task.kind != ROW_CPU && (has_run(row) ? set->groups.count >= set->limit && !make_room(set, now_ns)
	                                               : set->groups.count >= set->limit / 2))
		return &set->other;
	struct series_group *group = alloc_zeroed(1, sizeof *group);

	group->key = *key;
	group->key.detail = key->detail ? alloc_string(key->detail) : NULL;
	group->active_ns = now_ns;
	while (place < set->groups.count && compare_with_group(key, &set->groups.items[place]) > 0)
		place++;
	vector_insert(&set->groups, place, group);
	return group;
}

/* What a figure adds to a sum. At a task's exit, the kernel's accounting can raise its total beyond the intervals'. */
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
	bool has_same_events = !set->latest || set->latest->events == snapshot->events;
	const struct row *before = set->latest ? row_find(&set->latest->processes, row->task.serial) : NULL;
	struct count cpu = row->figures[SLOT_CPU].interval;

	for (size_t slot = 0; slot < row_slots(set->events); slot++) {
		int row_slot = row_slot_in(snapshot->events, set->events, slot);

		if (row_slot < 0)
			continue;
		const struct figure *figure = &row->figures[row_slot];
		struct count count = figure_is_level(row_slot_figure(set->events, slot))
		                             ? figure->total
		                             : gain_of(figure, !has_same_events ? NULL
		                                               : before         ? &before->figures[row_slot].total
		                                                                : &nothing);
		struct series_sum gain = { fmax(count.number, 0),
			                   count.state == VALUE_NONE ? 0 : cpu.number * (1 - count_coverage(count)),
			                   count_is_known(count) };

		/* What the rounding has kept back of a process's user or system time is lost at its exit. */
		if (row->task.life == ROW_JUST_ENDED && count_is_known(count) &&
		    figure_types[row_slot_figure(set->events, slot)].kind == FIGURE_KIND_ROUNDED) {
			struct count total = snapshot_event_count(
				snapshot, row, set->events->events[slot - SLOT_FIRST_EVENT].id, PERIOD_TOTAL);

			gain.uncounted_ns = fmax(gain.uncounted_ns, fmin(total.missed_ns, cpu.number));
			gain.is_known = count_is_known(total);
		}
		add_sum(&group->sums[slot], gain);
		add_sum(&set->latest_sums[slot], gain);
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

static int compare_cpu_use(const void *first, const void *second)
{
	const struct row *a = *(const struct row *const *)first;
	const struct row *b = *(const struct row *const *)second;
	int order = ORDER(b->figures[SLOT_CPU].interval.number, a->figures[SLOT_CPU].interval.number);

	return order ? order : ORDER(a->task.serial, b->task.serial);
}

static void clear_gauges(struct series_group *group, const struct event_list *events)
{
	group->processes = group->threads = 0;
	for (size_t i = 0; i < events->count; i++)
		if (figure_is_level(events->events[i].figure))
			group->sums[SLOT_FIRST_EVENT + i].number = 0;
}

void prometheus_series_add_snapshot(struct series_set *set, struct snapshot *snapshot, const struct event_list *events)
{
	struct vector newcomers = { 0 };

	add_events(set, events);
	memset(set->latest_sums, 0, sizeof set->latest_sums);
	clear_gauges(&set->other, set->events);
	VECTOR_EACH (struct series_group, group, &set->groups)
		clear_gauges(group, set->events);
	VECTOR_EACH (struct row, row, &snapshot->processes) {
		struct group_key key = set->grouping->key_of(row);
		struct series_group *group = find_group(set, &key);

		if (row_ended_earlier(row) || row->task.kind == ROW_ALL_CPUS)
			continue;
		if (group)
			add_row(set, group, snapshot, row);
		else
			vector_push(&newcomers, row);
	}
	array_sort(newcomers.items, newcomers.count, sizeof *newcomers.items, compare_cpu_use);
	VECTOR_EACH (const struct row, row, &newcomers) {
		struct group_key key = set->grouping->key_of(row);
		struct series_group *group = find_group(set, &key);

		add_row(set, group ? group : admit(set, row, &key, snapshot->end_ns), snapshot, row);
	}
	vector_free(&newcomers);
	set->own_cpu_ns += (double)snapshot->own_cpu_ns;
	set->target_cpu_ns += snapshot->overhead.cpu_ns;
	snapshot_release(set->latest);
	set->latest = snapshot_retain(snapshot);
}

static void open_report(struct report *report)
{
	prometheus_series_init(report->state,
	                       report->setup.group_limit ? report->setup.group_limit : DEFAULT_GROUP_LIMIT,
	                       report->setup.settings.of_cpus);
	report_start(report, NULL, 0);
}

static bool print_series(struct report *report)
{
	const struct series_set *set = report->state;

	if (set->latest)
		report->setup.format->series(&report->printer, set);
	return set->latest;
}

static bool take_update(struct report *report, struct update *update, struct source *source)
{
	if (update->kind != UPDATE_SNAPSHOT)
		return false;
	prometheus_series_add_snapshot(report->state, update->snapshot,
	                               report->setup.all_events ? update->snapshot->events : report->setup.events);
	if (report->setup.fd == DESTINATION_REPLACE)
		print_series(report);
	return false;
}

static void close_report(struct report *report)
{
	prometheus_series_free(report->state);
}

const struct report_kind series_report = { sizeof(struct series_set), open_report, take_update, print_series,
	                                   .close = close_report };
