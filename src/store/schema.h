/*
 * The tables of a recording, as doc/recording-format.md describes them, and the structs that hold their rows.
 *
 * A run is two sequences: `intervals`, one for each snapshot, and `entries`, for all that happens between them. Each
 * has detail rows in other tables, which hold only what has changed. A profile's or the call totals' entry is a step.
 *
 * Every released format must stay readable. To add a table or a column: raise SCHEMA_FORMAT, give it `.since` that
 * number, and add a row to `readers` in read/recording.c. To change what is there, write a new reader.
 */
#pragma once

#include "src/model/recorded_settings.h"
#include "src/model/source.h"
#include "src/store/sql_table.h"
#include "src/store/stored_count.h"

enum {
	SCHEMA_FORMAT = 2, /* The format that is written. */
	SCHEMA_TABLES = 38,
};

struct run_row {
	uint64_t id;
	struct recorded_settings run;
	uint64_t serials_before; /* In a segment: the highest serial of a task in all earlier segments. */
};

struct ending_row {
	uint64_t id, intervals, entries;
	struct outcome outcome;
};

struct metric_row {
	uint64_t id;
	struct metric_definition definition;
};

struct event_row {
	uint64_t list, slot, counted_since_ns;
	struct event event;
};

struct interval_row {
	uint64_t id, list;
	uint64_t keyframe; /* The latest interval, up to this one, that has every task. */
	uint64_t entries, metrics; /* How many entries and metrics were recorded before this interval. */
	uint32_t details_checksum;
	double cpu_percent; /* Of the whole target, for the timeline; NAN if it is not known. */
	struct snapshot snapshot; /* Without rows and events. */
};

struct machine_row {
	uint64_t interval;
	struct machine machine;
	const char *cpu_busy; /* `machine.cpu_busy` as text. */
};

/* The stored `life` of a task is an `enum row_life`, or this once the task is no longer listed. */
enum {
	LIFE_GONE = 3
};

/* A row of `tasks`, which has a task's names, or of `states`, which has what changes more often. */
struct task_row {
	uint64_t interval, process;
	struct task task;
	struct process_info info; /* Without its rows. */
	const char *user, *command_line, *cgroup; /* NULL for a thread. */
	bool is_described; /* This interval has a row for the task in `tasks`. */
	unsigned life;
	char state[2];
};

/* A process that a task of a segment descends from, with the name that it had when its child was first listed. */
struct ancestor_row {
	uint64_t task, place;
	pid_t pid;
	char name[TASK_NAME_SIZE];
};

/* A cgroup's limit from this interval on. The stored quota of a cgroup that has none any more is 0. */
struct quota_row {
	uint64_t interval, place;
	struct cgroup_limit limit;
};

/* From this interval on, waits are read under this request. */
struct wait_request_row {
	uint64_t interval;
	struct wait_request request;
	const char *refusal;
};

/*
 * A row of `wait_frames` or of `wait_places`. Each stack and each wait is written in the first interval after a
 * keyframe that needs it, and has an id that no other has in the file.
 */
struct wait_place_row {
	uint64_t interval, id;
	uint64_t stack, depth; /* `depth` counts from the innermost frame. */
	struct wait_frame frame;
	bool is_own;
	struct wait wait; /* Without its stack, and without what its culprit does. */
	uint64_t doing; /* The id of that wait; or 0. */
};

/* One share of a thread's waits from this interval on. A thread that has none any more gets one with a `wait` of 0. */
struct wait_share_row {
	uint64_t interval, task, place, wait;
	double share;
	uint32_t readings;
	enum wait_basis basis;
};

/* A row of `counts`, of `totals`, or of `times`, which has the CPU time behind a count that is not exact. */
struct count_row {
	uint64_t interval, task, slot;
	struct stored_count value;
	double counted_ns, missed_ns, unscheduled_ns;
};

enum entry_kind {
	ENTRY_NOTICE,
	ENTRY_REFUSAL,
	ENTRY_PROFILE,
	ENTRY_CODE,
	ENTRY_CALL_STATS,
	ENTRY_CALLS,
	ENTRY_KIND_COUNT,
};

