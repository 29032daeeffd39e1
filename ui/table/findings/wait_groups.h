/* Gathers the threads that suffer from the same thing, such as one lock, and works out who is most to blame for it. */
#pragma once

#include "ui/table/findings/evidence.h"

/* Where a wait belongs. */
struct group_place {
	uint64_t key; /* 0 for no group. */
	bool is_queued; /* It is behind another wait of the group, so it says less about the cause. */
};

typedef struct group_place wait_groups_placer(const struct thread_sums *thread, const struct wait *wait,
                                              const char *object);

/* It borrows from the evidence. */
struct wait_group {
	uint64_t key;
	struct vector
		members; /* Each a `struct thread_evidence`. Those with a far smaller share than the rest are none. */
	const struct thread_evidence *lead; /* The member that has spent the most time, queued time aside. */
	unsigned queued; /* The members that were only queued. */
	double ns, wall_ns, cpu_wait_ns; /* Of all the members. */
	double exact_ns; /* The part of `ns` that is no estimate. */
	uint64_t readings;
	double variance; /* Of `ns`, at most. */
	double worst_share; /* The largest share of its own time that one member has spent. */
	const struct wait *wait; /* The heaviest. */
	const char *object;

	const struct culprit *culprit; /* NULL if none is known, or none accounts for much of the time. */
	double culprit_share; /* Of the time: the part of the culprit and of threads like it. */
	double doing_share; /* Of that part: how much they spent in the kind of wait that `culprit->doing` has. */
	unsigned culprit_threads;
};

struct wait_groups {
	ARRAY(struct wait_group) all;
};

/*
 * The caller frees the items, and the members of each. If some threads of a group have spent `decisive_share` of their
 * time, only they are its members, so that the others do not water their share down.
 */
struct wait_groups wait_groups_make(const struct evidence *evidence, wait_groups_placer *place, double decisive_share);
bool wait_groups_has(const struct wait_group *group, pid_t tid);
/* A key for a name without the numbers in it, by which like threads and processes are known. It is never 0. */
uint64_t wait_groups_name_key(const char *name);
