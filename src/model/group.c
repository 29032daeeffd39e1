#include "src/model/group.h"

#include <string.h>

#include "src/base/text.h"

/* A serial has a mark, three bits for the kind, and the hash. It stays below 2^63, so that SQLite can hold it. */
enum {
	MARK_BIT = 62,
	HASH_BITS = 59,
};

const char *const group_by_names[GROUP_CHOICES] = { "process", "name", "user", "cgroup", "tree" };

uint64_t group_serial(enum group_by by, uint64_t hash)
{
	return UINT64_C(1) << MARK_BIT | (uint64_t)by << HASH_BITS | (hash & ((UINT64_C(1) << HASH_BITS) - 1));
}

enum group_by group_kind(uint64_t serial)
{
	return serial >> MARK_BIT == 1 ? (enum group_by)((serial - (UINT64_C(1) << MARK_BIT)) >> HASH_BITS)
	                               : GROUP_NONE;
}

void group_name_of(const struct task *process, const struct process_info *info, char name[TASK_NAME_SIZE])
{
	memcpy(name, process->name, TASK_NAME_SIZE);
	if (info->resident_bytes == 0 && info->cgroup && strcmp(info->cgroup, "/") == 0 && *name != '/')
		name[strcspn(name, "/")] = '\0';
}

bool group_is_nameless(const struct task *process, const struct process_info *info)
{
	return process->kind != ROW_PROCESS && !*info->user;
}

uint64_t group_serial_of(enum group_by by, const struct task *process, const struct process_info *info)
{
	char name[TASK_NAME_SIZE];

	if (by == GROUP_BY_NAME || by == GROUP_OF_GONE || group_is_nameless(process, info)) {
		group_name_of(process, info, name);
		return group_serial(by, text_hash(name));
	}
	if (by == GROUP_BY_CGROUP)
		return group_serial(by, info->cgroup ? text_hash(info->cgroup) : 0);
	return group_serial(by, by == GROUP_BY_USER ? info->uid : process->serial);
}

static void add_pid(struct id_list *pids, pid_t pid)
{
	if (id_list_contains(pids, pid))
		return;
	id_list_push(pids, pid);
	size_t place = pids->count - 1;

	for (; place > 0 && pids->ids[place - 1] > pid; place--)
		pids->ids[place] = pids->ids[place - 1];
	pids->ids[place] = pid;
}

void group_list_members(const struct task *group, const struct vector *processes, struct id_list *pids)
{
	enum group_by by = group_kind(group->serial);

	VECTOR_EACH (const struct row, row, processes) {
		if (row->task.kind != ROW_PROCESS || id_list_contains(pids, row->task.pid))
			continue;
		if (group_serial_of(by, &row->task, row->process) != group->serial &&
		    !(by == GROUP_BY_TREE && id_list_contains(pids, row->process->ppid)))
			continue;
		for (size_t i = 0; row->process->member_pids && i < row->process->member_pids->count; i++)
			add_pid(pids, row->process->member_pids->ids[i]);
		if (row->task.pid)
			add_pid(pids, row->task.pid);
	}
}
