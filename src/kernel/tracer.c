#include "src/kernel/tracer.h"

#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/kernel/diagnosis.h"
#include "src/kernel/procfs.h"

/* No signal has this number, so a task that we leave at such a stop by dying gets none. */
#define AT_SYSTEM_CALL (SIGTRAP | 0x80)

static long trace(int request, pid_t tid, long data)
{
	return syscall(SYS_ptrace, request, tid, 0L, data);
}

bool tracer_seize(pid_t pid, struct error *err)
{
	long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |
	               PTRACE_O_TRACESYSGOOD;

	return trace(PTRACE_SEIZE, pid, options) == 0 || diagnosis_no_ptrace(errno, err);
}

/* The linker makes its own tables read-only once it has loaded everything, and before it runs any constructor. */
static bool has_loaded(pid_t tid)
{
	struct __ptrace_syscall_info call = { 0 };

	return syscall(SYS_ptrace, PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call) > 0 &&
	       call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_mprotect && call.entry.args[2] == PROT_READ;
}

bool tracer_next(struct change *change)
{
	siginfo_t info = { 0 };

	/* A tracer hears of its tracees' stops without asking for WSTOPPED. */
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0 || info.si_pid == 0)
		return false;
	*change = (struct change){ .kind = CHANGE_EXIT, .tid = info.si_pid };
	if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)
		change->kind = info.si_status >> 8 == PTRACE_EVENT_EXEC                      ? CHANGE_EXEC
		               : info.si_status == AT_SYSTEM_CALL && has_loaded(info.si_pid) ? CHANGE_LOADED
		                                                                             : CHANGE_HELD;
	return true;
}

void tracer_resume(const struct change *change, bool steps)
{
	int event = change->wait_status >> 16;
	int signal = WSTOPSIG(change->wait_status);

	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		trace(PTRACE_LISTEN, change->tid, 0); /* Job control stopped it: it stays so until SIGCONT. */
	else
		trace(steps ? PTRACE_SYSCALL : PTRACE_CONT, change->tid,
		      event || signal == AT_SYSTEM_CALL ? 0 : signal);
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

bool tracer_take(struct change *change)
{
	struct rusage used;

	if (change->kind != CHANGE_EXIT) {
		siginfo_t info = { 0 };

		/* Without WEXITED: a task that was killed meanwhile must come round again as an exit. */
		if (waitid(P_PID, (id_t)change->tid, &info, WSTOPPED | WNOHANG | __WALL) < 0 || info.si_pid == 0)
			return false;
		change->wait_status = info.si_status << 8;
		return true;
	}
	if (wait4(change->tid, &change->wait_status, WNOHANG | __WALL, &used) <= 0)
		return false;
	/* The id of a dead main thread comes back to life when another thread calls exec. */
	if (WIFSTOPPED(change->wait_status)) {
		tracer_resume(change, false);
		return false;
	}
	usage_set(&change->usage, USAGE_CPU_NS, timeval_ns(used.ru_utime) + timeval_ns(used.ru_stime));
	usage_set(&change->usage, USAGE_SWITCHES, (uint64_t)(used.ru_nvcsw + used.ru_nivcsw));
	usage_set_faults(&change->usage, (uint64_t)used.ru_minflt, (uint64_t)used.ru_majflt);
	return true;
}

bool tracer_has_linker(pid_t pid)
{
	ElfW(auxv_t) facts[64] = { 0 };

	procfs_read((char *)facts, sizeof facts, "%d/auxv", pid);
	for (size_t i = 0; i < COUNT_OF(facts); i++)
		if (facts[i].a_type == AT_BASE)
			return facts[i].a_un.a_val != 0;
	return false;
}
