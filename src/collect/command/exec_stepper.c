#include "src/collect/command/exec_stepper.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"

enum {
	/* Limits for all processes together: */
	MAX_STOPS = 20000,
	MAX_STOPS_OF_LAUNCHERS = 2000,
	MAX_PROGRAMS = 16,

	RELEASE_TRIES = 200,
	RELEASE_PAUSE_US = 500,
};

/* Programs whose job is to start another. None waits in a system call that tracing could make fail. */
static const char *const launchers[] = { "bash",  "chrt",    "dash",    "env",     "ionice",  "nice",
	                                 "nohup", "numactl", "prlimit", "setarch", "setpriv", "setsid",
	                                 "sh",    "stdbuf",  "taskset", "time",    "timeout" };

/* Only long pauses between stops count as waiting, and only if the command sleeps: a busy machine causes others. */
static const uint64_t shortest_wait_ns = 50 * NS_PER_MS, longest_waiting_ns = 500 * NS_PER_MS;

struct traced_process {
	pid_t pid;
	enum {
		TRACED_LAUNCHING, /* It runs a launcher's code, or pfmtop's own before the first exec. */
		TRACED_LOADING, /* Its dynamic linker is mapping its libraries. */
		TRACED_HELD, /* It is stopped until its probes are in place. */
	} phase;
	struct tracee_event stop; /* While it is held. */
	uint64_t held_ns; /* When it was stopped for that. */
	bool is_first; /* It has not called exec yet, and is the command itself. */
};

struct exec_stepper {
	struct vector processes; /* Owned. Children come after their parents. */
	uint64_t resumed_ns; /* When a process last went on, or a pause was last counted; or 0. */
	uint64_t paused_ns, waited_ns; /* The sum of long pauses, and of those in which all processes slept. */
	unsigned stops, stops_of_launchers, programs;
	bool has_arrived; /* A program has been reached that has the functions. */
};

static struct traced_process *find(const struct exec_stepper *stepper, pid_t pid)
{
	VECTOR_EACH (struct traced_process, process, &stepper->processes)
		if (process->pid == pid)
			return process;
	return NULL;
}

static struct traced_process *add(struct exec_stepper *stepper, pid_t pid)
{
	struct traced_process *process = alloc_copy(&(struct traced_process){ .pid = pid }, sizeof *process);

	vector_push(&stepper->processes, process);
	return process;
}

static void drop(struct exec_stepper *stepper, struct traced_process *process)
{
	vector_remove(&stepper->processes, process);
	free(process);
}

struct exec_stepper *exec_stepper_begin(pid_t pid)
{
	if (!ptrace_seize_processes(pid))
		return NULL;
	struct exec_stepper *stepper = alloc_zeroed(1, sizeof *stepper);

