/* One trigger at work. It belongs to the collector thread, reads no binary, and posts its own updates. */
#pragma once

#include "src/model/calls.h"
#include "src/os/locked_memory.h"
#include "src/profile/analysis/analyser.h"

struct prober;

struct prober_setup {
	struct analyser *analyser;
	struct mailbox *updates;
	struct locked_memory *locked_memory;
	int epoll_fd;
	uint64_t epoll_tag; /* The upper half of its epoll data. */
	bool follows_exactly; /* New tasks are held, and exec is told of. */
	bool holds_command; /* The same for a command's start only. Its threads then inherit their probes. */
	bool is_command;
	bool measures_some_threads; /* Only some threads of a process are measured. */
	double budget; /* The share by which probes may slow a process; 0 for no limit. */
	bool awaits_programs; /* A function that is absent may be in one that starts later, so that is no failure. */
};

/* NULL if no kind of probe works here. Add the threads that are there, then call prober_begin(). */
struct prober *prober_open(const struct call_request *request, const struct prober_setup *setup, struct error *err);
void prober_begin(struct prober *prober);
/* Sends the last calls and the final statistics. */
void prober_close(struct prober *prober);
const struct call_request *prober_request(const struct prober *prober);
/* Why the request cannot be met in the processes that it began with; or NULL. */
const struct error *prober_failure(const struct prober *prober);

/* The task must last until it is removed. `at_exec` is for a started command that is still held. */
void prober_add_thread(struct prober *prober, const struct task *task, bool is_busy, bool at_exec);
void prober_remove_thread(struct prober *prober, const struct task *task, bool has_exited);

/* For a traced process: it has been forked; it has called exec; and its libraries are loaded.
 */
void prober_on_fork(struct prober *prober, pid_t pid);
void prober_on_exec(struct prober *prober, pid_t pid);
void prober_on_libraries_loaded(struct prober *prober, pid_t pid, bool is_launcher);
/* It is no longer traced. `is_early` says that its next program, or its present one, has no probes yet. */
void prober_on_detach(struct prober *prober, pid_t pid, bool is_early);
/* Whether all the functions have been found in the process's program itself. */
bool prober_has_found_all_in(const struct prober *prober, pid_t pid);
/* A task has come and gone before it could be added. */
void prober_on_missed_task(struct prober *prober, bool is_process);
/* Whether the process would miss calls if it went on now. */
bool prober_is_searching(const struct prober *prober, pid_t pid);

/* Acts on a buffer that epoll has reported. The id is 0 for those of inherited probes. */
void prober_handle_ring(struct prober *prober, pid_t tid, uint32_t epoll_events);
/* Acts on a placement that the analyser has done. */
void prober_take_search_result(struct prober *prober, struct analyser_job *job);
/* Returns when to call it again. */
uint64_t prober_run_timers(struct prober *prober);
/* Publishes the statistics, takes the allowance from now on, and returns what the probes have cost in the interval. */
struct probe_cost prober_end_interval(struct prober *prober, double allowance);
/* Takes all probes off the target before it returns; and puts them back. The time between counts as missed. */
void prober_suspend(struct prober *prober);
void prober_resume(struct prober *prober);
