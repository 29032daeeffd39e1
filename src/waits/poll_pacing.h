/*
 * How often threads are polled: the pace that a thread belongs to, and the share of a CPU that each pace may use. A
 * round reads the threads of one pace. Only the thread that reads waits uses it, and holds the list's lock meanwhile.
 */
#pragma once

#include "src/waits/watch_list.h"

struct poll_pacing {
	uint64_t cpu_ns; /* The reading thread's CPU time up to the last reading. */
	uint64_t free_glances_ns,
		free_glances_until_ns; /* The CPU time that glances may yet use uncharged, and until when. */
	unsigned short seed[3];
};

/* What a round may cost. */
struct round_allowance {
	enum pace pace;
	double share; /* Of one CPU, over the time until the next round. */
	double longest_ns;
};

void poll_pacing_begin(struct poll_pacing *pacing, uint64_t now_ns);

enum pace poll_pacing_pace_of(const struct watched_thread *thread, bool is_timed);
/* Whether a thread that was just found blocked needs no more polls until a snapshot shows that it has run. */
bool poll_pacing_is_dormant(const struct watch_list *list, const struct watched_thread *thread);
/* Whether the pace has few enough threads for them to keep their files in /proc open. */
bool poll_pacing_keeps_files(const struct watch_list *list, enum pace pace);

struct round_allowance poll_pacing_plan_round(const struct watch_list *list, enum pace pace);
/* What the reading that has just ended costs its pace. `is_first` says that it was the thread's first. */
uint64_t poll_pacing_charge(struct poll_pacing *pacing, enum pace pace, bool is_first);
/* Charges no pace for the CPU time since the last reading. */
void poll_pacing_skip_cost(struct poll_pacing *pacing);
/* The time from the end of a round that has cost `cost_ns` to the next round of its pace. */
uint64_t poll_pacing_gap_ns(struct poll_pacing *pacing, const struct round_allowance *round, double cost_ns);