struct entry_row {
	uint64_t id;
	uint64_t interval; /* How many intervals came before it. */
	uint64_t ns;
	enum entry_kind kind;
	unsigned request; /* The id of the profile or of the call request. */
	uint32_t symbol; /* The function, for ENTRY_CODE. */
	char message[2 * NAME_SIZE];
	uint64_t keyframe; /* For ENTRY_CALL_STATS: the latest entry, up to this one, that has all the totals. Or 0. */
	uint32_t details_checksum;
};

struct sampling_row {
	uint64_t list;
	struct sampling sampling;
};

struct profile_row {
	uint64_t entry;
	struct profile profile; /* Without its tables. */
	struct stored_count unsampleable, missed;
};

/* A row of `modules`, `symbols`, `frames`, `nodes`, `stacks` or `gains`. The id indexes the profile's array. */
struct profile_item_row {
	uint64_t entry;
	uint32_t id;
	unsigned profile;
	struct profile_module module;
	struct symbol symbol;
	struct frame frame;
	uint32_t outermost;
	struct call_node node;
	struct stack stack;
};

struct code_row {
	uint64_t entry, place, address;
	bool is_instruction, has_text;
	const char *file, *text;
	uint32_t line;
};

struct call_request_row {
	uint64_t list;
	struct call_request request;
};

struct function_row {
	unsigned request;
	uint64_t function;
	char name[NAME_SIZE];
};

struct call_stats_row {
	uint64_t entry, end_ns, unlisted;
	bool is_running;
	unsigned threads, threads_probed;
	struct stored_count probe_share; /* Its `coverage` is that of the calls, with 1 standing for all of them. */
};

struct call_function_row {
	uint64_t entry, function;
	uint64_t thread_count, slowest_count, latest_count;
	uint64_t spreads[4 * AMOUNT_LIMIT];
	struct function_calls calls; /* Without its totals and lists. */
};

struct call_total_row {
	uint64_t entry, function;
	uint64_t place; /* The thread's position, from 1; 0 for the sum over all threads. */
	struct call_total total;
};

/* The lists of single calls that `struct call_stats` keeps. */
enum kept_list {
	KEPT_SLOWEST,
	KEPT_LATEST,
	KEPT_FLOORS,
	KEPT_LIST_COUNT,
};

struct call_row {
	uint64_t entry, place;
	enum kept_list kept_in;
	struct call call;
	uint64_t detail, stack; /* The ids of the call's detail, and of the detail's stack; or 0. */
	unsigned lacks;
};

struct call_frame_row {
	uint64_t stack, place, depth;
	struct call_frame frame;
};

struct call_place_row {
	uint64_t detail, place, stack;
	struct call_place call_place;
};

struct call_value_row {
	uint64_t detail, place;
	struct call_value value;
};

extern const struct sql_table schema_run, schema_ending, schema_metrics, schema_events, schema_entries, schema_machine;
extern const struct sql_table schema_intervals, schema_tasks, schema_states, schema_counts, schema_times, schema_totals;
extern const struct sql_table schema_profiles, schema_profile_steps, schema_modules, schema_symbols, schema_frames;
extern const struct sql_table schema_nodes, schema_stacks, schema_gains, schema_code;
extern const struct sql_table schema_call_requests, schema_functions, schema_call_steps, schema_call_functions;
extern const struct sql_table schema_call_totals, schema_kept_calls, schema_calls;
extern const struct sql_table schema_wait_requests, schema_wait_frames, schema_wait_places, schema_wait_shares;
extern const struct sql_table schema_call_frames, schema_call_places, schema_call_values;
extern const struct sql_table schema_quotas, schema_findings, schema_ancestors, schema_interval_loads;
extern const struct sql_table *const schema_tables[SCHEMA_TABLES];

/* Creates the tables, and the views unless the database is a packed one. */
void schema_create(struct database *database);
/*
 * Whether to write a keyframe, given the rows since the last one began and those in it. Keyframes take a twentieth of
 * the space, and none while all is idle.
 */
bool schema_keyframe_is_due(uint64_t rows, uint64_t keyframe_rows);
