#include "src/waits/cpu_rivals.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/os/task_acct.h"

/* A task that uses less than this share of a CPU is nobody's rival. */
static const double least_use = 0.05;
static const uint64_t scan_period_ns = 100 * NS_PER_MS;
/* After a longer pause, the first scan only sets the marks for the next. */
static const uint64_t longest_pause_ns = 10 * NS_PER_SECOND;

/* A process or a thread, with its use of the CPUs between the last two scans. */
struct cpu_user {
	pid_t pid, id;
	uint64_t cpu_ns, scanned_ns;
	double use; /* In CPUs. */
	struct thread_status status; /* Of a busy thread. */
};

void cpu_rivals_open(struct cpu_rivals *rivals)
{
	rivals->allowance = (struct allowance){ 0.002, .most_ns = 100.0 * NS_PER_MS };
}

static void drop_unscanned(struct id_map *users, uint64_t scan_ns)
{
	ID_MAP_EACH (struct cpu_user, user, users) {
		if (user->scanned_ns != scan_ns) {
			id_map_remove(users, user->id, user);
			free(user);
		}
	}
}

void cpu_rivals_close(struct cpu_rivals *rivals)
{
	drop_unscanned(&rivals->processes, 0);
	drop_unscanned(&rivals->threads, 0);
}

static struct cpu_user *update(struct id_map *users, pid_t pid, pid_t id, uint64_t cpu_ns, uint64_t now_ns)
{
	struct cpu_user *user = id_map_find(users, id);

	if (!user) {
		user = alloc_zeroed(1, sizeof *user);
		id_map_put(users, id, user);
	}
	bool has_mark = user->scanned_ns && user->pid == pid && now_ns - user->scanned_ns < longest_pause_ns;

	*user = (struct cpu_user){
		pid, id, cpu_ns, now_ns,
		.use = has_mark ? (double)delta_u64(user->cpu_ns, cpu_ns) / (double)(now_ns - user->scanned_ns) : 0
	};
	return user;
}

static void scan_threads(struct cpu_rivals *rivals, const struct cpu_user *process)
{
	struct id_list tids = { 0 };

	procfs_list_threads(process->pid, &tids);
	for (size_t i = 0; i < tids.count; i++) {
		struct task_acct acct = { 0 };

		task_acct_read_more(process->pid, tids.ids[i], FIGURE_BIT(FIGURE_CPU_NS), &acct);
		struct cpu_user *thread = update(&rivals->threads, process->pid, tids.ids[i],
		                                 acct.amounts[FIGURE_CPU_NS], process->scanned_ns);

		thread->use = tids.count == 1 ? process->use : thread->use;
		if (thread->use >= least_use && !task_acct_read_status(thread->pid, thread->id, &thread->status, NULL))
			thread->use = 0;
	}
	id_list_free(&tids);
}

static void scan(struct cpu_rivals *rivals)
{
	struct id_list pids = { 0 };
	uint64_t cpu_ns = 0;
	uint64_t mark = 0;

	if (clock_now() - rivals->scanned_ns < scan_period_ns || !allowance_begin(&rivals->allowance, &mark))
		return;
	rivals->scanned_ns = clock_now();
	procfs_list_processes(&pids);
	for (size_t i = 0; i < pids.count; i++) {
		const struct cpu_user *process =
			task_acct_read_process_cpu(pids.ids[i], &cpu_ns)
				? update(&rivals->processes, pids.ids[i], pids.ids[i], cpu_ns, rivals->scanned_ns)
				: NULL;

		if (process && process->use >= least_use)
			scan_threads(rivals, process);
	}
	drop_unscanned(&rivals->processes, rivals->scanned_ns);
	drop_unscanned(&rivals->threads, rivals->scanned_ns);
	id_list_free(&pids);
	allowance_end(&rivals->allowance, mark);
}

const char *cpu_rivals_describe_affinity(pid_t pid, pid_t tid)
{
	char status[8192];
	char text[128];
	cpu_set_t allowed;

	if (sched_getaffinity(tid, sizeof allowed, &allowed) != 0 ||
	    CPU_COUNT(&allowed) >= sysconf(_SC_NPROCESSORS_ONLN))
		return NULL;
	const char *list = procfs_read(status, sizeof status, "%d/task/%d/status", pid, tid)
	                           ? procfs_field(status, "Cpus_allowed_list")
	                           : NULL;

	if (!list)
		return NULL;
	snprintf(text, sizeof text, "CPU%s %.*s", CPU_COUNT(&allowed) > 1 ? "s" : "", (int)strcspn(list, "\n"), list);
	return shared_text_create(text);
}

static int by_use(const void *first, const void *second)
{
	return ORDER((*(const struct cpu_user *const *)second)->use, (*(const struct cpu_user *const *)first)->use);
}

static struct wait *blame(const char *object, const struct cpu_user *rival)
{
	struct wait model = { .kind = WAIT_CPU, .object = object };

	if (rival)
		model.culprit = (struct culprit){ CULPRIT_RIVAL,       rival->pid,
			                          rival->id,           shared_text_create(rival->status.name),
			                          .is_inferred = true, .doing = wait_running };
	struct wait *wait = wait_create(&model);

	shared_text_release(model.culprit.name);
	return wait;
}

size_t cpu_rivals_find(struct cpu_rivals *rivals, pid_t pid, pid_t tid, double waiting_share,
                       struct wait_share shares[MAX_RIVALS])
{
	struct thread_status own;
	struct vector found = { 0 };
	double use = 0;
	size_t count = 0;

	scan(rivals);
	if (!task_acct_read_status(pid, tid, &own, NULL))
		return 0;
	ID_MAP_EACH (struct cpu_user, thread, &rivals->threads) {
		if (thread->id != tid && thread->use >= least_use && thread->status.processor == own.processor) {
			vector_push(&found, thread);
			use += thread->use;
		}
	}
	array_sort(found.items, found.count, sizeof *found.items, by_use);
	const char *object = cpu_rivals_describe_affinity(pid, tid);
	/* Tasks that are too short-lived or hidden may have taken the part of the wait that these cannot have. */
	double whole = use > waiting_share ? use : waiting_share;
	double left = 1;

	for (; use >= waiting_share / 2 && count < found.count && count < MAX_RIVALS - 1; count++) {
		const struct cpu_user *rival = found.items[count];

		shares[count] = (struct wait_share){ blame(object, rival), (float)(rival->use / whole), 1 };
		left -= rival->use / whole;
	}
	shares[count++] = (struct wait_share){ blame(object, NULL), (float)(left > 0 ? left : 0), 1 };
	shared_text_release(object);
	vector_free(&found);
	return count;
}
