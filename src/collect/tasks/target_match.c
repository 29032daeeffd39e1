#include "src/collect/tasks/target_match.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "src/model/row.h"
#include "src/os/cgroup.h"
#include "src/os/fd_limit.h"
#include "src/os/procfs.h"
#include "src/os/sysfs.h"
#include "src/perf/diagnosis.h"
#include "src/perf/perf.h"

static bool check_id(const struct target *target, pid_t id, struct error *err)
{
	const char *noun = target->kind == TARGET_THREADS ? "thread" : "process";
	pid_t pid = 0;
	pid_t parent = 0;

	if (procfs_lineage(id, &pid, &parent))
		return pid == id || target->kind == TARGET_THREADS ||
		       error_set(err, "%d is a thread of process %d; use -t %d or -p %d", id, pid, id, pid);
	/* Signal 0 sends nothing; it only tells whether the id is in use. */
	if (kill(id, 0) < 0 && errno == ESRCH)
		return error_set(err, "there is no %s %d; run pfmtop without a target to see what is running", noun,
		                 id);
	diagnosis_hidden_tasks(err);
	return error_set(err, "cannot see %s %d: %s", noun, id, err->message);
}

static bool check_cpus(const struct id_list *cpus, struct error *err)
{
	struct id_list present = { 0 };
	bool valid = sysfs_list_cpus("present", &present) ||
	             error_set(err, "/sys does not list the CPUs; mount it with: mount -t sysfs sysfs /sys");

	for (size_t i = 0; valid && i < cpus->count; i++)
		valid = id_list_contains(&present, cpus->ids[i]) ||
		        error_set(err, "there is no CPU %d; this machine's go up to %d%s", cpus->ids[i],
		                  present.ids[present.count - 1],
		                  cpus->ids[i] < present.ids[present.count - 1] ? ", with gaps that lscpu shows" : "");
	id_list_free(&present);
	int refusal = valid ? perf_try_cpu_permission() : 0;

	return valid && (!refusal || diagnosis_no_cpus(refusal, err));
}

bool target_match_check(const struct target *target, struct error *err)
{
	if (!fd_limit_check_free(err))
		return false;
	if (target->kind == TARGET_CPUS)
		return check_cpus(&target->cpus, err);
	if (!procfs_is_ours())
		return diagnosis_foreign_proc(err);
	for (size_t i = 0; i < target->ids.count; i++)
		if (!check_id(target, target->ids.ids[i], err))
			return false;
	if (target->kind != TARGET_CGROUP)
		return true;
	char *folder = cgroup_locate(target->cgroup, err);
	bool found = folder != NULL;

	free(folder);
	return found;
}

bool target_match_process(const struct target *target, pid_t pid)
{
	char name[TASK_NAME_SIZE];
	uid_t uid = 0;

	if (target->kind == TARGET_USER)
		return procfs_owner(pid, &uid) && uid == target->uid;
	return target->kind == TARGET_ALL ||
	       (target->names.count > 0 && procfs_read_name(pid, name, sizeof name) && target_has_name(target, name));
}

void target_match_list_by_name(const char *name, struct id_list *pids)
{
	char actual[TASK_NAME_SIZE];
	struct id_list all = { 0 };

	procfs_list_processes(&all);
	for (size_t i = 0; i < all.count; i++)
		if (procfs_read_name(all.ids[i], actual, sizeof actual) && target_name_fits(actual, name))
			id_list_push(pids, all.ids[i]);
	id_list_free(&all);
}
