#include "src/os/task_acct.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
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

enum keyed_for {
	FOR_THREADS = 1,
	FOR_PROCESSES = 2,
};

/* The figures that are a number on a line of one of the task's files. Those of one file must follow each other. */
static const struct {
	enum figure_id figure;
	unsigned tasks;
	const char *file, *key;
	uint64_t scale;
} keyed_figures[] = {
	{ FIGURE_READ_BYTES, FOR_THREADS | FOR_PROCESSES, "io", "read_bytes", 1 },
	{ FIGURE_WRITE_BYTES, FOR_THREADS | FOR_PROCESSES, "io", "write_bytes", 1 },
	{ FIGURE_SWAP, FOR_PROCESSES, "status", "VmSwap", 1024 },
	{ FIGURE_ANON, FOR_PROCESSES, "status", "RssAnon", 1024 },
	{ FIGURE_SLEEPS, FOR_THREADS, "status", "voluntary_ctxt_switches", 1 },
	{ FIGURE_MIGRATIONS, FOR_THREADS, "sched", "se.nr_migrations", 1 },
};

void task_acct_set(struct task_acct *acct, enum figure_id figure, uint64_t amount)
{
	acct->amounts[figure] = amount;
	acct->known |= FIGURE_BIT(figure);
}

void task_acct_set_faults(struct task_acct *acct, uint64_t minor, uint64_t major)
{
	task_acct_set(acct, FIGURE_MINOR_FAULTS, minor);
	task_acct_set(acct, FIGURE_MAJOR_FAULTS, major);
	task_acct_set(acct, FIGURE_FAULTS, minor + major);
}

