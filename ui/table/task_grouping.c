#include "ui/table/task_grouping.h"

#include <stdio.h>
#include <string.h>

#include "src/model/group.h"

static struct group_key name_and_cgroup_of(const struct row *row)
{
	struct group_key key = { .detail = row->process->cgroup ? row->process->cgroup : "unknown" };

	group_name_of(&row->task, row->process, key.name);
	return key;
}

static struct group_key cpu_of(const struct row *row)
{
	struct group_key key = { 0 };

	snprintf(key.name, sizeof key.name, "%d", row->task.processor);
	return key;
}

const struct task_grouping task_grouping_by_name_and_cgroup = { "name", "cgroup", name_and_cgroup_of };
const struct task_grouping task_grouping_by_cpu = { "cpu", NULL, cpu_of };

int task_grouping_compare(const struct group_key *a, const struct group_key *b)
{
	int order = strverscmp(a->name, b->name);

	return order ? order : strcmp(a->detail ? a->detail : "", b->detail ? b->detail : "");
}
