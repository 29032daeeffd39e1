#include "src/perf/doctor_checks.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/os/fd_limit.h"
#include "src/os/locked_memory.h"
#include "src/os/pidfd.h"
#include "src/os/procfs.h"
#include "src/os/ptrace.h"
#include "src/os/tracepoints.h"
#include "src/perf/diagnosis.h"
#include "src/perf/perf.h"
#include "src/perf/probes/probe_overhead.h"
#include "src/perf/sample_event.h"
#include "src/perf/session.h"

typedef bool check_on_child(pid_t child, struct error *result);

/*
 * Runs a check on a child. The kernel guards an undumpable child as it does another user's process, so no stranger's
 * process has to be touched.
 */
static bool with_child(bool is_undumpable, check_on_child *check, struct error *result)
{
	int ready[2];
	char nothing = 0;

	if (pipe(ready) < 0)
		return error_set(result, "cannot make a pipe for the trial (%s); raise ulimit -n", strerror(errno));
	pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_DUMPABLE, !is_undumpable);
		close(ready[1]);
		for (;;)
			pause();
	}
	close(ready[1]);
	bool works = child > 0 && read(ready[0], &nothing, 1) == 0
	                     ? check(child, result)
	                     : error_set(result, "cannot fork for the trial (%s); raise ulimit -u", strerror(errno));

	close(ready[0]);
	if (child > 0) {
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
	return works;
}

static bool try_process_list(struct error *result)
{
	if (!procfs_is_ours())
		return diagnosis_foreign_proc(result);
	return !procfs_hides_tasks() || diagnosis_hidden_tasks(result);
}

static bool try_wait_time(struct error *result)
{
	return task_acct_is_available(FIGURE_WAIT_NS) ||
	       error_set(result, "there is no /proc/PID/schedstat; use a kernel built with CONFIG_SCHED_INFO");
}

static bool try_counters(struct error *result)
{
	int refusal = perf_try(perf_task_clock(), SCOPE_USER, PERF_SELF);

	return !refusal || diagnosis_no_perf(refusal, result);
}

static bool try_kernel_mode(struct error *result)
{
	return try_counters(result) &&
	       (perf_try(perf_task_clock(), SCOPE_BOTH, PERF_SELF) == 0 || diagnosis_no_kernel_mode(result));
}

static bool try_hardware(struct error *result)
{
	return try_counters(result) && (diagnosis_has_pmu() || diagnosis_no_pmu(result));
}

static bool try_tracepoints(struct error *result)
{
	return tracepoints_check(result) && try_kernel_mode(result);
}

static bool try_cpus(struct error *result)
{
	int refusal = perf_try_cpu_permission();

	return !refusal || diagnosis_no_cpus(refusal, result);
}

static bool count_child(pid_t child, struct error *result)
{
	int refusal = perf_try(perf_task_clock(), SCOPE_USER, perf_on_thread(child));

	return !refusal || diagnosis_no_session(refusal, result);
}

static bool try_other_users(struct error *result)
{
	return with_child(true, count_child, result);
}

static bool try_task_events(struct error *result)
{
	struct event_list no_events = { 0 };
	struct session *session = session_open(PERF_SELF, &no_events, SESSION_TASK_EVENTS);

	if (!session)
		return diagnosis_no_session(errno, result);
	bool works = session_has_task_events(session);

	session_close(session);
	return works || diagnosis_no_locked_memory(result);
}

static bool try_samples(struct error *result)
{
	struct sampling sampling = { .event = { .scope = SCOPE_USER, .is_clock = true, .part_count = 1 },
		                     .frequency = DEFAULT_FREQUENCY };
	struct sample_event_setup setup = { &sampling, .place = PERF_SELF, .counts = &(struct buffer_counts){ 0 } };

	sampling.event.code = sampling.event.parts[0].code = perf_task_clock();
	locked_memory_init(); /* Raises the soft limit, as a profile does. */
	if (!try_counters(result) ||
	    !sample_layout_fit(&sampling, sample_layout_ideal_bytes(&sampling) / 4, &setup.layout, result))
		return false;
	struct sample_event *tap = sample_event_open(&setup, false);

	if (!tap)
		return diagnosis_no_samples(&sampling.event, errno, result);
	sample_event_close(tap);
	return true;
}

static bool try_kernel_names(struct error *result)
{
	char text[4096];

	if (!try_kernel_mode(result))
		return false;
	for (char *line = procfs_read(text, sizeof text, "kallsyms") ? text : NULL; line; line = strchr(line + 1, '\n'))
		if (strtoull(line, NULL, 16))
			return true;
	return diagnosis_hidden_kernel(result);
}

