/* The processes and threads that samples come from, kept up to date by the records between the samples. */
#pragma once

#include "src/base/id_map.h"
#include "src/base/key_map.h"
#include "src/symbols/maps.h"
#include "src/symbols/runtimes/perf_map.h"

/* A sample of a data address that waits for the process's maps to be read again. */
struct pending_sample {
	uint64_t address, stack_pointer;
	pid_t tid;
	uint32_t stack;
	const struct mapping *mapping; /* That the records put there; or NULL. Only to be compared. */
	struct weights weights;
};

struct process_entry {
	struct maps maps;
	struct perf_map perf_map;
	uint64_t perf_map_due_ns; /* When to look at that again. */
	struct key_map unnamed; /* From addresses of generated code to frames that still wait for a name. */
	bool has_new_names;
	ARRAY(struct pending_sample) pending;
	uint64_t used_ns, exited_ns;
};

struct thread_entry {
	pid_t pid, tid;
	char name[TASK_NAME_SIZE];
	uint32_t symbol; /* Its own, once it has one. */
	uint32_t pooled_samples; /* Before that. */
	uint32_t waiting_stack; /* Where it last left its CPU; or 0. */
	double wait_scale; /* How many times that wait counts. */
	uint64_t blocked_since_ns; /* Or 0. */
	uint64_t start_ns, exited_ns; /* Or 0. */
};

struct task_table {
	struct dso_cache *dso_cache;
	/* Is told before a process is forgotten. */
	void (*on_end)(struct task_table *tasks, struct process_entry *process);
	struct id_map processes_by_id, threads_by_id;
	struct vector processes, threads;
	uint64_t swept_ns;
};

void task_table_free(struct task_table *tasks);

/* Those of a trace. One that is not known yet is looked up in /proc. */
struct process_entry *task_table_process(struct task_table *tasks, const struct perf_record *record);
struct thread_entry *task_table_thread(struct task_table *tasks, pid_t pid, pid_t tid);

/* Acts on a trace of a mapping, a name, a birth or an exit. */
void task_table_apply(struct task_table *tasks, const struct perf_record *record);
/* Now and then, forgets those that have exited, and the maps of those that have long had no sample. */
void task_table_sweep(struct task_table *tasks, uint64_t now_ns);
