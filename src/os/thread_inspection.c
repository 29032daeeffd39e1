#include "src/os/thread_inspection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/blocked_call.h"
#include "src/os/procfs.h"
#include "src/os/ptrace.h"
#include "src/os/task_acct.h"

static const char calls_on_a_descriptor[] =
	" read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 recvfrom recvmsg recvmmsg sendto "
	"sendmsg sendmmsg accept accept4 connect epoll_wait epoll_pwait epoll_pwait2 ioctl fcntl flock fsync fdatasync "
	"sync_file_range syncfs fallocate ftruncate getdents64 sendfile splice tee vmsplice copy_file_range "
	"io_uring_enter mq_timedsend mq_timedreceive ";

static void describe_system_call(const struct task *task, const struct blocked_call *call, char *text, size_t size)
{
	const char *name = blocked_call_name(call);
	uint64_t argument = call->arguments[0];
	char word[64];
	char file[256];

	if (!name) {
		text_append(text, size, " in system call %ld", call->number);
		return;
	}
	text_append(text, size, " in %s", name);
	snprintf(word, sizeof word, " %s ", name);
	if (strncmp(name, "futex", strlen("futex")) == 0) {
		text_append(text, size, " 0x%" PRIx64, argument);
	} else if (strstr(calls_on_a_descriptor, word)) {
		text_append(text, size, " on fd %d", (int)argument);
		if (procfs_read_link(file, sizeof file, "%d/task/%d/fd/%d", task->pid, task->tid, (int)argument))
			text_append(text, size, " (%s)", file);
	}
}

static void describe_blocking(const struct task *task, struct inspection *inspection)
{
	char activity[sizeof inspection->activity] = "blocked";
	char text[BLOCKED_CALL_TEXT_SIZE];
	struct blocked_call call = { .number = -1 };

	if (procfs_read(text, sizeof text, "%d/task/%d/syscall", task->pid, task->tid)) {
		if (!blocked_call_parse(text, &call)) /* The thread has just woken. */
			strcpy(activity, "running");
		else if (call.number >= 0)
			describe_system_call(task, &call, activity, sizeof activity);
	} else {
		struct error why;

		ptrace_explain_refusal(errno, &why);
		snprintf(inspection->activity_refusal, sizeof inspection->activity_refusal, "%.255s", why.message);
	}
	if (call.number < 0 && procfs_read(text, sizeof text, "%d/task/%d/wchan", task->pid, task->tid) && *text &&
	    strcmp(text, "0") != 0)
		text_append(activity, sizeof activity, " in the kernel's %s", text);
	text_copy_clean(inspection->activity, sizeof inspection->activity, activity);
}

static void read_affinity(const struct task *task, struct inspection *inspection)
{
	char status[8192];
	const char *list = procfs_read(status, sizeof status, "%d/task/%d/status", task->pid, task->tid)
	                           ? procfs_field(status, "Cpus_allowed_list")
	                           : NULL;

	if (list)
		snprintf(inspection->affinity, sizeof inspection->affinity, "%.*s", (int)strcspn(list, "\n"), list);
}

void thread_inspection_read(const struct task *task, struct inspection *inspection)
{
	struct thread_status status;

	*inspection = (struct inspection){ .task = *task };
	if (!task_acct_read_task(task, &status, NULL) || status.exiting)
		return;
	if (status.state == 'R')
		strcpy(inspection->activity, "running");
	else if (status.state == 'T')
		strcpy(inspection->activity, "stopped by a signal");
	else if (status.state == 't')
		strcpy(inspection->activity, "stopped by its tracer");
	else
		describe_blocking(task, inspection);
	read_affinity(task, inspection);
}
