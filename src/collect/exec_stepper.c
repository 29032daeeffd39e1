#include "src/collect/exec_stepper.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"

enum {
	/* Of all processes together: */
	MOST_STOPS = 20000,
	MOST_STOPS_OF_LAUNCHERS = 2000,
	MOST_PROGRAMS = 16,

	RELEASE_TRIES = 200,
	RELEASE_PAUSE_US = 500,
};

/* Programs whose job is to start another. None waits in a system call that tracing could make fail. */
static const char *const launchers[] = { "bash",  "chrt",    "dash",    "env",     "ionice",  "nice",
	                                 "nohup", "numactl", "prlimit", "setarch", "setpriv", "setsid",
	                                 "sh",    "stdbuf",  "taskset", "time",    "timeout" };

/* Only long pauses between stops count as waiting, so that a busy machine does not cut the start short. */
static const uint64_t shortest_wait_ns = 50 * NS_PER_MS, longest_waiting_ns = 500 * NS_PER_MS;

struct traced {
	pid_t pid;
	enum {
		TRACED_LAUNCHING, /* It runs a launcher's code, or ours. */
		TRACED_LOADING,
		TRACED_HELD,
	} phase;
	struct tracee_event stop; /* While it is held. */
	uint64_t held_ns; /* Since when. */
	bool is_first; /* It has not called exec yet, and is the command itself. */
};

struct exec_stepper {
	struct vector processes; /* Owned. Children come after their parents. */
	uint64_t resumed_ns, waited_ns; /* The former is when a process last went on; or 0. */
	unsigned stops, stops_of_launchers, programs;
	bool has_arrived; /* At a program that has the functions. */
};

static struct traced *find(const struct exec_stepper *startup, pid_t pid)
{
	VECTOR_EACH (struct traced, process, &startup->processes)
		if (process->pid == pid)
			return process;
	return NULL;
}

static struct traced *add(struct exec_stepper *startup, pid_t pid)
{
	struct traced *process = alloc_copy(&(struct traced){ .pid = pid }, sizeof *process);

	vector_push(&startup->processes, process);
	return process;
}

static void drop(struct exec_stepper *startup, struct traced *process)
{
	vector_remove(&startup->processes, process);
	free(process);
}

struct exec_stepper *exec_stepper_begin(pid_t pid)
{
	if (!ptrace_seize_processes(pid))
		return NULL;
	struct exec_stepper *startup = alloc_zeroed(1, sizeof *startup);

	add(startup, pid)->is_first = true;
	return startup;
}

bool exec_stepper_is_launcher(pid_t pid)
{
	char path[PATH_MAX];
	bool is_known = procfs_read_link(path, sizeof path, "%d/exe", pid);

	for (size_t i = 0; is_known && i < COUNT_OF(launchers); i++)
		if (strcmp(basename(path), launchers[i]) == 0)
			return true;
	return false;
}

static uint64_t present_wait_ns(const struct exec_stepper *startup)
{
	uint64_t pause_ns = startup->resumed_ns ? delta_u64(startup->resumed_ns, clock_now()) : 0;

	return pause_ns < shortest_wait_ns ? 0 : pause_ns;
}

static void hold(struct traced *process, struct prober *prober, const struct tracee_event *change)
{
	process->phase = TRACED_HELD;
	process->stop = *change;
	process->held_ns = clock_now();
	prober_on_libraries_loaded(prober, process->pid, exec_stepper_is_launcher(process->pid));
}

