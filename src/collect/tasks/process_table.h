/*
 * The target's processes and threads, from when they are found until their rows expire. The table knows nothing of how
 * they are counted. The engine allocates each task, with its own state behind the `struct process` or `struct thread`,
 * and fills in the figures. The table frees a task when its row expires.
 */
#pragma once

#include "src/collect/engine.h"
#include "src/collect/row_builder.h"
#include "src/collect/tasks/exited_sums.h"
#include "src/collect/tasks/residual.h"
#include "src/collect/tasks/unlisted_processes.h"
#include "src/os/cmdline.h"
#include "src/os/proc_stat.h"
#include "src/os/user_names.h"

/* The target's "(unattributed)" row comes first in a snapshot, so it has the lowest serial. */
enum {
	SERIAL_UNATTRIBUTED = 1,
	FIRST_TASK_SERIAL
};

/* The rows that can stand under a process besides its threads. Each appears once there is something to put in it. */
enum extra_row {
	EXTRA_UNATTRIBUTED,
	EXTRA_EXITED_CHILDREN,
	EXTRA_EXITED_EARLIER,
	EXTRA_ROW_COUNT
};

struct thread {
	struct row_builder row;
	bool is_busy; /* It ran before its last reading, so it may have run on without being scheduled anew. */
	bool is_exiting; /* Its counters have stopped for good, but it is still freeing its resources. */
};

struct process {
	struct row_builder row;
	struct row_builder *extra_rows; /* By `enum extra_row`; NULL until the first is needed. */
	struct vector threads; /* By rising serial. Includes the exited ones that are still listed. */
	/* Reconciles the process's own totals with the sum of its threads. The engine's; NULL if it sees every thread.
	 */
	struct residual *residual;
	unsigned threads_shown, threads_counted; /* As in its published row, which is slower to get at. */
	struct process_stat stat; /* At the last reading. */
	pid_t last_parent; /* If not 0, `stat` has the ancestor that will reap it in place of this, its real parent. */
	const char *command_line, *cgroup; /* Retained shared texts; or NULL. */
	bool lacks_command_line; /* Reading the command line failed, so it is tried again even if the process idles. */
	bool has_old_texts; /* It has run since its command line and its cgroup were read. */
	bool is_named; /* The user gave its id, so the run lasts as long as it does. */
	bool joined_late; /* It was found in this interval, and not at its birth. */
};

/* Something else that attaches to threads, such as a profile, and so must hear of their coming and going. */
struct thread_observer {
	void (*on_start)(struct thread_observer *observer, const struct thread *thread, bool is_newborn);
	void (*on_end)(struct thread_observer *observer, const struct thread *thread, bool exited);
	/* A task was born and gone before it could be added. May be NULL. */
	void (*on_missed_task)(struct thread_observer *observer, bool is_process);
	/* Whether the observer has perf events open on threads now. */
	bool (*has_thread_events)(const struct thread_observer *observer);
};

/* What is known of the target's tasks that have no row. */
struct task_gaps {
	bool saw_child; /* A process of the target has had a child. */
	uint64_t missed_task_ns; /* When a task id was last found to have come and gone unseen. */
	uint64_t threads_coming; /* Threads that have been found and are about to be added. */
	struct unlisted_processes unlisted;
};

struct process_table {
	struct context *context;
	struct engine *engine; /* NULL if the engine does not count tasks. The table then stays empty. */
	struct vector processes; /* By rising serial. Includes the exited ones that are still listed. */
	struct id_map processes_by_id, live_threads;
	struct exited_sums exited_earlier;
	struct vector observers;
	struct task_gaps gaps;
	uint64_t next_serial;
	size_t text_turn; /* The position in `processes` at which texts are next read again. */
	uint64_t threads_seen, threads_counted; /* Since the run began. */
	struct cmdline_reader command_lines;
	struct user_names user_names;
};

void process_table_init(struct process_table *table, struct context *context);
/* The engine must have ended every task. */
void process_table_free(struct process_table *table);

/* The live process with this id, or NULL. */
struct process *process_table_find(const struct process_table *table, pid_t pid);
/* Whether every process that the user named by its id has ended. */
bool process_table_named_have_ended(const struct process_table *table);

/* Sets up the rows of a zeroed process whose `stat` has been read. */
void process_table_init_process(struct process_table *table, struct process *process, pid_t pid);
/* One of the process's extra rows. It is not started until something is put in it. */
struct row_builder *process_table_extra_row(struct process *process, enum extra_row which);
void process_table_free_extra_rows(struct process *process);
/* Takes over the process, with the threads that have been added to it. */
void process_table_add_process(struct process_table *table, struct process *process);
/* Frees a process that was not added, or has been taken out of `processes`. */
void process_table_free_process(struct process_table *table, struct process *process);

/* Takes over a zeroed thread, and starts its row with the task's ids and `since_ns`. */
void process_table_add_thread(struct process_table *table, struct process *process, struct thread *thread,
                              struct task task);
/* These tell the observers of a thread's start and end. In between, observers may keep a pointer to the thread. */
void process_table_announce_start(const struct process_table *table, const struct thread *thread, bool is_newborn);
void process_table_announce_end(const struct process_table *table, const struct thread *thread, bool exited);
/* Announces a thread's end and makes its totals final. `exited` is false if it has only left the target. */
void process_table_end_thread(struct process_table *table, struct thread *thread, bool exited, uint64_t end_ns);
void process_table_free_thread(struct thread *thread);
/* Counts a task that was born and gone before it could be added, and tells the observers. */
void process_table_note_missed_task(struct process_table *table, bool is_process);
/* Whether any observer has perf events open on threads. */
bool process_table_has_thread_events(const struct process_table *table);

/* If `thread` is the main thread, gives its name to the process. */
void process_table_take_name(struct process *process, const struct thread *thread);
/* These read the texts of living processes from /proc, if the front end has a use for them. False if none was read. */
bool process_table_read_cgroup(const struct process_table *table, struct process *process);
void process_table_read_command_lines(struct process_table *table, const struct vector *processes);
/*
 * Reads the command line and the cgroup of each of these processes that is new or has run. Servers rewrite their
 * command lines as they work, and processes are moved between cgroups. If `processes` is the table's own list and many
 * have run, they take turns.
 */
void process_table_describe(struct process_table *table, const struct vector *processes);

/* Whether a request for samples or calls concerns this thread. A `focus` without a serial means the whole target. */
bool process_table_is_in_focus(const struct process_table *table, const struct thread *thread,
                               const struct task *focus);
/* Lists the threads in `focus` that can still be attached to. Those that have run lately come first. */
void process_table_list_threads(const struct process_table *table, const struct task *focus, struct vector *threads);

static inline bool thread_has_run_lately(const struct thread *thread)
{
	return thread->is_busy || thread->row.task.state == 'R';
}
