#include "src/os/pidfd.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/os/task_acct.h"

int pidfd_for(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

static int try_signal(pid_t pid, uint64_t start_ticks, int signal)
{
	struct thread_status status;
	int fd = pidfd_for(pid);
	int failure = 0;

	if (fd < 0)
		return errno;
	/* The start time is checked after the open, so the descriptor cannot be that of a newer process. */
	if (!task_acct_read_task(&(struct task){ .pid = pid, .start_ticks = start_ticks }, &status, NULL))
		failure = ESRCH;
	else if (syscall(SYS_pidfd_send_signal, fd, signal, NULL, 0) < 0)
		failure = errno;
	close(fd);
	return failure;
}

bool pidfd_signal(pid_t pid, uint64_t start_ticks, int signal, struct error *err)
{
	int failure = try_signal(pid, start_ticks, signal);

	if (failure == ESRCH)
		return error_set(err, "process %d has already exited; choose another", pid);
	if (failure == EPERM)
		return error_set(err, "process %d belongs to another user; run as that user or as root", pid);
	if (failure)
		return error_set(err, "cannot signal by pidfd (%s); use kill, or Linux 5.3 or later",
		                 strerror(failure));
	return true;
}