void exec_stepper_follow(struct exec_stepper *startup, struct prober *prober, const struct tracee_event *change)
{
	struct traced *process = startup ? find(startup, change->tid) : NULL;

	if (change->kind == TRACEE_EXITED) {
		if (process)
			drop(startup, process);
		return;
	}
	if (!startup) {
		if (change->kind == TRACEE_AFTER_EXEC && prober)
			prober_on_detach(prober, change->tid, true);
		ptrace_detach(change);
		return;
	}
	pid_t child = ptrace_forked_child(change);

	process = process ? process : add(startup, change->tid);
	startup->stops++;
	startup->stops_of_launchers += process->phase == TRACED_LAUNCHING;
	startup->programs += change->kind == TRACEE_AFTER_EXEC;
	startup->waited_ns += present_wait_ns(startup);
	startup->resumed_ns = clock_now();
	if (process->phase == TRACED_LAUNCHING)
		prober_on_fork(prober, process->pid);
	if (child && !find(startup, child))
		add(startup, child);
	if (change->kind == TRACEE_AFTER_EXEC) {
		process->phase = TRACED_LOADING;
		process->is_first = false;
	}
	if (change->kind == TRACEE_BEFORE_EXEC && ptrace_exec_may_gain_privileges(process->pid)) {
		prober_on_detach(prober, process->pid, true);
		ptrace_detach(change);
		drop(startup, process);
	} else if (process->phase == TRACED_LOADING &&
	           (change->kind == TRACEE_LIBRARIES_LOADED ||
	            (change->kind == TRACEE_AFTER_EXEC && !ptrace_has_dynamic_linker(process->pid)))) {
		hold(process, prober, change);
	} else {
		ptrace_resume(change, true);
	}
}

bool exec_stepper_review(struct exec_stepper *startup, struct prober *prober)
{
	bool holds_any = false;

	for (size_t i = startup->processes.count; i-- > 0;) {
		struct traced *process = startup->processes.items[i];
		uint64_t held_ns = delta_u64(process->held_ns, clock_now());

		if (process->phase != TRACED_HELD)
			continue;
		startup->resumed_ns = clock_now();
		if (prober_is_searching(prober, process->pid)) {
			if (held_ns > EXEC_STEPPER_LONGEST_HOLD_NS)
				return false;
			holds_any = true;
			continue;
		}
		startup->has_arrived |= prober_has_found_all_in(prober, process->pid);
		if (!startup->has_arrived && exec_stepper_is_launcher(process->pid)) {
			process->phase = TRACED_LAUNCHING;
			ptrace_resume(&process->stop, true);
		} else {
			prober_on_detach(prober, process->pid, false);
			ptrace_detach(&process->stop);
			drop(startup, process);
		}
	}
	return holds_any ||
	       (startup->processes.count && !startup->has_arrived && startup->stops < MOST_STOPS &&
	        startup->stops_of_launchers < MOST_STOPS_OF_LAUNCHERS && startup->programs <= MOST_PROGRAMS &&
	        startup->waited_ns + present_wait_ns(startup) < longest_waiting_ns);
}

/* False if it has not stopped yet. */
static bool let_go(struct exec_stepper *startup, const struct traced *process)
{
	struct tracee_event change = process->stop;
	struct thread_status status;

	if (process->phase != TRACED_HELD) {
		change = (struct tracee_event){ TRACEE_STOPPED, .tid = process->pid };
		if (!ptrace_take_event(&change))
			return !task_acct_read_status(process->pid, process->pid, &status, NULL) || status.exiting;
	}
	pid_t child = ptrace_forked_child(&change);

	if (child && !find(startup, child))
		add(startup, child);
	ptrace_detach(&change);
	return true;
}

void exec_stepper_end(struct exec_stepper *startup, struct prober *prober)
{
	if (!startup)
		return;
	VECTOR_EACH (const struct traced, process, &startup->processes) {
		if (prober)
			prober_on_detach(prober, process->pid, process->phase != TRACED_LAUNCHING || process->is_first);
		if (process->phase != TRACED_HELD)
			ptrace_interrupt(process->pid);
	}
	/* A process that is stuck in the kernel for longer than this is let go when it stops, by exec_stepper_follow().
	 */
	for (int tries = 0; startup->processes.count && tries < RELEASE_TRIES; tries++) {
		for (size_t i = startup->processes.count; i-- > 0;)
			if (let_go(startup, startup->processes.items[i]))
				drop(startup, startup->processes.items[i]);
		if (startup->processes.count)
			usleep(RELEASE_PAUSE_US);
	}
	vector_free_items(&startup->processes);
	free(startup);
}
