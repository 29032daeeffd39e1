/* What a trigger has measured: single calls, and their statistics so far. Immutable once shared. */
#pragma once

#include "src/base/array.h"
#include "src/base/distribution.h"
#include "src/base/error.h"
#include "src/model/call_request.h"

/* A call's amounts: its wall time, its CPU time, then each event of the request in order. */
enum {
	AMOUNT_WALL,
	AMOUNT_CPU,
	AMOUNT_FIRST_EVENT,
	AMOUNT_LIMIT = AMOUNT_FIRST_EVENT + EVENT_LIMIT,
};

enum {
	CALLS_KEPT = 100 /* Of the slowest, and of the latest. */
};

struct call {
	double time; /* Of its entry, in Unix seconds. */
	uint64_t ordinal; /* Which entry in its thread, from 1. */
	pid_t pid, tid;
	uint32_t depth; /* The calls of the same function that it is inside of. */
	uint8_t function;
	bool is_partial; /* It left by a tail call, and the amounts end there. */
	bool changed_thread; /* So that only the wall time is known. */
	uint64_t amounts[AMOUNT_LIMIT];
};

struct call_list {
	ARRAY(struct call) calls;
};

/* entries = skipped + measured + abandoned + open + past_limit. */
struct call_counts {
	uint64_t entries, skipped, measured, abandoned, open, past_limit;
	uint64_t exits;
	uint64_t lost; /* Entries and exits whose records found no room. They are among the others. */
	uint64_t partial, changed_thread; /* Among the measured. */
	uint64_t open_ns; /* The age of the oldest that is open. */
};

/* Of one thread, or with a tid of 0 of all. */
struct call_total {
	pid_t pid, tid;
	char name[TASK_NAME_SIZE];
	struct call_counts counts;
	struct percentiles wall;
	uint64_t sums[AMOUNT_LIMIT];
};

struct function_calls {
	/* Where it was first probed. The pid is 0 until then. */
	pid_t pid;
	char symbol[NAME_SIZE], module[NAME_SIZE / 4];
	enum probe_method method;
	unsigned exit_count;
	bool has_nested;
	struct error refusal; /* Why it is probed nowhere yet; or empty. */

	struct call_total all;
	ARRAY(struct call_total) threads; /* Those with a hit. Of very many that have exited, only the first. */
	struct percentiles percentiles[AMOUNT_LIMIT];
	uint64_t wall_histogram[LOG2_BINS];
	struct call_list slowest, latest; /* Both in falling order. */
};

struct call_stats {
	atomic_uint references;
	struct call_request request;
	uint64_t end_ns;
	bool is_running;
	unsigned threads, threads_probed;
	struct call
		floors[PROBE_METHOD_COUNT]; /* The quickest call of an empty function, by each method that is in use. */
	struct count probe_share; /* The most that they have taken of any thread's CPU time. */
	double coverage; /* The share of the calls that came while probes were in place. 1 only if they always were. */
	uint64_t unlisted; /* Calls that were not sent, because the reader was too far behind. */
	struct function_calls functions[FUNCTION_LIMIT];
};

/* What probes have cost in an interval. */
struct probe_cost {
	double cpu_ns;
	double worst_share; /* By which they have slowed a process. */
};

void calls_free_list(struct call_list *list);
/* Both take NULL. Retain a new one too. */
struct call_stats *calls_retain_stats(struct call_stats *stats);
void calls_release_stats(struct call_stats *stats);
struct call_stats *calls_copy_stats(const struct call_stats *stats);
struct call_list *calls_copy_list(const struct call_list *list);
size_t calls_stats_bytes(const struct call_stats *stats);

/* For a coverage that is not whole: to three decimals, from 0.002 to 0.999. */
double calls_round_coverage(double share);
/*
 * What a function's totals must be multiplied by to stand for the gaps too: 1 if there were none, and 0 if that cannot
 * be told. They are lower bounds then.
 */
double calls_extrapolation_factor(const struct call_stats *stats);
/* Whether calls may have gone uncounted, in gaps or because a thread lost its probes at the limit. */
bool calls_are_incomplete(const struct call_stats *stats, const struct call_counts *counts);

size_t calls_amount_count(const struct call_request *request);
/* Sets `has_counted` of each event that moved in this call, which shows that no hypervisor filters it. */
void calls_mark_counted_events(const struct call_request *request, const struct call *call);
/* Unknown for an event that could not be counted, and a lower bound for a partial call. */
struct count calls_amount(const struct call_request *request, const struct call *call, size_t amount);
/* A total's sums in the same form. */
struct call calls_sum(const struct call_total *total);
void calls_add_total(struct call_total *sum, const struct call_total *more);
