/*
 * A process and its threads as the prober knows them. The functions here turn a thread's hits into the entries and
 * exits that call_pairing takes. The prober or a probed_tree owns these structs, and other modules each keep a part of
 * them.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/calls/call_coverage.h"
#include "src/calls/call_pairing.h"
#include "src/calls/probe_budget.h"
#include "src/calls/site_search.h"
#include "src/calls/slowed_code.h"
#include "src/calls/wake_timer.h"
#include "src/os/task_acct.h"
#include "src/perf/probes/inherited_probes.h"

/* overhead_meter's part of a thread. */
struct thread_meter {
	struct probed_time time;
	/* The last reading of the present probes, and how much of that has been charged. */
	struct probe_usage usage, charged;
	double charged_for_hits_ns;
	double slowed_ns; /* What slowed_code has found since the thread was last charged. */
	uint32_t sequence; /* probe_group_sequence() at the last reading. */
	bool has_new_hits, was_running;
	bool is_in_gap;
	uint64_t gap_cpu_ns; /* Its CPU time in /proc, up to which the gap has been counted. */
	uint64_t cpu_ns; /* Its CPU time in /proc at the last reading, if only some threads are measured. */
};

/* overhead_meter's part of a process. */
struct process_meter {
	bool measures_some_threads;
	uint64_t cpu_ns; /* The process's CPU time at the last reading. */
	double gaps_cpu_ns; /* Its CPU time in gaps, less the part of its known threads. */
	struct slowed_code slowed;

	/* What its threads have been charged since the last reading: */
	double cost_ns, max_thread_cost_ns, threads_cpu_ns;
	size_t hit_threads;

	/* For estimating, from the growth of system time, what uprobes cost the threads whose hits are not counted: */
	struct mode_ticks ticks, unprobed_ticks;
	double unexplained_ns;
};

/* probe_windows' part of a process. A review charges it for its probes, and opens or closes them. */
struct probe_window {
	struct probe_budget budget;
	bool is_in_gap;
	bool uprobes_linger; /* The uprobes are queued for closing, and still trap. */
	uint64_t last_review_ns, next_review_ns; /* Both are 0 until the process has had probes. */
	uint64_t opening_ns; /* How long pfmtop took to open the last window. */
	uint64_t earliest_opening_ns;
	uint64_t measured_before; /* The number of measured calls when the present window opened. */
	double interval_cpu_ns, interval_cost_ns, total_cpu_ns, total_cost_ns, cost_past_limit_ns;

	/* As of the last review inside a window: */
	double paying_threads; /* The process's cost, divided by that of the thread that paid most. */
	double cost_rate; /* The cost for each unit of wall time. */
	size_t hit_threads;
};

/* probe_placement's part of a process. */
struct placement_state {
	enum {
		PLACEMENT_LOADING, /* The process is under ptrace, and its libraries are not all mapped yet. */
		PLACEMENT_STALE, /* Its sites, if any, may be those of code that it no longer has. */
		PLACEMENT_CURRENT,
	} phase;
	uint64_t search_id; /* The id of the site search whose result is awaited; or 0. */
	uint64_t code_hash; /* A hash of the executable mappings that the last search was given. */
	uint64_t next_check_ns, check_pause_ns;
	bool is_initial; /* The process existed when the request began, and has not been searched yet. */
	bool was_searched;
	bool is_all_in_executable; /* Its executable itself has all the functions. */
	/* All the functions are in the executable, and the process's own probes will report an exec by hanging up. */
	bool needs_no_checks;
	bool is_traced; /* It is under ptrace for the start of a command. */
	bool is_in_exec; /* ptrace has seen it enter exec, and will stop it again before it runs any new code. */
	bool is_held; /* ptrace holds it until the next search is done. */
	bool is_launcher; /* Its program is one like env or sh, whose job is to start another. */
	bool is_late; /* The process will have run without probes by the time that the next search is done. */
	bool began_unprobed; /* It started to run with neither probes nor ptrace. */
};

