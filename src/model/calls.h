/*
 * The results of a call request: single calls, and their statistics so far. The collector or a replay makes them, and
 * once they are posted as an update they do not change, so any thread may read them.
 */
#pragma once

#include "src/base/array.h"
#include "src/base/distribution.h"
#include "src/base/error.h"
#include "src/model/call_detail.h"
#include "src/model/call_request.h"

/* What is measured of each call: its wall time, its CPU time, and then each event of the request in order. */
enum {
	AMOUNT_WALL,
	AMOUNT_CPU,
	AMOUNT_FIRST_EVENT,
	AMOUNT_LIMIT = AMOUNT_FIRST_EVENT + EVENT_LIMIT,
};

enum {
	CALLS_KEPT = 100 /* This many of the slowest calls are kept, and as many of the latest. */
};

/* One call, from the function's entry to its return; or one slice. */
struct call {
	double time; /* When the function was entered, in Unix seconds. */
	uint64_t ordinal; /* Which entry of the function in its thread this was, from 1. */
	pid_t pid, tid;
	uint32_t depth; /* How many calls of the same function it is nested in. */
	uint8_t function; /* An index into the request's functions. */
	bool is_partial; /* It left by a tail call, and the amounts end there. */
	bool changed_thread; /* A goroutine's call ended on another thread, so only its wall time is known. */
	/* A bit for each event that some of the call is not counted for, as on a hybrid CPU. Its amount is then 0. */
	uint32_t unknown_events;
	uint64_t amounts[AMOUNT_LIMIT];
	const uint64_t *missed_ns; /* Only from calls_sum(): that of the total. */
	bool has_off_cpu; /* The next two are known. */
	uint64_t wait_ns; /* The time for which the thread could have run, and had no CPU. */
	uint64_t blocked_ns;
	bool is_split_in_doubt; /* Some of `blocked_ns` may have been a wait for a CPU after a wake-up. */
	struct call_detail *detail; /* Or NULL. */
};

/* It holds a reference to the detail of each of its calls. */
struct call_list {
	ARRAY(struct call) calls;
	uint64_t end_ns; /* For an update of single calls: when the prober sent it. */
};

/*
 * What became of the entries into a function: entries = skipped + measured + abandoned + open + past_limit. An
 * abandoned call's exit was not seen; an open one is still under way.
 */
struct call_counts {
	uint64_t entries, skipped, measured, abandoned, open, past_limit;
	uint64_t exits;
	uint64_t lost; /* Entries and exits whose records were lost. The other counts include them. */
	uint64_t partial, changed_thread; /* How many measured calls have `is_partial`, or `changed_thread`. */
	uint64_t open_ns; /* The age of the oldest open call. */
};

/* The totals of one function in one thread or, with a tid of 0, in all threads. */
struct call_total {
	pid_t pid, tid;
	char name[TASK_NAME_SIZE];
	struct call_counts counts;
	struct percentiles wall;
	uint64_t sums[AMOUNT_LIMIT];
	uint64_t missed_ns[EVENT_LIMIT]; /* For each event, the CPU time of the calls for which it is unknown. */
};

struct function_calls {
	/* Where the function was first probed. The pid is 0 until then. */
	pid_t pid;
	char symbol[NAME_SIZE], module[NAME_SIZE / 4];
	enum probe_method method;
	unsigned exit_count;
	bool has_nested;
	struct error refusal; /* Why it is probed nowhere yet; or empty. */

	struct call_total all;
	/* The threads that had a hit. If very many have exited, only the first of those are kept. */
	ARRAY(struct call_total) threads;
	struct percentiles percentiles[AMOUNT_LIMIT];
	uint64_t wall_histogram[LOG2_BINS];
	struct call_list slowest, latest; /* `slowest` starts with the slowest call, and `latest` with the newest. */
};

struct call_stats {
	atomic_uint references;
	struct call_request request;
	uint64_t end_ns;
	bool is_running;
	unsigned threads, threads_probed;
	/* What each method in use adds to a call: the quickest call of an empty function. */
	struct call floors[PROBE_METHOD_COUNT];
	struct count probe_share; /* The most that the probes have taken of any thread's CPU time. */
	double coverage; /* The share of the calls that came while probes were in place. 1 only if they always were. */
	uint64_t unlisted; /* Single calls that were not posted, because the front end was too far behind. */
	struct function_calls functions[FUNCTION_LIMIT];
};

/* What probes have cost in an interval. */
struct probe_cost {
	double cpu_ns;
	double worst_share; /* The most by which they have slowed a process. */
};

/* Puts a copy of a call at a position of a list, in place of the one that is there, or at the list's end. */
void calls_put(struct call_list *list, size_t position, const struct call *call);
void calls_free_list(struct call_list *list);
size_t calls_list_bytes(const struct call_list *list);
/* The copy gets arrays of its own, which calls_free_function() frees. */
void calls_copy_function(struct function_calls *copy, const struct function_calls *calls);
void calls_free_function(struct function_calls *calls);
/* These accept NULL. New statistics start without a reference, so their creator must retain them too. */
struct call_stats *calls_retain_stats(struct call_stats *stats);
void calls_release_stats(struct call_stats *stats);
struct call_stats *calls_copy_stats(const struct call_stats *stats);
struct call_list *calls_copy_list(const struct call_list *list);
size_t calls_stats_bytes(const struct call_stats *stats);

/* Rounds a coverage below 1 as recordings keep it: to three decimals, from 0.002 to 0.999. */
double calls_round_coverage(double share);
/*
 * What a function's totals must be multiplied by to include the gaps between probe windows: 1 if there were none. 0 if
 * that cannot be estimated; the totals are then lower bounds.
 */
double calls_extrapolation_factor(const struct call_stats *stats);
/* Whether calls may have gone uncounted, in gaps or because a thread lost its probes at --limit. */
bool calls_are_incomplete(const struct call_stats *stats, const struct call_counts *counts);

/*
 * False if a replay that is narrowed to some processes lacks the function's histogram, and with it the percentiles of
 * all but the wall time. Those of the wall time are unknown too if their `max` is 0.
 */
bool calls_have_spreads(const struct function_calls *calls);

size_t calls_amount_count(const struct call_request *request);
/* Sets `has_counted` of each event that moved in this call, which shows that no hypervisor filters it. */
void calls_mark_counted_events(const struct call_request *request, const struct call *call);
/* The bit of an amount's event, as in `unknown_events`; 0 for the times. */
uint32_t calls_event_bit(size_t amount);
/*
 * One amount of a call. Unknown for an event that could not be counted, and a lower bound for a partial call and for a
 * sum that lacks some calls.
 */
struct count calls_amount(const struct call_request *request, const struct call *call, size_t amount);
/* A call's `blocked_ns`, or else its `wait_ns`. If the split is in doubt, the first may be high and the second low. */
struct count calls_off_cpu(const struct call *call, bool is_blocked);
/* A total's sums in the form of one call, for calls_amount(). It points into the total. */
struct call calls_sum(const struct call_total *total);
void calls_add_total(struct call_total *sum, const struct call_total *more);
