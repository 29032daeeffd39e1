#include "src/kernel/tracer.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/kernel/diagnosis.h"

static long trace(int request, pid_t tid, long data)
{
	return syscall(SYS_ptrace, request, tid, 0L, data);
}

bool tracer_seize(pid_t pid, struct error *err)
{
	long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;

	return trace(PTRACE_SEIZE, pid, options) == 0 || diagnosis_no_ptrace(errno, err);
}

bool tracer_next(struct change *change)
{
	siginfo_t info = { 0 };

	/* A tracer hears of its tracees' stops without asking for WSTOPPED. */
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0 || info.si_pid == 0)
		return false;
	*change = (struct change){ .kind = CHANGE_EXIT, .tid = info.si_pid };
	if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)
		change->kind = info.si_status >> 8 == PTRACE_EVENT_EXEC ? CHANGE_EXEC : CHANGE_HELD;
	return true;
}

static void resume(pid_t tid, int wait_status)
{
	int event = wait_status >> 16;
	int signal = WSTOPSIG(wait_status);

	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		trace(PTRACE_LISTEN, tid, 0); /* Job control stopped it: it stays so until SIGCONT. */
	else
		trace(PTRACE_CONT, tid, event ? 0 : signal);
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

bool tracer_release(struct change *change)
{
	struct rusage used;

	if (change->kind != CHANGE_EXIT) {
		siginfo_t info = { 0 };

		/* Without WEXITED: a task that was killed meanwhile must come round again as an exit. */
		if (waitid(P_PID, (id_t)change->tid, &info, WSTOPPED | WNOHANG | __WALL) < 0 || info.si_pid == 0)
			return false;
		resume(change->tid, info.si_status << 8);
		return true;
	}
	if (wait4(change->tid, &change->wait_status, WNOHANG | __WALL, &used) <= 0)
		return false;
	/* The id of a dead main thread comes back to life when another thread calls exec. */
	if (WIFSTOPPED(change->wait_status)) {
		resume(change->tid, change->wait_status);
		return false;
	}
	usage_set(&change->usage, USAGE_CPU_NS, timeval_ns(used.ru_utime) + timeval_ns(used.ru_stime));
	usage_set(&change->usage, USAGE_SWITCHES, (uint64_t)(used.ru_nvcsw + used.ru_nivcsw));
	usage_set_faults(&change->usage, (uint64_t)used.ru_minflt, (uint64_t)used.ru_majflt);
	return true;
}
