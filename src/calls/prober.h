/*
 * Carries out one call request: it places probes in the threads that it is told of, pairs their hits into calls, keeps
 * the overhead within the budget, and posts the statistics as updates. This is the interface of src/calls.
 *
 * It belongs to the collector thread. Binaries are read on the analyser thread, and what can block on a target or a
 * file system runs on a worker.
 */
#pragma once

#include "src/base/clock.h"
#include "src/calls/call_poster.h"
#include "src/os/locked_memory.h"

/* The longest that a process is held, since the search for its probe sites may be stuck on a file system. */
#define PROBER_LONGEST_HOLD_NS (10 * NS_PER_SECOND)

struct prober;

struct prober_setup {
	struct analyser *analyser;
	struct mailbox *updates;
	struct call_poster *poster;
	struct locked_memory *locked_memory;
	int epoll_fd;
	uint64_t epoll_tag; /* The upper half of the epoll data of the prober's rings. */
	bool follows_exactly; /* --follow exact: ptrace stops every new task, and reports every exec. */
	bool holds_command; /* ptrace stops the command only while it starts. Its later threads inherit their probes. */
	bool is_command; /* pfmtop has started the target. */
	bool measures_some_threads; /* The target is single threads, and not whole processes. */
	double budget; /* The share by which probes may slow a process; 0 for no limit. */
	bool awaits_programs; /* An absent function may be in a program that starts later, so it is no failure. */
};

/* NULL if no kind of probe works here. Add the threads that exist, and then call prober_begin(). */
struct prober *prober_open(const struct call_request *request, const struct prober_setup *setup, struct error *err);
void prober_begin(struct prober *prober);
/* Posts the last calls and the final statistics. Accepts NULL. */
void prober_close(struct prober *prober);
const struct call_request *prober_request(const struct prober *prober);
/* Why the request cannot be met in the processes that it began with; or NULL. */
const struct error *prober_failure(const struct prober *prober);
/* Whether a started command is being held or loaded, and may yet be refused before it runs any code of its own. */
bool prober_may_refuse_command(const struct prober *prober);
/* The command that is still held, and in which the failure is certain to last; or 0. */
pid_t prober_refused_command(const struct prober *prober);

/* Reports the calls that a profile with `during` wants to the analyser, from now on. NULL for no profile. */
void prober_serve_profile(struct prober *prober, const struct sampling *sampling);
/* Reports those calls up to now, so that the profile that is published next has their samples. */
void prober_flush_profile(struct prober *prober);

/* The task must last until it is removed. `at_exec` is for a started command that has not called exec yet. */
void prober_add_thread(struct prober *prober, const struct task *task, bool is_busy, bool at_exec);
void prober_remove_thread(struct prober *prober, const struct task *task, bool has_exited);
/* Tells the prober that a task has started and exited before it could be added. */
void prober_on_missed_task(struct prober *prober, bool is_process);

/*
 * Call when ptrace has stopped a launcher (a program such as env or sh), or a command before its first exec.
 * `enters_exec` says that the stop is at the start of execve().
 */
void prober_on_launcher_stop(struct prober *prober, pid_t pid, bool enters_exec);
/* Call when ptrace has seen a process fork. */
void prober_on_fork(struct prober *prober);
/* Call when ptrace has stopped a process just after exec. */
void prober_on_exec(struct prober *prober, pid_t pid);
/* Call when ptrace has stopped a process whose libraries are now mapped. */
void prober_on_libraries_loaded(struct prober *prober, pid_t pid, bool is_launcher);
/* Call when ptrace has let a process go. `is_early` says that its present or its next program has no probes yet. */
void prober_on_detach(struct prober *prober, pid_t pid, bool is_early);
/* Whether the process's sites are being searched for, so that it would miss calls if it went on now. */
bool prober_is_searching(const struct prober *prober, pid_t pid);
/* After a search: whether the process must go on to its next TRACEE_LIBRARIES_LOADED before it can have its probes. */
bool prober_is_loading(const struct prober *prober, pid_t pid);
/* Whether all the functions have been found in the process's executable itself. */
bool prober_has_found_all_in(const struct prober *prober, pid_t pid);

/* Acts on a site search that the analyser has finished. The caller discards the job. */
void prober_take_search_result(struct prober *prober, struct analyser_job *job);
/* Posts the statistics, sets the budget from now on, and returns what the probes have cost in the interval. */
struct probe_cost prober_end_interval(struct prober *prober, uint64_t end_ns, double budget);
/* Removes all probes, and returns once they are gone. The time until prober_resume() counts as missed. */
void prober_suspend(struct prober *prober);
void prober_resume(struct prober *prober);
