#include "src/os/task_acct.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/procfs.h"

enum {
	PF_EXITING = 0x4
};

void task_acct_set(struct task_acct *usage, enum figure_id item, uint64_t amount)
{
	usage->amounts[item] = amount;
	usage->known |= FIGURE_BIT(item);
}

void task_acct_set_faults(struct task_acct *usage, uint64_t minor, uint64_t major)
{
	task_acct_set(usage, FIGURE_MINOR_FAULTS, minor);
	task_acct_set(usage, FIGURE_MAJOR_FAULTS, major);
	task_acct_set(usage, FIGURE_FAULTS, minor + major);
}

bool task_acct_has(const struct task_acct *usage, enum figure_id item)
{
	return item != FIGURE_NONE && (usage->known & FIGURE_BIT(item));
}

struct count task_acct_between(const struct task_acct *before, const struct task_acct *after, enum figure_id item,
                               uint64_t cpu_ns)
{
	if (!task_acct_has(before, item) || !task_acct_has(after, item) || after->amounts[item] < before->amounts[item])
		return count_unknown(VALUE_NOT_COUNTED, cpu_ns);
	return count_exact((double)(after->amounts[item] - before->amounts[item]), cpu_ns);
}

static bool parse_status(char *text, struct thread_status *status, struct task_acct *usage)
{
	uint64_t fields[STAT_PROCESSOR + 1] = { 0 };
	char *name = strchr(text, '(');
	char *name_end = procfs_parse_stat(text, fields, COUNT_OF(fields));

	if (!name || !name_end)
		return false;
	*name_end = '\0';
	text_copy_clean(status->name, sizeof status->name, name + 1);
	status->state = name_end[2];
	status->exiting = fields[STAT_FLAGS] & PF_EXITING;
	status->processor = (int)fields[STAT_PROCESSOR];
	status->start_ticks = fields[STAT_START_TIME];
	if (usage)
		task_acct_set_faults(usage, fields[STAT_MINOR_FAULTS], fields[STAT_MAJOR_FAULTS]);
	return true;
}

bool task_acct_read_status(pid_t pid, pid_t tid, struct thread_status *status, struct task_acct *usage)
{
	char text[1024];

	/* Not through libproc2, which answers for the whole process when asked about one thread. */
	return procfs_read(text, sizeof text, "%d/task/%d/stat", pid, tid) && parse_status(text, status, usage);
}

bool task_acct_read_task(const struct task *task, struct thread_status *status, struct task_acct *usage)
{
	return task_acct_read_status(task->pid, task->tid ? task->tid : task->pid, status, usage) &&
	       status->start_ticks == task->start_ticks;
}

static void parse_schedstat(char *next, struct task_acct *usage)
{
	task_acct_set(usage, FIGURE_CPU_NS, strtoull(next, &next, 10));
	task_acct_set(usage, FIGURE_WAIT_NS, strtoull(next, &next, 10));
	task_acct_set(usage, FIGURE_TIMESLICES, strtoull(next, &next, 10));
}

bool task_acct_read_switches(pid_t pid, pid_t tid, uint64_t *switches, uint64_t *sleeps)
{
	char text[8192];
	uint64_t preemptions = 0;
	bool was_read = procfs_read(text, sizeof text, "%d/task/%d/status", pid, tid) &&
	                procfs_number(text, "voluntary_ctxt_switches", sleeps) &&
	                procfs_number(text, "nonvoluntary_ctxt_switches", &preemptions);

	*switches = was_read ? *sleeps + preemptions : 0;
	return was_read;
}

void task_acct_read_more(pid_t pid, pid_t tid, unsigned wanted, struct task_acct *usage)
{
	char text[8192];
	uint64_t number = 0;
	uint64_t sleeps = 0;

	wanted &= ~usage->known;
	if ((wanted & SCHEDSTAT_FIGURES) && procfs_read(text, sizeof text, "%d/task/%d/schedstat", pid, tid))
		parse_schedstat(text, usage);
	if ((wanted & FIGURE_BIT(FIGURE_MIGRATIONS)) && procfs_read(text, sizeof text, "%d/task/%d/sched", pid, tid)) {
		if (procfs_number(text, "se.nr_migrations", &number))
			task_acct_set(usage, FIGURE_MIGRATIONS, number);
		if (procfs_number(text, "nr_switches", &number))
			task_acct_set(usage, FIGURE_SWITCHES, number);
	}
	if ((wanted & ~usage->known & FIGURE_BIT(FIGURE_SWITCHES)) &&
	    task_acct_read_switches(pid, tid, &number, &sleeps))
		task_acct_set(usage, FIGURE_SWITCHES, number);
}

unsigned task_acct_open_files(pid_t pid, pid_t tid, struct task_acct_files *files)
{
	if (files->stat_fd)
		return 0;
	*files = (struct task_acct_files){ fd_limit_admit(procfs_open("%d/task/%d/stat", pid, tid)),
		                           fd_limit_admit(procfs_open("%d/task/%d/schedstat", pid, tid)) };
	return files->stat_fd > 0 && files->scheduler_fd > 0 ? 2 : 2 - task_acct_close_files(files);
}

unsigned task_acct_close_files(struct task_acct_files *files)
{
	if (!files->stat_fd)
		return 0;
	close(files->stat_fd);
	close(files->scheduler_fd);
	*files = (struct task_acct_files){ 0 };
	return 2;
}

bool task_acct_read_thread(const struct task *task, const struct task_acct_files *files, struct thread_status *status,
                           struct task_acct *usage)
{
	char text[1024];

	if (!files->stat_fd || !procfs_reread(files->stat_fd, text, sizeof text))
		return task_acct_read_task(task, status, usage);
	if (!parse_status(text, status, usage) || status->start_ticks != task->start_ticks)
		return false;
	if (procfs_reread(files->scheduler_fd, text, sizeof text))
		parse_schedstat(text, usage);
	return true;
}

bool task_acct_is_available(enum figure_id item)
{
	struct thread_status status;
	struct task_acct usage = { 0 };

	task_acct_read_status(getpid(), getpid(), &status, &usage);
	task_acct_read_more(getpid(), getpid(), FIGURE_BIT(item), &usage);
	return task_acct_has(&usage, item);
}

bool task_acct_read_process_cpu(pid_t pid, uint64_t *cpu_ns)
{
	/* The kernel's encoding of a process's CPU clock; clock_getcpuclockid() would cost a second system call. */
	clockid_t clock = (clockid_t)((~(unsigned)pid << 3) | 2);
	struct timespec time;

	if (clock_gettime(clock, &time) < 0)
		return false;
	*cpu_ns = clock_from_timespec(time);
	return true;
}

uint64_t task_acct_start_ns(uint64_t start_ticks)
{
	uint64_t since_boot = start_ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));

	return delta_u64(delta_u64(since_boot, clock_read(CLOCK_BOOTTIME)), clock_now());
}

uint64_t task_acct_lag_ns(void)
{
	struct timespec tick = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return clock_from_timespec(tick);
}

bool task_acct_read_modes(pid_t pid, pid_t tid, struct mode_ticks *ticks)
{
	uint64_t fields[STAT_KERNEL_TIME + 1] = { 0 };
	char text[1024];
	bool was_read = tid ? procfs_read(text, sizeof text, "%d/task/%d/stat", pid, tid)
	                    : procfs_read(text, sizeof text, "%d/stat", pid);

	if (!was_read || !procfs_parse_stat(text, fields, COUNT_OF(fields)))
		return false;
	*ticks = (struct mode_ticks){ fields[STAT_USER_TIME], fields[STAT_KERNEL_TIME] };
	return true;
}
