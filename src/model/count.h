/*
 * A count is a measured amount together with how well it was measured: exact, estimated or unknown, and for how much of
 * the task's CPU time. Adding counts works out the state of the sum, so an unknown part never passes for 0. Pure
 * arithmetic.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Only VALUE_EXACT and VALUE_ESTIMATED come with a number. */
enum value_state {
	VALUE_NONE, /* Nothing has been added yet, or the figure does not apply. */
	VALUE_EXACT,
	VALUE_ESTIMATED,
	VALUE_NOT_COUNTED,
	VALUE_DENIED,
	VALUE_UNSUPPORTED,
};

/* An amount, with the CPU time during which it was and was not being counted. */
struct count {
	double number;
	float counted_ns, missed_ns;
	float unscheduled_ns; /* The part of the missed time in which a multiplexed counter never got onto the PMU. */
	enum value_state state : 8;
	bool may_be_high; /* The estimate was scaled up. Any other estimate is what was seen: a lower bound. */
};

/* What read() gives for a perf counter: its value, and its times enabled and running. */
struct counter_reading {
	uint64_t count, enabled_ns, running_ns;
};

struct count count_exact(double number, uint64_t cpu_ns);
/* A count that is unknown, for the reason `why`, during `cpu_ns` of the task's CPU time. */
struct count count_unknown(enum value_state why, uint64_t cpu_ns);
/* What happened between two readings. */
struct counter_reading count_between(struct counter_reading before, struct counter_reading after);
/*
 * Adds up what an event's counters, one for each type of core, have gained since their last reading. Time in which none
 * of them was running makes the count an estimate: scaled up if `may_scale`, and otherwise a lower bound.
 */
struct count count_from_parts(const struct counter_reading *parts, size_t part_count, bool may_scale);
/*
 * Whether multiplexing alone explains the time that an event's counters missed, so that its count may be scaled up. It
 * is for an event that some types of core lack, and a thread that spent at most `elsewhere_ns` on those.
 */
bool count_missed_by_multiplexing(const struct counter_reading *parts, size_t part_count, uint64_t elsewhere_ns);

/*
 * A sum with an unknown part is an estimate, unless the task did not run during that part. The sum is scaled up over
 * the parts that are unknown only because of multiplexing.
 */
struct count count_add(struct count a, struct count b);
/* The number multiplied by `factor`. */
struct count count_scale(struct count count, double factor);
/* A number worked out from two counts: no better than the worse of them, and unknown unless it is finite. */
struct count count_derive(double number, struct count a, struct count b);

bool count_equals(struct count a, struct count b);
bool count_is_known(struct count count);
/* The share of the time that was counted, to three decimals; 1 only for an exact count. */
double count_coverage(struct count count);
