/* One request's sampling of threads or CPUs. It belongs to the collector thread, and reads no binary. */
#pragma once

#include "src/os/locked_memory.h"
#include "src/profile/analysis/analyser.h"

struct sampler;

struct sampler_setup {
	struct analyser *analyser;
	struct locked_memory *locked_memory;
	int epoll_fd;
	uint64_t epoll_tag; /* The upper half of its epoll data. */
	size_t expected_threads; /* How many threads are about to be added. */
	size_t busy_threads; /* How many of them, the first, are known to run. */
	double budget; /* The share of a process's CPU time that sampling may take; 0 for no limit. */
	bool by_thread; /* The threads were chosen one by one, not as whole processes. */
	bool follows_children; /* The processes that the target starts belong to it. */
	bool children_may_leave; /* One that has not been added within a few intervals no longer does. */
	bool takes_every_task; /* Of our PID namespace. */
	bool holds_new_tasks; /* Each is added before it runs. */
	bool may_open_cpus;
};

struct sampler_thread {
	const struct task *task;
	bool is_newborn, at_exec;
};

/* An estimate of the CPU time that sampling has taken from tasks, and of the most by which it slowed a process. */
struct sampler_cost {
	double cpu_ns, worst_share;
};

/* Whether the request can work, by a trial on one of its places. It disturbs no sampler that is running. */
bool sampler_try(const struct sampling *sampling, const struct sampler_setup *setup, pid_t tid, int cpu,
                 struct error *err);

/* It samples these CPUs; with none, the threads that are added. A CPU that is offline joins when it comes back. */
struct sampler *sampler_open(const struct sampling *sampling, const struct sampler_setup *setup,
                             const struct id_list *cpus, struct error *err);
/* Sends the last samples, and has the final profile published. */
void sampler_close(struct sampler *sampler);

const struct sampling *sampler_sampling(const struct sampler *sampler);
/* Whether its events are on the target's threads, and not on the CPUs. */
bool sampler_is_on_threads(const struct sampler *sampler);

void sampler_add_thread(struct sampler *sampler, const struct sampler_thread *thread);
void sampler_remove_thread(struct sampler *sampler, pid_t tid);
/* After the first additions: false if there was something to sample and none of it could be. */
bool sampler_check_started(const struct sampler *sampler, struct error *err);

/* Acts on a ring that epoll has reported, by the lower half of its datum. */
void sampler_handle_ring(struct sampler *sampler, uint32_t ring, bool hung_up);
/* Keeps to the budget, and passes samples on, when that is due. Returns when to call it again. */
uint64_t sampler_run_timers(struct sampler *sampler);
/* The CPU time of all that is sampled in a stretch, as far as it is known, and whether a child came and went unseen. */
void sampler_add_tree_time(struct sampler *sampler, uint64_t cpu_ns, bool missed_child);
/* The cost since the last call. */
struct sampler_cost sampler_take_cost(struct sampler *sampler);
/* Once an interval: reads the counts and has the profile published. `limit` replaces that of the setup. */
void sampler_end_interval(struct sampler *sampler, double limit, uint64_t interval_ns);
/* Whether some thread has no buffer. Tell it then of the threads that have run, after the end of the interval. */
bool sampler_lacks_buffers(const struct sampler *sampler);
void sampler_prioritize(struct sampler *sampler, pid_t tid);
/* Those that stopped when they were full. */
void sampler_restart(struct sampler *sampler);
/* Closes all its events, and opens them again. The CPU time in between counts as time with sampling off. */
void sampler_suspend(struct sampler *sampler);
void sampler_resume(struct sampler *sampler);

/* A shortage that the user has not been told of yet, for the caller to free; or NULL. */
char *sampler_next_notice(struct sampler *sampler);