	add(stepper, pid)->is_first = true;
	return stepper;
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

/* False if a process runs, waits for a CPU, or has stopped and waits for pfmtop. */
static bool are_all_asleep(const struct exec_stepper *stepper)
{
	struct thread_status status;

	VECTOR_EACH (const struct traced_process, process, &stepper->processes)
		if (task_acct_read_status(process->pid, process->pid, &status, NULL) &&
		    (status.state == 'R' || status.state == 't'))
			return false;
	return true;
}

static void count_pause(struct exec_stepper *stepper)
{
	uint64_t pause_ns = stepper->resumed_ns ? delta_u64(stepper->resumed_ns, clock_now()) : 0;

	if (pause_ns < shortest_wait_ns)
		return;
	stepper->resumed_ns += pause_ns;
	stepper->paused_ns += pause_ns;
	stepper->waited_ns += are_all_asleep(stepper) ? pause_ns : 0;
}

static void hold(struct traced_process *process, struct prober *prober, const struct tracee_event *event)
{
	process->phase = TRACED_HELD;
	process->stop = *event;
	process->held_ns = clock_now();
	prober_on_libraries_loaded(prober, process->pid, exec_stepper_is_launcher(process->pid));
}

void exec_stepper_follow(struct exec_stepper *stepper, struct prober *prober, const struct tracee_event *event)
{
	struct traced_process *process = stepper ? find(stepper, event->tid) : NULL;

	if (event->kind == TRACEE_EXITED) {
		if (process)
			drop(stepper, process);
		return;
	}
	if (!stepper) {
		if (event->kind == TRACEE_AFTER_EXEC && prober)
			prober_on_detach(prober, event->tid, true);
		ptrace_detach(event);
		return;
	}
	pid_t child = ptrace_forked_child(event);

	process = process ? process : add(stepper, event->tid);
	stepper->stops++;
	stepper->stops_of_launchers += process->phase == TRACED_LAUNCHING;
	stepper->programs += event->kind == TRACEE_AFTER_EXEC;
	stepper->resumed_ns = clock_now();
	if (process->phase == TRACED_LAUNCHING)
		prober_on_launcher_stop(prober, process->pid, event->kind == TRACEE_BEFORE_EXEC);
	if (child)
		prober_on_fork(prober);
	if (child && !find(stepper, child))
		add(stepper, child);
	if (event->kind == TRACEE_AFTER_EXEC) {
		process->phase = TRACED_LOADING;
		process->is_first = false;
	}
	if (event->kind == TRACEE_BEFORE_EXEC && ptrace_exec_may_gain_privileges(process->pid)) {
		prober_on_detach(prober, process->pid, true);
		ptrace_detach(event);
		drop(stepper, process);
	} else if (process->phase == TRACED_LOADING &&
	           (event->kind == TRACEE_LIBRARIES_LOADED ||
	            (event->kind == TRACEE_AFTER_EXEC && !ptrace_has_dynamic_linker(process->pid)))) {
		hold(process, prober, event);
	} else {
		ptrace_resume(event, true);
	}
}

bool exec_stepper_review(struct exec_stepper *stepper, struct prober *prober)
{
	bool holds_any = false;

	for (size_t i = stepper->processes.count; i-- > 0;) {
		struct traced_process *process = stepper->processes.items[i];
		uint64_t held_ns = delta_u64(process->held_ns, clock_now());

		if (process->phase != TRACED_HELD)
			continue;
		stepper->resumed_ns = clock_now();
		if (prober_is_searching(prober, process->pid)) {
			if (held_ns > PROBER_LONGEST_HOLD_NS)
				return false;
			holds_any = true;
			continue;
		}
		if (prober_is_loading(prober, process->pid)) {
			process->phase = TRACED_LOADING;
			ptrace_resume(&process->stop, true);
			continue;
		}
		stepper->has_arrived |= prober_has_found_all_in(prober, process->pid);
		if (!stepper->has_arrived && exec_stepper_is_launcher(process->pid)) {
			process->phase = TRACED_LAUNCHING;
			ptrace_resume(&process->stop, true);
		} else {
			prober_on_detach(prober, process->pid, false);
			ptrace_detach(&process->stop);
			drop(stepper, process);
		}
	}
	count_pause(stepper);
	return holds_any ||
	       (stepper->processes.count && !stepper->has_arrived && stepper->stops < MAX_STOPS &&
	        stepper->stops_of_launchers < MAX_STOPS_OF_LAUNCHERS && stepper->programs <= MAX_PROGRAMS &&
	        stepper->waited_ns < longest_waiting_ns && stepper->paused_ns < PROBER_LONGEST_HOLD_NS);
}

/* Detaches from a process. False if it has not stopped yet. */
static bool let_go(struct exec_stepper *stepper, const struct traced_process *process)
{
	struct tracee_event event = process->stop;
	struct thread_status status;

	if (process->phase != TRACED_HELD) {
		event = (struct tracee_event){ TRACEE_STOPPED, .tid = process->pid };
		if (!ptrace_take_event(&event))
			return !task_acct_read_status(process->pid, process->pid, &status, NULL) || status.exiting;
	}
	pid_t child = ptrace_forked_child(&event);

	if (child && !find(stepper, child))
		add(stepper, child);
	ptrace_detach(&event);
	return true;
}

void exec_stepper_end(struct exec_stepper *stepper, struct prober *prober)
{
	if (!stepper)
		return;
	VECTOR_EACH (const struct traced_process, process, &stepper->processes) {
		if (prober)
			prober_on_detach(prober, process->pid, process->phase != TRACED_LAUNCHING || process->is_first);
		if (process->phase != TRACED_HELD)
			ptrace_interrupt(process->pid);
	}
	/*
	 * A process that is stuck in the kernel for longer than this is let go by exec_stepper_follow(), when it stops
	 * at last.
	 */
	for (int tries = 0; stepper->processes.count && tries < RELEASE_TRIES; tries++) {
		for (size_t i = stepper->processes.count; i-- > 0;)
			if (let_go(stepper, stepper->processes.items[i]))
				drop(stepper, stepper->processes.items[i]);
		if (stepper->processes.count)
			usleep(RELEASE_PAUSE_US);
	}
	vector_free_items(&stepper->processes);
	free(stepper);
}
