#include "src/os/proc_stat.h"

#include <unistd.h>

#include "src/base/alloc.h"
#include "src/os/procfs.h"

/* Not through libproc2's procps_pids_select(), which in version 4.0.6 leaks a descriptor at each call. */
bool proc_stat_read(pid_t pid, struct process_stat *stat)
{
	int fd = procfs_open("%d/stat", pid);

	if (fd < 0)
		return false;
	bool exists = proc_stat_read_fd(pid, fd, stat);

	close(fd);
	return exists;
}

bool proc_stat_read_fd(pid_t pid, int stat_fd, struct process_stat *stat)
{
	uint64_t fields[STAT_RESIDENT_PAGES + 1] = { 0 };
	uint64_t cpu_ns = 0;
	uid_t uid = 0;
	char text[1024];

	/* The open file comes last: if it can still be read, the pid has not passed to another process. */
	if (!task_acct_read_process_cpu(pid, &cpu_ns) || !procfs_owner(pid, &uid) ||
	    !procfs_reread(stat_fd, text, sizeof text))
		return false;
	const char *name_end = procfs_parse_stat(text, fields, COUNT_OF(fields));

	/* A process that is being reaped shows no threads, and zeros for their figures. */
	if (!name_end || fields[STAT_THREADS] == 0)
		return false;
	*stat = (struct process_stat){ .start_ticks = fields[STAT_START_TIME],
		                       .state = name_end[2],
		                       .threads = (unsigned)fields[STAT_THREADS],
		                       .uid = uid,
		                       .parent = (pid_t)fields[STAT_PARENT],
		                       .resident_bytes = fields[STAT_RESIDENT_PAGES] * (uint64_t)getpagesize() };
	task_acct_set(&stat->acct, FIGURE_CPU_NS, cpu_ns);
	task_acct_set_faults(&stat->acct, fields[STAT_MINOR_FAULTS], fields[STAT_MAJOR_FAULTS]);
	task_acct_set_modes(&stat->acct, fields[STAT_USER_TIME], fields[STAT_KERNEL_TIME]);
	task_acct_set_modes(&stat->children, fields[STAT_CHILDREN_USER_TIME], fields[STAT_CHILDREN_KERNEL_TIME]);
	task_acct_set(&stat->children, FIGURE_CPU_NS,
	              (fields[STAT_CHILDREN_USER_TIME] + fields[STAT_CHILDREN_KERNEL_TIME]) * PROC_TICK_NS);
	task_acct_set_faults(&stat->children, fields[STAT_CHILDREN_MINOR_FAULTS], fields[STAT_CHILDREN_MAJOR_FAULTS]);
	return true;
}
