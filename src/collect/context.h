/* What all the followed tasks of one run share. Like everything in this folder, it belongs to the collector thread. */
#pragma once

#include "src/base/clock.h"
#include "src/base/id_map.h"
#include "src/base/u64.h"
#include "src/calls/prober.h"
#include "src/collect/budget.h"
#include "src/model/event.h"
#include "src/model/target.h"
#include "src/os/proc_stat.h"
#include "src/perf/counters.h"
#include "src/profile/sampling/sampler.h"

struct context {
	const struct target *target;
	bool follows_closely; /* A named target: new tasks are caught at once, and tallies complete the totals. */
	bool awaiting_exec; /* The started command is still held. */
	bool is_suspended; /* pfmtop is about to stop, or has just gone on: no task may have counters. */
	bool has_shed_all; /* Likewise, to end the residue that spared threads pay. See guard.h. */
	uint64_t shed_until_ns;
	bool is_detailed, reads_cgroups;
	struct event_list *events; /* Retained. */
	struct proc_stat_reader *facts;
	int epoll_fd; /* A session is registered with its thread's id as the data. */
	struct id_map threads; /* The ones that have not ended. */
	uint64_t next_serial;
	uint64_t interval_begin_ns;
	uint64_t interval_ns; /* As it is meant to be. */
	struct locked_memory lockable;
	uint64_t descriptors, descriptor_limit; /* That the threads hold, and that all counters may. */
	uint64_t threads_coming; /* That are about to be adopted. */
	uint64_t descriptors_wanted; /* By threads that run, and have found none. */
	struct budget budget;
	struct vector open_windows; /* The spared threads that are being counted. */
	unsigned family_counters; /* That every task of a started command has inherited. */
	pid_t own_pid;
	struct id_list tickless_cpus; /* Those of nohz_full, where a running thread's time is booked once a second. */

	struct sampler *sampler; /* Or NULL. */
	uint64_t sampled_since_ns;
	bool samples_threads; /* It is there, and its target is tasks and not CPUs. */
	struct task focus; /* Its request's. */
	struct prober *prober; /* Or NULL. */
	struct exec_stepper *startup; /* While a started command is traced for its probes; or NULL. */

	uint64_t threads_seen, threads_counted; /* Since the start. */
	unsigned births; /* Threads adopted at birth in the present interval. */
	uint64_t
		stolen_ns; /* That the sessions' clocks counted beyond the threads' CPU time. For the family to take. */
	unsigned threads_without_news; /* Now. */
	uint64_t missed_task_ns; /* When an id was last found to have come and gone unseen. */
	bool lost_inherited_counters; /* To a setuid exec. */
	bool ran_out_of_descriptors, ran_out_of_locked_memory, was_denied;
	struct counter_failures trouble;
};

/* The part of the present interval before `now_ns`, for a task that was not measured then. */
static inline struct count context_missed_so_far(const struct context *watch, uint64_t now_ns)
{
	return count_unknown(VALUE_NOT_COUNTED, delta_u64(watch->interval_begin_ns, now_ns));
}

static inline bool context_takes_all_threads(const struct context *watch)
{
	return watch->target->kind != TARGET_THREADS;
}

static inline bool context_bars_counters(const struct context *watch)
{
	return watch->is_suspended || watch->has_shed_all;
}

/* Whether files may be kept open without taking descriptors that counters could need. */
static inline bool context_has_spare_descriptors(const struct context *watch)
{
	const uint64_t reserve = 500;

	return !watch->descriptors_wanted && watch->descriptors + reserve < watch->descriptor_limit;
}
