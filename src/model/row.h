/*
 * A row has one task's figures: those of one interval, and their totals. A row is immutable once shared. An idle task's
 * row is the same object in snapshot after snapshot, so it holds nothing that depends on which interval that is.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

#include "src/base/shared_text.h"
#include "src/base/vector.h"
#include "src/model/count.h"
#include "src/model/event.h"

/* A row's figures: CPU time, time waiting for a CPU, then each event of its snapshot in order. */
enum {
	SLOT_CPU,
	SLOT_WAIT,
	SLOT_FIRST_EVENT,
	SLOT_LIMIT = SLOT_FIRST_EVENT + EVENT_LIMIT,
};

enum {
	TASK_NAME_SIZE = 64,
	USER_NAME_SIZE = 40,
};

#define UNATTRIBUTED_NAME "(unattributed)"
#define EXITED_CHILDREN_NAME "(exited children)"
#define EXITED_EARLIER_NAME "(exited earlier)"
/* How long an exited task is listed beside the living. */
#define ROW_LINGER_NS UINT64_C(10000000000)
#define STATE_EXITED 'X'

enum row_kind {
	ROW_PROCESS,
	ROW_THREAD,
	ROW_UNATTRIBUTED_IN_PROCESS, /* What a process used that no thread's row has; or its exited children. */
	ROW_UNATTRIBUTED_IN_TARGET, /* What the target used that no process's row has. */
	ROW_EXITED_EARLIER, /* The totals of the exited threads, or processes, that are no longer listed. */
	ROW_CPU, /* One CPU of a -C target. It stands where a process would. */
	ROW_ALL_CPUS, /* The sum of the CPUs. */
	ROW_GROUP, /* The sum of some processes. No source has such rows: a front end works them out. */
};

enum row_life {
	ROW_LIVE,
	ROW_JUST_ENDED, /* It exited or left the target in this interval, so its totals are final. */
	ROW_LINGERING, /* It exited in an earlier interval, and is still listed. */
};

/*
 * One figure of a row. For a level, such as resident memory, `total` is the present size and `interval` the growth, so
 * that intervals and rows add up as they do for counts. A level's peak is in the slot of a hidden copy of its event.
 * snapshot_event_count() gives sizes and peaks as users see them.
 */
struct figure {
	struct count interval, total;
};

struct task {
	uint64_t serial; /* The task's identity. It rises with each task seen and, unlike an id, is never reused. */
	enum row_kind kind;
	enum row_life life;
	pid_t pid, tid; /* 0 where the kind has none. */
	uint64_t start_ticks; /* Its start time in /proc, which tells it from a later owner of its id. */
	uint64_t since_ns, until_ns; /* The time that the totals cover; until_ns is 0 while the task lives. */
	/* The part of that time which was spent off the CPU, but is not known to be either waiting or blocked. */
	uint64_t unsplit_ns;
	char name[TASK_NAME_SIZE];
	char state; /* As in /proc, but STATE_EXITED for zombies too; 0 for a row that is no task. */
	bool offline; /* The CPU is offline at the end of the interval. */
	bool is_spared; /* The thread lacks counters, to keep to the budget. */
	int processor; /* Where a thread last ran, or which CPU this is. */
	int open_errno; /* The errno that kept a thread from having a session, or 0. */
};

/* How many processes a row stands for, if it is a sum. */
struct member_counts {
	unsigned live, just_ended;
	unsigned gone; /* All that have ended since the totals began; 0 if a recording does not tell. */
};

enum {
	PPID_UNKNOWN = -1
};

/* What only a process row has, or a row that stands in the place of one. */
struct process_info {
	uid_t uid;
	pid_t ppid; /* The parent as of when the process last ran; 0 if it has none in our PID namespace. */
	char user[USER_NAME_SIZE];
	const char *command_line, *cgroup; /* Retained shared texts; may be NULL. */
	uint64_t resident_bytes;
	unsigned threads; /* The living threads. */
	unsigned threads_counted;
	struct vector rows; /* Retained rows of its threads, or of a group's members, by rising serial. */
	struct member_counts members;
	int depth; /* In a tree of groups, how many are above it. */
	struct id_list *member_pids; /* Owned by a row that stands for many short processes in the screen's history. */
	uint64_t parent_group; /* In a tree of groups, the serial of the one above; or 0. */
};

struct row {
	atomic_uint references;
	struct task task;
	struct process_info *process; /* Owned; NULL for the kinds that sit under a process. */
	struct figure *figures; /* By slot. Other rows may share them. */
};

/* How many figures a row for these events has. */
size_t row_slots(const struct event_list *events);
/* What the kernel's own accounting calls the figure in `slot`; or FIGURE_NONE. */
enum figure_id row_slot_figure(const struct event_list *events, size_t slot);
/* SLOT_CPU or SLOT_WAIT if the event in `slot` only repeats that slot's figure; otherwise `slot`. */
size_t row_source_slot(const struct event_list *events, size_t slot);
/* Where the figure in `slot` of a row for `events` is in a row for `other`, or -1. */
int row_slot_in(const struct event_list *other, const struct event_list *events, size_t slot);

/* A new row with its own copy of the figures. With NULL, they are left zeroed for the caller to fill. */
struct row *row_create(const struct task *task, const struct figure *figures, size_t slots);
/* A new row that shares the figures of `other`, as many idle threads can. */
struct row *row_create_like(const struct task *task, const struct row *other);
/* The memory that a row takes with this many figures of its own. */
size_t row_bytes(size_t slots);
/* The copy has no rows of threads, and no `member_pids`. */
struct process_info *row_copy_process_info(const struct process_info *info);
/* The memory that `info` takes, without the rows of its threads. */
size_t row_process_info_bytes(const struct process_info *info);
struct row *row_retain(struct row *row);
void row_release(struct row *row);

/* Whether the row only keeps totals that were final in an earlier interval. */
bool row_ended_earlier(const struct row *row);

/* Sorts pointers to rows by rising serial. */
void row_sort(void **rows, size_t count);
/* The row with this serial among rows in rising order, or NULL. */
struct row *row_find(const struct vector *rows, uint64_t serial);
/* Like row_find(), but looks at `*place` first, and leaves the row's place there. For the same row in many snapshots.
 */
struct row *row_find_near(const struct vector *rows, uint64_t serial, size_t *place);
