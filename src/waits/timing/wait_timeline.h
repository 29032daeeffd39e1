/*
 * One thread's waits as the scheduler's records tell them, from which each interval is cut exactly. It also knows
 * whether any of that time is in doubt. Pure arithmetic.
 */
#pragma once

#include "src/waits/timing/sched_records.h"
#include "src/waits/wait_weights.h"

/* Where a thread has blocked. */
struct wait_place {
	struct wait *wait; /* Without a culprit; NULL if it is not known. */
	bool has_lead; /* A poll can find its culprit, such as the holder of a lock. */
	bool is_partial; /* Its stack or its object could no longer be named. */
	bool is_early; /* If it is partial, then only because the hooks had not learned of its interpreter yet. */
};

/* A time in one place, or the sum of many. */
struct timed_wait {
	struct wait_place place; /* Its wait is retained. */
	struct sched_task other; /* The waker, or for WAIT_CPU the rival. */
	uint64_t begin_ns, ns;
	uint32_t count;
};

enum timeline_phase {
	TIMELINE_STOPPED,
	TIMELINE_UNREAD, /* Neither a record nor a poll has told anything since the timing began. */
	TIMELINE_POLLED,
	TIMELINE_RECORDED,
};

/* Zeroed means stopped and empty. */
struct wait_timeline {
	enum timeline_phase phase;
	uint64_t since_ns; /* When the timing last began. */
	uint64_t doubtful_until_ns;
	uint64_t missed; /* As in the last record. */
	bool is_blocked;
	struct timed_wait present; /* The wait under way, while it is blocked. */
	uint64_t timeslices; /* Tells that wait from others, as in a record. */
	ARRAY(struct timed_wait) ended; /* Oldest first. */
	/* If those grow too many, the older ones are added up here before the interval has ended. */
	ARRAY(struct timed_wait) sums;
	uint64_t summed_from_ns, summed_until_ns;
	struct wait_weights readings, earlier_readings; /* What polls have found, for the sake of the culprits. */
	uint64_t earlier_readings_ns;
};

void wait_timeline_free(struct wait_timeline *timeline);

/* Begins the timing at this moment. Of a newborn thread, no earlier wait counts. */
void wait_timeline_start(struct wait_timeline *timeline, uint64_t now_ns, bool is_newborn);
void wait_timeline_stop(struct wait_timeline *timeline, uint64_t now_ns);

/*
 * Takes the head of a record of any kind but SCHED_BORN and SCHED_RIVALS. A record after which the thread's waits are
 * not known, such as SCHED_SPARED, stops the timeline.
 */
void wait_timeline_take(struct wait_timeline *timeline, const struct sched_record *record);
/* Follows wait_timeline_take() for a record that begins a wait. */
void wait_timeline_block(struct wait_timeline *timeline, const struct block_record *record, struct wait_place place);
/* `wait` is of the kind WAIT_CPU, and has no culprit. */
void wait_timeline_add_rivals(struct wait_timeline *timeline, const struct rivals_record *record, struct wait *wait);
/* Takes what a poll has found, in case the wait began before the timing did. Without a wait, the thread was running. */
void wait_timeline_take_poll(struct wait_timeline *timeline, struct wait_place place, uint64_t timeslices);

/*
 * Adds the waits of an interval to the weights, in nanoseconds, and forgets all before its end. Returns whether
 * they are exact. The time in a place with a lead is divided among the culprits that polls have found there, since the
 * last of many holders of a lock is seldom the one to blame. Any other wait has its waker for a culprit.
 */
bool wait_timeline_cut(struct wait_timeline *timeline, uint64_t begin_ns, uint64_t end_ns,
                       struct wait_weights *weights);
