/* One process of a trigger with its threads: from their hits to entries and exits. */
#pragma once

#include "src/base/id_map.h"
#include "src/calls/call_coverage.h"
#include "src/calls/call_pairing.h"
#include "src/calls/probe_budget.h"
#include "src/calls/site_search.h"
#include "src/os/task_acct.h"

/* What meter.c keeps of a thread. */
struct thread_meter {
	struct probed_time exposure;
	struct probe_usage usage, charged; /* Of its present probes: the latest, and how much has been charged. */
	double charged_for_hits_ns;
	uint32_t sequence; /* As of that reading. Without a new one, new hits or a running thread, it still holds. */
	bool has_new_hits, was_running;
	bool is_in_gap;
	uint64_t gap_cpu_ns; /* How far the gap has been counted, on the scale of the kernel's accounting. */
	uint64_t cpu_ns; /* The same accounting at the last reading, if its process is measured in part. */
};

/* What meter.c keeps of a process. */
struct process_meter {
	bool is_partial;
	uint64_t cpu_ns;
	double gaps_cpu_ns; /* Its CPU time in gaps, less what its known threads have missed. */

	/* Of its threads, since the last reading: */
	double cost_ns, dearest_ns, threads_cpu_ns;
	size_t hit_threads;

	/* For uprobes: */
	struct mode_ticks ticks, unprobed_ticks;
	double unexplained_ns;
};

/* What windows.c keeps of a process. */
struct probe_window {
	struct probe_budget credit;
	bool is_paused; /* It is in a gap. */
	bool uprobes_linger; /* They have been given up, but the kernel has not closed them yet. */
	uint64_t reviewed_ns, review_ns; /* The last and the next. Both are 0 until it has had probes. */
	uint64_t opening_ns, earliest_opening_ns; /* How long the last one took us, and the moment for the next. */
	uint64_t measured_before; /* Calls, when the present window began. */
	double interval_cpu_ns, interval_cost_ns, total_cpu_ns, total_cost_ns, cost_past_limit_ns;

	/* As of the last review in a window: */
	double payers; /* The cost, as a multiple of the dearest thread's. */
	double cost_rate; /* For each unit of wall time. */
	size_t hit_threads;
};

/* A thread. */
struct probed_thread {
	const struct task *task; /* The roster's, which keeps its name current. */
	struct probed_process *host;
	struct probe_group *probes; /* Or NULL. */
	enum probe_method method; /* Of those. */
	struct thread_call_stats *tracks[FUNCTION_LIMIT]; /* Each from its first hit on. */
	struct call_pairing pairings[FUNCTION_LIMIT];
	uint64_t hits;
	struct thread_meter meter;
	bool is_busy, was_probed;
	bool is_retired; /* It gets no more probes. */
};

enum probed_process_state {
	PROBED_PROCESS_LOADING, /* It is traced, and its libraries are not all there yet. */
	PROBED_PROCESS_UNKNOWN, /* Its sites may be those of a program that it has left. */
	PROBED_PROCESS_KNOWN,
};

struct probed_tree;
struct waiting_hit;

struct probed_process {
	pid_t pid;
	struct call_stats_builder *book;
	struct vector strands;
	struct site_set sites;
	enum probe_method method;
	bool is_inherited; /* It is a lineage's, and its threads have no probes of their own. */
	struct process_meter meter;
	struct probe_window window;

	/* For the prober: */
	struct probed_tree *lineage; /* Whose probes it has inherited; or NULL. */
	enum probed_process_state state;
	uint64_t question; /* The serial of the placement that is awaited, or 0. */
	uint64_t signature; /* Of the maps that the sites are for. */
	uint64_t check_ns, check_pause_ns;
	bool is_initial, is_final, was_placed;
	bool has_all; /* Its program itself has all the functions. */
	bool was_born_unseen; /* It began to run without probes, and without being traced. */
	bool is_launcher;
	bool is_traced; /* For a command's start. */
	bool is_held; /* It waits for the next answer, and has only one thread. */
	bool is_late; /* It has been running its code for a while when the next answer comes. */

	/* Goroutines change threads, so their hits are put in order first. */
	ARRAY(struct waiting_hit) waiting;
	struct id_map goroutines_by_id;
	struct vector goroutines;
};

/* Takes what waits in the strand's buffer. */
void probed_process_drain(struct probed_thread *strand, struct ring_scratch *spare);
/* For a hit of inherited probes. `missed` has, for each site, the thread's hits before it that have no record. */
void probed_process_take_hit(struct probed_thread *strand, const struct probe_hit *hit,
                             const uint64_t missed[SITE_LIMIT]);
/* Counts hits that have no record and whose thread is not known. Returns whether there are any. */
bool probed_process_count_unowned(struct probed_process *host, const uint64_t missed[SITE_LIMIT]);
/* Begins the first slice. */
void probed_process_begin_slices(struct probed_thread *strand);
/* Before its probes are closed. The calls under way in it count as abandoned, or else stay open. */
void probed_process_finish(struct probed_thread *strand, struct ring_scratch *spare, bool abandons);
/* The part of that which inherited probes need too. */
void probed_process_end_calls(struct probed_thread *strand, bool abandons);
/* Both bring the tracks' totals up to date. */
void probed_process_note_ages(struct probed_process *host);
void probed_process_name_tracks(const struct probed_thread *strand);
/* After probed_process_finish(). */
void probed_process_close_tracks(struct probed_thread *strand);
/* Frees what a host without threads holds. */
void probed_process_free(struct probed_process *host);
