#include "src/os/ptrace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/os/procfs.h"
#include "src/os/worker.h"

/*
 * The stop signal of a system call. No real signal has this number, so a tracee gets none if pfmtop dies at such a
 * stop.
 */
#define AT_SYSTEM_CALL (SIGTRAP | 0x80)

enum {
	PROCESS_OPTIONS = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD,
	MAX_INTERPRETERS = 5, /* The kernel follows no longer chain of scripts. */
};

static long call_ptrace(int request, pid_t tid, long data)
{
	return syscall(SYS_ptrace, request, tid, 0L, data);
}

bool ptrace_explain_refusal(int error_number, struct error *why)
{
	int scope = procfs_setting("yama/ptrace_scope", 0);
	char status[1024];
	uint64_t tracer = 0;

	if (scope == 3)
		return error_set(why, "kernel.yama.ptrace_scope is 3, which forbids ptrace; lower it and reboot");
	if (scope > 0 && geteuid() != 0)
		return error_set(why, "kernel.yama.ptrace_scope is %d; run as root, or set it to 0 with sysctl", scope);
	if (error_number == EPERM && procfs_read(status, sizeof status, "self/status") &&
	    procfs_number(status, "TracerPid", &tracer) && tracer)
		return error_set(why, "a debugger is already tracing pfmtop and its children; run pfmtop outside it");
	if (error_number != EACCES && prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER)
		return error_set(why,
		                 "a seccomp filter refuses ptrace; allow it (with Docker, add --cap-add SYS_PTRACE)");
	if (error_number == EACCES || error_number == EPERM)
		return error_set(why, "this needs ptrace permission on the task; run as root or with CAP_SYS_PTRACE");
	return error_set(why, "this kernel does not offer it (%s); use a standard Linux kernel",
	                 strerror(error_number));
}

bool ptrace_seize(pid_t pid, struct error *err)
{
	return call_ptrace(PTRACE_SEIZE, pid, PROCESS_OPTIONS | PTRACE_O_TRACECLONE) == 0 ||
	       ptrace_explain_refusal(errno, err);
}

bool ptrace_seize_processes(pid_t pid)
{
	return call_ptrace(PTRACE_SEIZE, pid, PROCESS_OPTIONS) == 0 && call_ptrace(PTRACE_INTERRUPT, pid, 0) == 0;
}

static bool read_syscall_entry(pid_t tid, struct __ptrace_syscall_info *call)
{
	return syscall(SYS_ptrace, PTRACE_GET_SYSCALL_INFO, tid, sizeof *call, call) > 0 &&
	       call->op == PTRACE_SYSCALL_INFO_ENTRY;
}

static enum tracee_event_kind kind_of_system_call(pid_t tid)
{
	struct __ptrace_syscall_info call = { 0 };

	if (!read_syscall_entry(tid, &call))
		return TRACEE_STOPPED;
	if (call.entry.nr == SYS_execve || call.entry.nr == SYS_execveat)
		return TRACEE_BEFORE_EXEC;
	/*
	 * The dynamic linker makes its own tables read-only once it has loaded everything, and before any constructor
	 * runs.
	 */
	return call.entry.nr == SYS_mprotect && call.entry.args[2] == PROT_READ ? TRACEE_LIBRARIES_LOADED
	                                                                        : TRACEE_STOPPED;
}

bool ptrace_peek_event(struct tracee_event *event)
{
	siginfo_t info = { 0 };

	/* A tracer hears of its tracees' stops without asking for WSTOPPED. */
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0 || info.si_pid == 0)
		return false;
	*event = (struct tracee_event){ .kind = TRACEE_EXITED, .tid = info.si_pid };
	if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)
		event->kind = info.si_status >> 8 == PTRACE_EVENT_EXEC ? TRACEE_AFTER_EXEC
		              : info.si_status == AT_SYSTEM_CALL       ? kind_of_system_call(info.si_pid)
		                                                       : TRACEE_STOPPED;
	return true;
}

/* The signal that a stopped tracee was about to get, or 0. */
static int signal_of(const struct tracee_event *event)
{
	int signal = WSTOPSIG(event->wait_status);

	return event->wait_status >> 16 || signal == AT_SYSTEM_CALL ? 0 : signal;
}

void ptrace_resume(const struct tracee_event *event, bool steps)
{
	if (event->wait_status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(event->wait_status) != SIGTRAP)
		call_ptrace(PTRACE_LISTEN, event->tid, 0); /* Job control stopped it: it stays so until SIGCONT. */
	else
		call_ptrace(steps ? PTRACE_SYSCALL : PTRACE_CONT, event->tid, signal_of(event));
}

void ptrace_interrupt(pid_t tid)
{
	call_ptrace(PTRACE_INTERRUPT, tid, 0);
}

