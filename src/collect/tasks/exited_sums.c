#include "src/collect/tasks/exited_sums.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"

enum {
	MOST_SUMS = 1000,
	KEY_OF_THE_REST = 1,
};

struct exited_sum {
	struct row_builder row;
	struct process_info info; /* It retains its cgroup. */
};

static struct exited_sum *find_sum(struct exited_sums *sums, const struct row *process, uint64_t *next_serial)
{
	const struct process_info *info = process->process;
	uint64_t key = text_hash(process->task.name) * 3 + (info->cgroup ? text_hash(info->cgroup) : 0) + info->uid;
	uint32_t found = key_map_find(&sums->by_key, key);

	if (!found && sums->sums.count >= MOST_SUMS)
		found = key_map_find(&sums->by_key, key = KEY_OF_THE_REST);
	if (found)
		return sums->sums.items[found - 1];
	struct exited_sum *sum = alloc_zeroed(1, sizeof *sum);

	sum->row.task = (struct task){ .serial = (*next_serial)++,
		                       .kind = ROW_EXITED_EARLIER,
		                       .since_ns = process->task.since_ns,
		                       .name = EXITED_EARLIER_NAME };
	if (key != KEY_OF_THE_REST) {
		memcpy(sum->row.task.name, process->task.name, TASK_NAME_SIZE);
		sum->info = (struct process_info){ info->uid, .cgroup = shared_text_retain(info->cgroup),
			                           .ppid = info->ppid };
		memcpy(sum->info.user, info->user, USER_NAME_SIZE);
	}
	vector_push(&sums->sums, sum);
	key_map_add(&sums->by_key, key, sums->sums.count);
	return sum;
}

void exited_sums_add(struct exited_sums *sums, const struct row_builder *process, const struct event_list *events,
                     uint64_t *next_serial)
{
	struct exited_sum *sum = find_sum(sums, process->published, next_serial);

	row_builder_absorb(&sum->row, process, events);
	sum->row.task.until_ns = max_u64(sum->row.task.until_ns, process->task.until_ns);
	sum->info.members.gone++;
	if (sum->info.ppid != process->published->process->ppid)
		sum->info.ppid = 0;
}

void exited_sums_publish(struct exited_sums *sums, size_t *next, uint64_t serial, struct snapshot *snapshot)
{
	for (; *next < sums->sums.count; ++*next) {
		struct exited_sum *sum = sums->sums.items[*next];

		if (sum->row.task.serial >= serial)
			return;
		if (row_builder_is_due(&sum->row)) {
			snapshot->fresh_bytes +=
				row_builder_publish(&sum->row, snapshot->events, NULL) + sizeof sum->info;
			sum->row.published->process = row_copy_process_info(&sum->info);
		}
		vector_push(&snapshot->processes, row_retain(sum->row.published));
	}
}

void exited_sums_switch(struct exited_sums *sums, const struct event_list *from, const struct event_list *to)
{
	VECTOR_EACH (struct exited_sum, sum, &sums->sums)
		row_builder_switch(&sum->row, from, to);
}

void exited_sums_free(struct exited_sums *sums)
{
	VECTOR_EACH (struct exited_sum, sum, &sums->sums) {
		row_builder_reset(&sum->row);
		shared_text_release(sum->info.cgroup);
	}
	vector_free_items(&sums->sums);
	key_map_free(&sums->by_key);
}
