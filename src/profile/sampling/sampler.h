/*
 * Carries out one sampling request: opens sampling events on the target's threads or on CPUs, drains their rings, keeps
 * the overhead within the budget, and hands the records to the analyser thread in the order of time. This is the only
 * header of the folder that the collector uses.
 *
 * A sampler belongs to the collector thread, from the request until the next one or the end of the run. It opens no
 * file of the target's, and leaves to a worker thread whatever needs the target's mmap lock.
 */
#pragma once

#include "src/os/locked_memory.h"
#include "src/profile/analysis/analyser.h"

struct sampler;

struct sampler_setup {
	struct analyser *analyser;
	struct locked_memory *locked_memory;
	int epoll_fd;
	uint64_t epoll_tag; /* The upper half of the epoll data of its rings. */
	size_t expected_threads; /* How many threads are about to be added. */
	size_t busy_threads; /* How many of those threads, the first ones, are known to be running. */
	double grace_ns; /* Overhead that is allowed once, before the budget applies. */
	double budget; /* The share of a process's CPU time that sampling may take; 0 for no limit. */
	bool by_thread; /* The threads were chosen one by one, not as whole processes. */
	bool follows_children; /* The processes that the target starts belong to the target. */
	bool children_may_leave; /* A child process leaves the target unless it is added within a few intervals. */
	bool takes_every_task; /* The target is every task of our PID namespace. */
	bool holds_new_tasks; /* Each new task is held with ptrace until it has been added. */
	/* We have the permission to open events on CPUs. */
	bool may_open_cpus;
};

struct sampler_thread {
	const struct task *task;
	/*
	 * `is_newborn`: the thread started after sampling began. `at_exec`: it is a command that has yet to call exec.
	 */
	bool is_newborn, at_exec;
};

/*
 * The estimated overhead: the CPU time that sampling has taken from tasks, and the most by which it slowed a process.
 */
struct sampler_cost {
	double cpu_ns, worst_share;
};

/* Whether the request can work, by a trial on one thread or CPU. It does not disturb a sampler that is running. */
bool sampler_try(const struct sampling *sampling, const struct sampler_setup *setup, pid_t tid, int cpu,
                 struct error *err);

/*
 * Samples these CPUs, or with an empty list the threads that are added. A CPU that is offline joins when it comes back.
 */
struct sampler *sampler_open(const struct sampling *sampling, const struct sampler_setup *setup,
                             const struct id_list *cpus, struct error *err);
/* Sends the last samples, and has the final profile published. Accepts NULL. */
void sampler_close(struct sampler *sampler);

const struct sampling *sampler_sampling(const struct sampler *sampler);
/* Whether the events are on the target's threads, and not on the CPUs. */
bool sampler_is_on_threads(const struct sampler *sampler);

void sampler_add_thread(struct sampler *sampler, const struct sampler_thread *thread);
void sampler_remove_thread(struct sampler *sampler, pid_t tid);
/* False if there was something to sample and none of it could be. Call after adding the first threads. */
bool sampler_check_started(const struct sampler *sampler, struct error *err);

/* Handles a ring that epoll has reported. `ring` is the lower half of the epoll data. */
void sampler_handle_ring(struct sampler *sampler, uint32_t ring, bool hung_up);
/* Reviews the budget, and passes samples on, if that is due. Returns when to call it again. */
uint64_t sampler_run_timers(struct sampler *sampler);
/*
 * Adds the CPU time of the target's whole process tree in an interval, which shows how much sampling has missed.
 * `missed_child` says that a child came and went without being added.
 */
void sampler_add_tree_time(struct sampler *sampler, uint64_t cpu_ns, bool missed_child);
/* The estimated overhead since the last call. */
struct sampler_cost sampler_take_cost(struct sampler *sampler);
/* Call it once an interval: reads the events and has the profile published. `limit` replaces the setup's budget. */
void sampler_end_interval(struct sampler *sampler, double limit, uint64_t interval_ns);
/*
 * Whether some thread has no ring. If so, after the end of the interval, pass each thread that has run to
 * sampler_prioritize(), which takes memory from idle threads for it.
 */
bool sampler_lacks_buffers(const struct sampler *sampler);
void sampler_prioritize(struct sampler *sampler, pid_t tid);
/* Restarts the events that have stopped after a full batch. */
void sampler_restart(struct sampler *sampler);
/* These close all events, and open them again. The CPU time in between counts as time with sampling off. */
void sampler_suspend(struct sampler *sampler);
void sampler_resume(struct sampler *sampler);

/* The next new notice of how sampling falls short of the request, for the caller to free; or NULL. */
char *sampler_next_notice(struct sampler *sampler);