void ptrace_detach(const struct tracee_event *event)
{
	call_ptrace(PTRACE_DETACH, event->tid, signal_of(event));
}

pid_t ptrace_forked_child(const struct tracee_event *event)
{
	int ptrace_event = event->wait_status >> 16;
	unsigned long child = 0;

	if (ptrace_event == PTRACE_EVENT_FORK || ptrace_event == PTRACE_EVENT_VFORK)
		call_ptrace(PTRACE_GETEVENTMSG, event->tid, (long)&child);
	return (pid_t)child;
}

/* Reads a string from an open file, and closes that. */
static bool read_and_close(int fd, uint64_t offset, char text[PATH_MAX])
{
	ssize_t length = fd < 0 ? -1 : pread(fd, text, PATH_MAX - 1, (off_t)offset);

	if (fd >= 0)
		close(fd);
	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

struct exec_check {
	pid_t pid;
	uint64_t path_address; /* The first argument of execve, in the tracee's memory. */
	bool may_gain;
};

static bool program_may_gain(pid_t pid, uint64_t path_address)
{
	char name[PATH_MAX];
	char path[PATH_MAX + 64];
	struct stat process;
	struct stat file;

	snprintf(path, sizeof path, "/proc/%d", pid);
	if (stat(path, &process) < 0 || !read_and_close(procfs_open("%d/mem", pid), path_address, name))
		return true;
	const char *program = name;

	for (int i = 0; i < MAX_INTERPRETERS; i++) {
		/* A path like /proc/self/exe or /dev/fd/3 would name one of pfmtop's own files here. */
		if (strncmp(program, "/proc/", 6) == 0 || strncmp(program, "/dev/", 5) == 0)
			return true;
		snprintf(path, sizeof path, "/proc/%d/%s/%s", pid, *program == '/' ? "root" : "cwd", program);
		if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
			return false;
		if (((file.st_mode & S_ISUID) && file.st_uid != process.st_uid) ||
		    ((file.st_mode & S_ISGID) && file.st_gid != process.st_gid) ||
		    (process.st_uid != 0 && getxattr(path, "security.capability", NULL, 0) > 0))
			return true;
		if (!read_and_close(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0, name) ||
		    strncmp(name, "#!", 2) != 0)
			return false;
		char *interpreter = name + 2 + strspn(name + 2, " \t");

		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		program = interpreter;
	}
	return false;
}

static void check_exec(void *data)
{
	struct exec_check *check = data;

	check->may_gain = program_may_gain(check->pid, check->path_address);
}

bool ptrace_exec_may_gain_privileges(pid_t pid)
{
	struct __ptrace_syscall_info call = { 0 };
	struct worker_pool workers = { 0 };

	if (!read_syscall_entry(pid, &call) || call.entry.nr != SYS_execve)
		return true;
	struct exec_check check = { pid, call.entry.args[0], .may_gain = true };

	/* The check reads the tracee's memory and the program's file, and either can block. */
	worker_run(&workers, &(struct worker_job){ pid, 500 * NS_PER_MS, check_exec, NULL, &check, sizeof check });
	worker_close_pool(&workers);
	return check.may_gain;
}

bool ptrace_take_event(struct tracee_event *event)
{
	struct rusage used;

	if (event->kind != TRACEE_EXITED) {
		siginfo_t info = { 0 };

		/* Without WEXITED: a task that was killed meanwhile must come round again as an exit. */
		if (waitid(P_PID, (id_t)event->tid, &info, WSTOPPED | WNOHANG | __WALL) < 0 || info.si_pid == 0)
			return false;
		event->wait_status = info.si_status << 8;
		return true;
	}
	if (wait4(event->tid, &event->wait_status, WNOHANG | __WALL, &used) <= 0)
		return false;
	/* The id of a dead main thread comes back to life when another thread calls exec. */
	if (WIFSTOPPED(event->wait_status)) {
		ptrace_resume(event, false);
		return false;
	}
	task_acct_set_usage(&event->usage, &used);
	return true;
}

bool ptrace_has_dynamic_linker(pid_t pid)
{
	ElfW(auxv_t) auxv[64] = { 0 };
	char path[PATH_MAX];

	procfs_read((char *)auxv, sizeof auxv, "%d/auxv", pid);
	for (size_t i = 0; i < COUNT_OF(auxv); i++)
		if (auxv[i].a_type == AT_BASE && auxv[i].a_un.a_val)
			return true;
	/* The program may be the linker itself, as in "ld.so ./program". musl's is its C library. */
	const char *name = procfs_read_link(path, sizeof path, "%d/exe", pid) ? basename(path) : "";

	return strstr(name, ".so") && (strncmp(name, "ld", 2) == 0 || strncmp(name, "libc.", strlen("libc.")) == 0);
}
