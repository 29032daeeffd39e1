/*
 * The processes and threads that samples come from, with their maps and names as of the record that is being analysed.
 * Sideband records keep the table up to date. It belongs to the analyser thread.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/base/key_map.h"
#include "src/symbols/maps.h"
#include "src/symbols/runtimes/runtime_process.h"

/* A sample with a data address, whose weight is held back until the process's maps have been read again. */
struct pending_sample {
	uint64_t address, stack_pointer;
	pid_t tid;
	uint32_t stack;
	/*
	 * The mapping at the address according to the mmap records; or NULL. It may have been freed: only compare it.
	 */
	const struct mapping *mapping;
	struct weights weights;
};

/* A frame of generated code, about which its runtime may yet say more. */
struct open_frame {
	uint64_t address, time_ns; /* The time is that of its first sample, or 0. */
	uint64_t key; /* Stands for the address and for what is known of it so far. */
	uint32_t frame;
};

/* What jit_frames.c keeps for a process. */
struct jit_code {
	struct key_map by_address; /* A cache of frames, which is emptied when code may have been replaced. */
	ARRAY(struct open_frame) open; /* In the order of time. */
	struct key_map open_by_key;
	uint64_t update_due_ns, expires_ns; /* When to look at the runtime's files again, and to empty the cache. */
	uint64_t checked_at_ns; /* The `sampled_ns` for which those were last checked. */
	uint64_t dump_size; /* The size of the jitdump that the open frames have seen. */
	bool has_new_names; /* The perf map has names that they have not seen. */
};

struct process_entry {
	struct maps maps;
	struct runtime_process runtimes;
	struct jit_code jit;
	uint32_t origin; /* The symbolizer's number for the process's user and root directory; 0 until it has one. */
	uint64_t sampled_ns; /* The time of the sample that is being analysed; 0 stands for the present. */
	ARRAY(struct pending_sample) pending;
	uint64_t used_ns, exited_ns;
};

struct thread_entry {
	pid_t pid, tid;
	char name[TASK_NAME_SIZE];
	uint32_t symbol; /* The thread's own symbol in the profile; 0 until it has one. */
	uint32_t pooled_samples; /* How many samples it had before it got a symbol of its own. */
	uint32_t waiting_stack; /* The stack at which it last left its CPU; or 0. */
	/* How many times the present wait counts, in order to stand for the pauses between sampling windows. */
	double wait_scale;
	uint64_t blocked_since_ns; /* Up to when the wait has been counted; 0 if the thread is not waiting. */
	uint64_t start_ns, exited_ns; /* Each is 0 if it is unknown, or has not happened. */
};

struct task_table {
	struct dso_cache *dso_cache;
	/* Is called before a process is forgotten. */
	void (*on_end)(struct task_table *tasks, struct process_entry *process);
	struct id_map processes_by_id, threads_by_id;
	struct vector processes, threads;
	uint64_t swept_ns;
};

void task_table_free(struct task_table *tasks);

/* These begin and end an entry that is in no table. `seen_at` is a Unix time at which the process was alive. */
void task_table_open_entry(struct process_entry *process, struct dso_cache *dso_cache, pid_t pid, pid_t tid,
                           double seen_at);
void task_table_close_entry(struct process_entry *process);

/* These find the process of a record, and a thread. One that is not known yet is looked up in /proc and added. */
struct process_entry *task_table_process(struct task_table *tasks, const struct perf_record *record);
struct thread_entry *task_table_thread(struct task_table *tasks, pid_t pid, pid_t tid);

/* Applies a sideband record, or one with maps. */
void task_table_apply(struct task_table *tasks, const struct perf_record *record);
/* At most once a second, forgets the tasks that have exited, and the processes that have long had no sample. */
void task_table_sweep(struct task_table *tasks, uint64_t now_ns);