/* stack_poll's part of a thread. */
struct switch_pace {
	uint64_t switches; /* At the last poll. */
	double excess; /* The recent switches beyond the rate of a quiet thread. */
	bool is_sparing; /* The thread is sampled only inside long calls. */
};

struct probed_thread {
	const struct task *task; /* The owner of the task keeps its name current. */
	struct probed_process *process;
	struct probe_group *probes; /* Or NULL. */
	enum probe_method method; /* The method of `probes`. */
	struct thread_call_stats *stats[FUNCTION_LIMIT]; /* Each is NULL until the function's first hit. */
	struct call_pairing pairings[FUNCTION_LIMIT];
	struct call_trail trail;
	struct switch_pace pace;
	struct wake_timer wakes;
	struct copy_queue copies; /* Those of its own probes. */
	uint64_t hits;
	struct thread_meter meter;
	bool is_busy; /* It was running when the request began, and so gets a larger ring. */
	bool may_be_in_turn; /* Its probes were opened while it ran, and have had no hit yet. */
	bool was_probed;
	bool is_retired; /* It gets no more probes. */
};

struct probed_process {
	pid_t pid;
	struct call_stats_builder *stats;
	struct vector threads;
	struct site_set sites;
	enum probe_method method; /* PROBE_AUTO until it has had probes. */
	struct probed_tree *tree; /* The tree whose probes the process has inherited; or NULL. */
	bool is_tree; /* It stands for a whole probed_tree, and its threads have no probes of their own. */
	const struct inherited_probes *inherited; /* With `is_tree`: the tree's probes. */
	struct process_meter meter;
	struct probe_window window;
	struct placement_state placement;

	/* Goroutines change threads, so the hits of a Go program's threads are put in time order before they are
	 * paired. */
	ARRAY(struct waiting_hit) waiting;
	struct id_map goroutines; /* The goroutines that have an open call. */
};

/* Pairs the hits that wait in a thread's ring. */
void probed_process_drain_thread(struct probed_thread *thread);
/* Pairs one hit of inherited probes. `missed` has, for each site, the thread's hits before it that have no record. */
void probed_process_take_hit(struct probed_thread *thread, struct probe_hit *hit, const uint64_t missed[SITE_LIMIT]);
/* Takes over a record of a thread's stack events, in the order of time. */
void probed_process_take_copy(struct probed_thread *thread, struct perf_record *record);
/* Whether the process is measured in windows, and can do without samples outside its long calls. */
bool probed_process_spares_samples(const struct probed_process *process);
/* Reads the scheduler's totals for the thread's wake_timer. */
struct scheduler_reading probed_process_read_scheduler(const struct probed_thread *thread);
/* The `on_blocked` of a thread's own probes, whose owner is the thread. */
void probed_process_take_span(void *owner, struct blocked_span span);
/* Counts hits that have no record and whose thread is not known. Returns whether there are any. */
bool probed_process_count_unowned_hits(struct probed_process *process, const uint64_t missed[SITE_LIMIT]);
/* Adds the oldest open call of each thread that has one to `spans->open`. */
void probed_process_list_open_calls(const struct probed_process *process, struct call_spans *spans);
void probed_process_begin_first_slice(struct probed_thread *thread);

/* Ends a thread's open calls. They are counted as abandoned if `abandons`, and otherwise stay counted as open. */
void probed_process_end_calls(struct probed_thread *thread, bool abandons);
/* Before a thread's probes are closed: stops them, pairs their last hits, and ends the open calls. */
void probed_process_stop_thread(struct probed_thread *thread, bool abandons);

/* Updates the age of the oldest open call in each thread's statistics. */
void probed_process_note_ages(struct probed_process *process);
/* Copies a thread's present name into its statistics. */
void probed_process_note_name(const struct probed_thread *thread);
/* Ends a thread's statistics and frees it. Its calls must have been ended. */
void probed_process_remove_thread(struct probed_thread *thread);
/* Frees what a process without threads holds. */
void probed_process_free(struct probed_process *process);
