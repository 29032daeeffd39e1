#include "ui/table/short_process_sums.h"

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/key_map.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/table/task_groups.h"

enum {
	KEPT_APART = 100
};

static const double heavy_cpu_ns = 50.0 * NS_PER_MS;

static bool is_brief(const struct snapshot *snapshot, const struct row *row)
{
	return row->task.life == ROW_JUST_ENDED && row->task.kind == ROW_PROCESS && row->task.state == STATE_EXITED &&
	       row->task.since_ns >= snapshot->begin_ns && row->figures[SLOT_CPU].total.number < heavy_cpu_ns;
}

static size_t bytes_of(const struct row *process, size_t slots)
{
	return (1 + process->process->rows.count) * (sizeof *process + slots * sizeof(struct figure)) +
	       row_process_info_bytes(process->process);
}

/* The parent, or if that is summed too, its nearest ancestor that is not. */
static pid_t lasting_parent(const struct key_map *parents_of_summed, pid_t ppid)
{
	uint32_t found = key_map_find(parents_of_summed, (uint64_t)ppid);

	return found ? (pid_t)(found - 1) : ppid;
}

/* The row takes the serial of its first member, and so its place. */
static struct row *find_sum(struct snapshot *shrunk, struct key_map *sums, const struct row *row, pid_t ppid)
{
	const struct process_info *info = row->process;
	uint64_t key = text_hash(row->task.name) * 3 + (info->cgroup ? text_hash(info->cgroup) : 0) +
	               key_map_pair(info->uid, (uint32_t)ppid);
	uint32_t found = key_map_find(sums, key);

	if (found)
		return shrunk->processes.items[found - 1];
	struct row *sum = row_create(&row->task, NULL, row_slots(shrunk->events));
	struct process_info model = *info;

	model.command_line = NULL;
	model.ppid = ppid;
	sum->task.pid = 0;
	sum->process = row_copy_process_info(&model);
	shrunk->fresh_bytes += bytes_of(sum, row_slots(shrunk->events));
	vector_push(&shrunk->processes, sum);
	key_map_add(sums, key, shrunk->processes.count);
	return sum;
}

struct snapshot *short_process_sums_make(struct snapshot *snapshot)
{
	size_t brief = 0;
	size_t saved_bytes = 0;

	VECTOR_EACH (const struct row, row, &snapshot->processes)
		brief += is_brief(snapshot, row);
	if (brief <= (size_t)2 * KEPT_APART)
		return snapshot_retain(snapshot);
	struct snapshot *shrunk = snapshot_create(snapshot->events);
	struct key_map sums = { 0 };
	struct key_map parents_of_summed = { 0 };

	snapshot_copy_header(shrunk, snapshot);
	brief = 0;
	VECTOR_EACH (struct row, row, &snapshot->processes) {
		if (!is_brief(snapshot, row) || ++brief <= KEPT_APART) {
			vector_push(&shrunk->processes, row_retain(row));
			continue;
		}
		pid_t ppid = lasting_parent(&parents_of_summed, row->process->ppid);
		struct row *sum = find_sum(shrunk, &sums, row, ppid);

		task_groups_add(sum, row, snapshot->events);
		if (!sum->process->member_pids)
			sum->process->member_pids = alloc_zeroed(1, sizeof *sum->process->member_pids);
		id_list_push(sum->process->member_pids, row->task.pid);
		if (ppid >= 0 && !key_map_find(&parents_of_summed, (uint64_t)row->task.pid))
			key_map_add(&parents_of_summed, (uint64_t)row->task.pid, (size_t)ppid + 1);
		saved_bytes += bytes_of(row, row_slots(snapshot->events)) - sizeof(pid_t) + sizeof(void *);
	}
	shrunk->fresh_bytes += delta_u64(saved_bytes, snapshot->fresh_bytes);
	key_map_free(&parents_of_summed);
	key_map_free(&sums);
	return shrunk;
}
