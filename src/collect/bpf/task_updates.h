/*
 * Keeps the process table in line with what the BPF programs report: adds tasks, books their gains to their rows, and
 * ends them. It makes no system call. A round is the time from one collection of all figures to the next.
 */
#pragma once

#include "src/collect/bpf/amounts.h"
#include "src/collect/bpf/hooks.h"
#include "src/collect/tasks/process_table.h"

struct booked_thread {
	struct thread base;
	struct booked_process *process;
	uint64_t address, birth_ns; /* As in `struct thread_name`. */
	struct amounts reported;
	uint64_t round_cpu_ns; /* The CPU time in this round. */
	uint32_t activity_epoch, exit_epoch; /* Of its last activity record, and of its exit record or 0. */
	bool is_due, is_touched, is_missing; /* It is in the ledger's list of that name. */
};

struct booked_process {
	struct process base;
	uint64_t birth_ns;
	unsigned live_threads;
	bool has_exited; /* Its row ends with those of its threads. */
	bool is_touched, is_kernel_thread;
	uint32_t asked_epoch; /* When its sample was last asked for. */
	uint64_t cgroups, program; /* As in its last sample. */
	bool has_sample; /* In this round. */
	bool has_other_texts; /* Its command line or its cgroup has changed since they were read. */
	/* What the kernel has for its exited threads; and what it would have if all had been booked. */
	uint64_t exited_threads[AMOUNT_KEPT_COUNT], booked_exits[AMOUNT_KEPT_COUNT];
	uint64_t reaped_children[AMOUNT_KEPT_COUNT]; /* At the last listing. */
	/* The brief threads that were reported in this interval. With `has_brief_sums`, others go unreported. */
	unsigned brief_threads;
	uint64_t brief_cpu_ns;
	bool has_brief_sums;
	double cost_ns; /* What counting has cost it in this interval. */
};

/* Zeroed at first, but for `table`. */
struct task_updates {
	struct process_table *table;
	uint64_t began_ns; /* A task that was born earlier has been listed, unless it was exiting. 0 during that
	                      listing. */
	struct vector due; /* Threads to read when the round ends. */
	struct thread_names strangers; /* And threads that have no row yet. */
	struct vector touched_threads, touched_processes; /* Those that were booked to in this round. */
	struct vector missing; /* Threads that a reading has found gone. Their exit records may still come. */
	struct vector displaced; /* Threads without an exit record whose ids have passed to others. */
	uint64_t booked[AMOUNT_KEPT_COUNT]; /* All that has gone into rows. */
	uint64_t unbooked[AMOUNT_KEPT_COUNT]; /* What threads have used that got no row. Taken by the engine. */
	unsigned short_threads; /* The threads that were born and gone in this interval. */
};

void task_updates_free(struct task_updates *updates);

struct thread_name task_updates_name_of(const struct booked_thread *thread);
uint64_t task_updates_resident_bytes(const struct process_sample *sample);

/* The process of a sample's thread; NULL if it has no living row. */
struct booked_process *task_updates_find_process(const struct task_updates *updates,
                                                 const struct thread_sample *sample);

/* Has the thread read when the round ends. */
void task_updates_note_activity(struct task_updates *updates, const struct thread_name *name, uint32_t epoch);
void task_updates_make_due(struct task_updates *updates, struct booked_thread *thread);
/* Books a sample. `thread` is the one that was asked for, or NULL if it has no row yet. */
void task_updates_take_sample(struct task_updates *updates, struct booked_thread *thread,
                              const struct task_sample *both);
void task_updates_take_exit(struct task_updates *updates, const struct exit_record *record);

/* Adds the thread to `touched_threads`, and its process to `touched_processes`. */
void task_updates_touch(struct task_updates *updates, struct booked_thread *thread);
void task_updates_touch_process(struct task_updates *updates, struct booked_process *process);
/* Notes that the thread has exited, in this epoch and at this time. Its row ends with task_updates_end_thread(). */
void task_updates_note_exit(struct task_updates *updates, struct booked_thread *thread, uint32_t epoch,
                            uint64_t time_ns);
/* Ends the thread's row, and that of its process if the process has exited and has no other thread. */
void task_updates_end_thread(struct task_updates *updates, struct booked_thread *thread);
