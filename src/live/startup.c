#include "src/live/startup.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/kernel/procfs.h"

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
	struct change stop; /* While it is held. */
	uint64_t held_ns; /* Since when. */
	bool is_first; /* It has not called exec yet, and is the command itself. */
};

struct startup {
	struct vector processes; /* Owned. Children come after their parents. */
	uint64_t resumed_ns, waited_ns; /* The former is when a process last went on; or 0. */
	unsigned stops, stops_of_launchers, programs;
	bool has_arrived; /* At a program that has the functions. */
};

static struct traced *find(const struct startup *startup, pid_t pid)
{
	VECTOR_EACH (struct traced, process, &startup->processes)
		if (process->pid == pid)
			return process;
	return NULL;
}

static struct traced *add(struct startup *startup, pid_t pid)
{
	struct traced *process = alloc_copy(&(struct traced){ .pid = pid }, sizeof *process);

	vector_push(&startup->processes, process);
	return process;
}

static void drop(struct startup *startup, struct traced *process)
{
	vector_remove(&startup->processes, process);
	free(process);
}

struct startup *startup_begin(pid_t pid)
{
	if (!tracer_seize_processes(pid))
		return NULL;
	struct startup *startup = alloc_zeroed(1, sizeof *startup);

	add(startup, pid)->is_first = true;
	return startup;
}

bool startup_is_launcher(pid_t pid)
{
	char path[PATH_MAX];
	bool is_known = procfs_read_link(path, sizeof path, "%d/exe", pid);

	for (size_t i = 0; is_known && i < COUNT_OF(launchers); i++)
		if (strcmp(basename(path), launchers[i]) == 0)
			return true;
	return false;
}

static uint64_t present_wait_ns(const struct startup *startup)
{
	uint64_t pause_ns = startup->resumed_ns ? clock_span(startup->resumed_ns, clock_now()) : 0;

	return pause_ns < shortest_wait_ns ? 0 : pause_ns;
}

static void hold(struct traced *process, struct prober *prober, const struct change *change)
{
	process->phase = TRACED_HELD;
	process->stop = *change;
	process->held_ns = clock_now();
	prober_hear_of_loading(prober, process->pid, startup_is_launcher(process->pid));
}

void startup_follow(struct startup *startup, struct prober *prober, const struct change *change)
{
	struct traced *process = startup ? find(startup, change->tid) : NULL;

	if (change->kind == CHANGE_EXIT) {
		if (process)
			drop(startup, process);
		return;
	}
	if (!startup) {
		if (change->kind == CHANGE_EXEC && prober)
			prober_hear_of_release(prober, change->tid, true);
		tracer_detach(change);
		return;
	}
	pid_t child = tracer_forked(change);

	process = process ? process : add(startup, change->tid);
	startup->stops++;
	startup->stops_of_launchers += process->phase == TRACED_LAUNCHING;
	startup->programs += change->kind == CHANGE_EXEC;
	startup->waited_ns += present_wait_ns(startup);
	startup->resumed_ns = clock_now();
	if (process->phase == TRACED_LAUNCHING)
		prober_hear_of_fork(prober, process->pid);
	if (child && !find(startup, child))
		add(startup, child);
	if (change->kind == CHANGE_EXEC) {
		process->phase = TRACED_LOADING;
		process->is_first = false;
	}
	if (change->kind == CHANGE_BEFORE_EXEC && tracer_exec_may_gain(process->pid)) {
		prober_hear_of_release(prober, process->pid, true);
		tracer_detach(change);
		drop(startup, process);
	} else if (process->phase == TRACED_LOADING &&
	           (change->kind == CHANGE_LOADED ||
	            (change->kind == CHANGE_EXEC && !tracer_has_linker(process->pid)))) {
		hold(process, prober, change);
	} else {
		tracer_resume(change, true);
	}
}

bool startup_review(struct startup *startup, struct prober *prober)
{
	bool holds_any = false;

	for (size_t i = startup->processes.count; i-- > 0;) {
		struct traced *process = startup->processes.items[i];
		uint64_t held_ns = clock_span(process->held_ns, clock_now());

		if (process->phase != TRACED_HELD)
			continue;
		startup->resumed_ns = clock_now();
		if (prober_is_busy_with(prober, process->pid)) {
			if (held_ns > STARTUP_LONGEST_HOLD_NS)
				return false;
			holds_any = true;
			continue;
		}
		startup->has_arrived |= prober_has_found_in(prober, process->pid);
		if (!startup->has_arrived && startup_is_launcher(process->pid)) {
			process->phase = TRACED_LAUNCHING;
			tracer_resume(&process->stop, true);
		} else {
			prober_hear_of_release(prober, process->pid, false);
			tracer_detach(&process->stop);
			drop(startup, process);
		}
	}
	return holds_any ||
	       (startup->processes.count && !startup->has_arrived && startup->stops < MOST_STOPS &&
	        startup->stops_of_launchers < MOST_STOPS_OF_LAUNCHERS && startup->programs <= MOST_PROGRAMS &&
	        startup->waited_ns + present_wait_ns(startup) < longest_waiting_ns);
}

/* False if it has not stopped yet. */
static bool let_go(struct startup *startup, const struct traced *process)
{
	struct change change = process->stop;
	struct thread_status status;

	if (process->phase != TRACED_HELD) {
		change = (struct change){ CHANGE_HELD, .tid = process->pid };
		if (!tracer_take(&change))
			return !usage_read_status(process->pid, process->pid, &status, NULL) || status.exiting;
	}
	pid_t child = tracer_forked(&change);

	if (child && !find(startup, child))
		add(startup, child);
	tracer_detach(&change);
	return true;
}

void startup_end(struct startup *startup, struct prober *prober)
{
	if (!startup)
		return;
	VECTOR_EACH (const struct traced, process, &startup->processes) {
		if (prober)
			prober_hear_of_release(prober, process->pid,
			                       process->phase != TRACED_LAUNCHING || process->is_first);
		if (process->phase != TRACED_HELD)
			tracer_interrupt(process->pid);
	}
	/* A process that is stuck in the kernel for longer than this is let go when it stops, by startup_follow(). */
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
