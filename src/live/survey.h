/* One run's measuring: the followed tasks, how new ones are found, and the making of snapshots. */
#pragma once

#include "src/live/cpus.h"
#include "src/live/family.h"
#include "src/live/finder.h"
#include "src/live/live.h"
#include "src/live/remainder.h"

struct survey {
	struct roster roster;
	struct finder *finder; /* NULL for a target of CPUs, whose roster stays empty. */
	struct family *family; /* For a named target. */
	struct remainder *remainder; /* For the whole machine, or a cgroup. */
	struct cpus *cpus; /* For a target of CPUs. */
	uint64_t totals_begin_ns, counted_since_ns[EVENT_LIMIT];
	uint64_t own_cpu_ns;
	size_t idle_turn; /* For run_queue_find_woken(). */
	bool told_of_descriptors, told_of_budget, told_of_locked_memory, told_of_denial, told_of_split;
	bool checked_kernel;
	unsigned told_of_event; /* The newest whose refusal was told. */
};

/*
 * Attaches to the target, which begins the first interval. Close the survey even if this fails. Reset the watch's
 * `awaiting_exec` before a command is released.
 */
bool survey_open(struct survey *survey, const struct live_setup *setup, int epoll_fd, struct error *err);
void survey_close(struct survey *survey);

/* Drops all that was measured so far. */
void survey_restart(struct survey *survey);
/* Ends the interval at `now_ns`. `reaped` is the final accounting of a command that has exited, or NULL. */
struct snapshot *survey_snapshot(struct survey *survey, uint64_t now_ns, const struct usage *reaped);

/* Takes all that costs the target off it before pfmtop stops, or puts it back afterwards. */
void survey_suspend(struct survey *survey, bool is_suspended);

/* Both right after a snapshot. A switch that fails changes nothing. */
void survey_zero(struct survey *survey);
bool survey_switch(struct survey *survey, struct event_list *events, struct error *err);

/* A shortage that the user has not been told of yet, for the caller to free; or NULL. */
char *survey_next_notice(struct survey *survey);
/* What the run has cost the target so far, for the caller to free; NULL if that is too little to matter. */
char *survey_describe_cost(const struct survey *survey);
/* Whether the tasks that were named by id have all ended, with no name to match later ones. */
bool survey_is_over(const struct survey *survey);