static bool try_probes(enum probe_method method, struct error *result)
{
	struct event_list no_events = { 0 };
	struct probe_context context = { 0 };
	struct probe_overhead overhead = { &context, .request = &(struct call_request){ .events = &no_events } };
	int refusal = probe_overhead_try(&overhead, method);

	uprobe_finish_closing(&context.closer);
	worker_close_pool(&context.workers);
	error_set(result, "a call costs about %.0f us", 2.0 * (double)overhead.methods[method].hit_ns / NS_PER_US);
	return !refusal || diagnosis_no_probes(method == PROBE_UPROBE, refusal, result);
}

static bool try_breakpoints(struct error *result)
{
	return try_probes(PROBE_BREAKPOINT, result);
}

static bool try_uprobes(struct error *result)
{
	return try_probes(PROBE_UPROBE, result);
}

static bool try_thread_inheritance(struct error *result)
{
	struct event_list no_events = { 0 };

	if (!try_counters(result))
		return false;
	struct session *session = session_open(PERF_SELF, &no_events, SESSION_WITH_THREADS);
	bool works = session != NULL;

	session_close(session);
	return works || error_set(result, "this kernel cannot make threads alone inherit a counter; use Linux 5.13 or "
	                                  "later");
}

static bool read_system_call(pid_t child, struct error *result)
{
	char text[256];

	return procfs_read(text, sizeof text, "%d/syscall", child) || ptrace_explain_refusal(errno, result);
}

/* Yama lets anybody inspect their own children, so here the child inspects its parent. */
static bool try_blocked_in(struct error *result)
{
	int wait_status = 0;
	pid_t child = fork();

	if (child == 0)
		_exit(read_system_call(getppid(), result) ? 0 : EACCES);
	if (child < 0 || waitpid(child, &wait_status, 0) < 0)
		return error_set(result, "cannot fork for the trial (%s); raise ulimit -u", strerror(errno));
	return wait_status == 0 || (read_system_call(getpid(), result) && ptrace_explain_refusal(EACCES, result));
}

static bool try_follow_exact(struct error *result)
{
	return with_child(false, ptrace_seize, result);
}

static bool try_signals(struct error *result)
{
	struct thread_status status = { 0 };

	task_acct_read_status(getpid(), getpid(), &status, NULL);
	return pidfd_signal(getpid(), status.start_ticks, 0, result);
}

static bool try_descriptors(struct error *result)
{
	enum {
		PER_THREAD = 8,
		ENOUGH_THREADS = 500
	};

	fd_limit_raise();
	uint64_t threads = fd_limit_for_counters() / PER_THREAD;

	error_set(result, "enough for %" PRIu64 " threads with %d events each", threads, PER_THREAD);
	return threads >= ENOUGH_THREADS ||
	       error_set(result, "the limit on open files is only %s; raise the hard limit (ulimit -Hn)",
	                 result->message);
}

const struct doctor_check doctor_checks[] = {
	{ "kernel", "a supported version of Linux", diagnosis_check_kernel },
	{ "processes", "every user's processes are listed", try_process_list },
	{ "wait-time", "time spent waiting for a CPU", try_wait_time },
	{ "counters", "perf counters on your own threads", try_counters },
	{ "kernel-mode", "counts include what the kernel does for a thread", try_kernel_mode },
	{ "hardware", "IPC, cycles, cache misses and branch misses", try_hardware },
	{ "tracepoints", "events such as sched:sched_switch, and the syscalls set", try_tracepoints },
	{ "cpus", "counters on whole CPUs (-C)", try_cpus },
	{ "other-users", "perf counters on other users' threads", try_other_users },
	{ "samples", "profiles, with whole stacks", try_samples },
	{ "kernel-names", "the kernel's functions in profiles", try_kernel_names },
	{ "off-cpu", "every wait timed, with the kernel's frames (--off-cpu)", try_kernel_mode },
	{ "breakpoints", "single calls of a function with a few exits", try_breakpoints },
	{ "uprobes", "single calls of any function, or of many", try_uprobes },
	{ "new-threads", "a named target's new threads are seen at once", try_task_events },
	{ "short-threads", "user-mode totals include threads too short to catch", try_thread_inheritance },
	{ "blocked-in", "the system call in which a thread is blocked", try_blocked_in },
	{ "follow-exact", "--follow exact", try_follow_exact },
	{ "signals", "sending a signal by pidfd", try_signals },
	{ "descriptors", "open files for the counters", try_descriptors },
	{ NULL, NULL, NULL },
};