void task_acct_set_modes(struct task_acct *acct, uint64_t user, uint64_t system)
{
	task_acct_set(acct, FIGURE_USER_NS, user * PROC_TICK_NS);
	task_acct_set(acct, FIGURE_SYSTEM_NS, system * PROC_TICK_NS);
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

void task_acct_set_usage(struct task_acct *acct, const struct rusage *used)
{
	task_acct_set(acct, FIGURE_CPU_NS, timeval_ns(used->ru_utime) + timeval_ns(used->ru_stime));
	task_acct_set(acct, FIGURE_USER_NS, timeval_ns(used->ru_utime));
	task_acct_set(acct, FIGURE_SYSTEM_NS, timeval_ns(used->ru_stime));
	task_acct_set(acct, FIGURE_RSS, 1024 * (uint64_t)used->ru_maxrss); /* Its peak. */
	/* The kernel counts these in blocks of 512 bytes, whatever the device. */
	task_acct_set(acct, FIGURE_READ_BYTES, 512 * (uint64_t)used->ru_inblock);
	task_acct_set(acct, FIGURE_WRITE_BYTES, 512 * (uint64_t)used->ru_oublock);
	task_acct_set(acct, FIGURE_SWITCHES, (uint64_t)(used->ru_nvcsw + used->ru_nivcsw));
	task_acct_set(acct, FIGURE_SLEEPS, (uint64_t)used->ru_nvcsw);
	task_acct_set_faults(acct, (uint64_t)used->ru_minflt, (uint64_t)used->ru_majflt);
}

void task_acct_copy(struct task_acct *to, const struct task_acct *from, unsigned figures)
{
	to->denied |= from->denied & figures;
	for (unsigned known = from->known & figures; known; known &= known - 1)
		task_acct_set(to, (enum figure_id)__builtin_ctz(known), from->amounts[__builtin_ctz(known)]);
}

bool task_acct_has(const struct task_acct *acct, enum figure_id figure)
{
	return figure != FIGURE_NONE && (acct->known & FIGURE_BIT(figure));
}

struct count task_acct_between(const struct task_acct *before, const struct task_acct *after, enum figure_id figure,
                               uint64_t cpu_ns)
{
	if (!task_acct_has(before, figure) || !task_acct_has(after, figure) ||
	    after->amounts[figure] < before->amounts[figure])
		return count_unknown(after->denied & FIGURE_BIT(figure) ? VALUE_DENIED : VALUE_NOT_COUNTED, cpu_ns);
	return count_exact((double)(after->amounts[figure] - before->amounts[figure]), cpu_ns);
}

struct count task_acct_since_birth(const struct task_acct *acct, enum figure_id figure, uint64_t cpu_ns)
{
	return task_acct_between(&(struct task_acct){ .known = ~0U }, acct, figure, cpu_ns);
}

static bool parse_status(char *text, struct thread_status *status, struct task_acct *acct)
{
	uint64_t fields[STAT_IO_WAIT + 1] = { 0 };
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
	if (!acct)
		return true;
	task_acct_set_faults(acct, fields[STAT_MINOR_FAULTS], fields[STAT_MAJOR_FAULTS]);
	task_acct_set_modes(acct, fields[STAT_USER_TIME], fields[STAT_KERNEL_TIME]);
	task_acct_set(acct, FIGURE_IO_WAIT_NS, fields[STAT_IO_WAIT] * PROC_TICK_NS);
	return true;
}

bool task_acct_read_status(pid_t pid, pid_t tid, struct thread_status *status, struct task_acct *acct)
{
	char text[1024];

	/* Not through libproc2, which answers for the whole process when asked about one thread. */
	return procfs_read(text, sizeof text, "%d/task/%d/stat", pid, tid) && parse_status(text, status, acct);
}

bool task_acct_read_task(const struct task *task, struct thread_status *status, struct task_acct *acct)
{
	return task_acct_read_status(task->pid, task->tid ? task->tid : task->pid, status, acct) &&
	       status->start_ticks == task->start_ticks;
}

static void parse_schedstat(char *next, struct task_acct *acct)
{
	task_acct_set(acct, FIGURE_CPU_NS, strtoull(next, &next, 10));
	task_acct_set(acct, FIGURE_WAIT_NS, strtoull(next, &next, 10));
	task_acct_set(acct, FIGURE_TIMESLICES, strtoull(next, &next, 10));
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

static void read_keyed_figures(pid_t pid, pid_t tid, unsigned wanted, struct task_acct *acct)
{
	const char *file_in_text = "";
	char text[8192];
	uint64_t number = 0;
	bool is_denied = false;

	for (size_t i = 0; i < COUNT_OF(keyed_figures); i++) {
		const char *file = keyed_figures[i].file;
		enum figure_id figure = keyed_figures[i].figure;

		if (!(wanted & FIGURE_BIT(figure)) || !(keyed_figures[i].tasks & (tid ? FOR_THREADS : FOR_PROCESSES)))
			continue;
		if (strcmp(file, file_in_text) != 0) {
			bool was_read = tid ? procfs_read(text, sizeof text, "%d/task/%d/%s", pid, tid, file)
			                    : procfs_read(text, sizeof text, "%d/%s", pid, file);

			is_denied = !was_read && (errno == EACCES || errno == EPERM);
			if (!was_read)
				*text = '\0';
			file_in_text = file;
		}
		acct->denied |= is_denied ? FIGURE_BIT(figure) : 0;
		if (procfs_number(text, keyed_figures[i].key, &number))
			task_acct_set(acct, figure, number * keyed_figures[i].scale);
		/* The sched file has the context switches too, which saves reading the status file for them. */
		if (figure == FIGURE_MIGRATIONS && procfs_number(text, "nr_switches", &number))
			task_acct_set(acct, FIGURE_SWITCHES, number);
	}
}

void task_acct_read_more(pid_t pid, pid_t tid, unsigned wanted, struct task_acct *acct)
{
	char text[256];
	uint64_t switches = 0;
	uint64_t sleeps = 0;

	wanted &= ~(acct->known | acct->denied);
	if (tid && (wanted & SCHEDSTAT_FIGURES) && procfs_read(text, sizeof text, "%d/task/%d/schedstat", pid, tid))
		parse_schedstat(text, acct);
	read_keyed_figures(pid, tid, wanted, acct);
	if (tid && (wanted & ~acct->known & FIGURE_BIT(FIGURE_SWITCHES)) &&
	    task_acct_read_switches(pid, tid, &switches, &sleeps))
		task_acct_set(acct, FIGURE_SWITCHES, switches);
}

unsigned task_acct_open_files(pid_t pid, pid_t tid, struct task_acct_files *files)
{
	if (files->stat_fd)
		return 0;
	*files = (struct task_acct_files){ fd_limit_admit(procfs_open("%d/task/%d/stat", pid, tid)),
		                           fd_limit_admit(procfs_open("%d/task/%d/schedstat", pid, tid)) };
	return files->stat_fd > 0 && files->schedstat_fd > 0 ? 2 : 2 - task_acct_close_files(files);
}

unsigned task_acct_close_files(struct task_acct_files *files)
{
	if (!files->stat_fd)
		return 0;
	close(files->stat_fd);
	close(files->schedstat_fd);
	*files = (struct task_acct_files){ 0 };
	return 2;
}

bool task_acct_read_thread(const struct task *task, const struct task_acct_files *files, struct thread_status *status,
                           struct task_acct *acct)
{
	char text[1024];

	if (!files->stat_fd || !procfs_reread(files->stat_fd, text, sizeof text))
		return task_acct_read_task(task, status, acct);
	if (!parse_status(text, status, acct) || status->start_ticks != task->start_ticks)
		return false;
	if (procfs_reread(files->schedstat_fd, text, sizeof text))
		parse_schedstat(text, acct);
	return true;
}

static bool has_boot_option(const char *option)
{
	char text[4096];
	char *position = NULL;

	if (!procfs_read(text, sizeof text, "cmdline"))
		return false;
	for (char *word = strtok_r(text, " \n", &position); word; word = strtok_r(NULL, " \n", &position))
		if (strcmp(word, option) == 0)
			return true;
	return false;
}

/* Delay accounting is on by default before Linux 5.14, which added the setting, and off from then on. */
static bool is_delay_accounting_on(void)
{
	struct utsname system;

	uname(&system);
	return procfs_setting("task_delayacct",
	                      strverscmp(system.release, "5.14") < 0 && !has_boot_option("nodelayacct"));
}

uint64_t task_acct_delays_since_ticks(void)
{
	struct thread_status own = { 0 };

	if (!is_delay_accounting_on())
		return UINT64_MAX;
	if (procfs_setting("task_delayacct", -1) >= 0 && !has_boot_option("delayacct"))
		task_acct_read_status(getpid(), getpid(), &own, NULL);
	return own.start_ticks;
}

bool task_acct_is_available(enum figure_id figure)
{
	struct thread_status status;
	struct task_acct acct = { 0 };

	/* Without delay accounting, the stat file shows a wait for I/O of 0. */
	if (figure == FIGURE_IO_WAIT_NS)
		return is_delay_accounting_on();
	task_acct_read_status(getpid(), getpid(), &status, &acct);
	task_acct_read_more(getpid(), figure_is_level(figure) ? 0 : getpid(), FIGURE_BIT(figure), &acct);
	return figure == FIGURE_RSS || task_acct_has(&acct, figure);
}

bool task_acct_explain_missing(enum figure_id figure, struct error *why)
{
	if (figure == FIGURE_IO_WAIT_NS && procfs_setting("task_delayacct", -1) == 0)
		return error_set(why, "the kernel's delay accounting is off; as root, run sysctl "
		                      "kernel.task_delayacct=1, which applies to the tasks that start afterwards");
	return error_set(why, "this kernel does not account it; use one that is built with %s",
	                 figure == FIGURE_IO_WAIT_NS ? "CONFIG_TASK_DELAY_ACCT, and booted without nodelayacct"
	                 : figure == FIGURE_WAIT_NS  ? "CONFIG_SCHED_INFO"
	                 : figure == FIGURE_SWAP     ? "CONFIG_SWAP"
	                                             : "CONFIG_TASK_IO_ACCOUNTING");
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
