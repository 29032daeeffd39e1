/* The processes, or single threads, that a sampler's threads belong to. Each has a budget of its own. */
#pragma once

#include "src/base/id_map.h"
#include "src/profile/sampling/cpu_time.h"
#include "src/profile/sampling/duty_cycle.h"
#include "src/profile/sampling/ordered_events.h"
#include "src/profile/sampling/sample_source.h"

/* What has been written for a subject's tasks, and for its children that are not followed. */
struct record_counts {
	double samples, records, forks;
	bool has_lost_threads; /* Whose last context switches can no longer be counted. */
};

struct sampled_process {
	struct cpu_time_meter cpu_time;
	struct vector sources;
	uint64_t since_ns; /* Its samples count from then; a started command's from its exec. */
	uint64_t delayed_until_ns; /* While its parent's windows stand for it; or 0. */
	unsigned thread_exits;
	bool has_new_samples; /* Since its maps were last sent. */

	/* The events that its threads pass on to the tasks that they create. */
	struct vector inherited_events;
	struct id_list inherited_sidebands; /* Descriptors, not ids. */
	uint64_t inherited_ns; /* When the last of them was opened; 0 if that was before the exec. */

	struct duty_cycle duty_cycle;
	uint64_t window; /* The number of the present one; or 0. */
	uint64_t running_ns; /* Of the taps that have been closed since it began. */
	struct record_counts counts; /* Since the last review. */
	bool is_idle; /* It used no CPU time between the last two. */
	uint64_t reviewed_ns, reviewed_cpu_ns;
	double switching_share; /* Of its CPU time, what its context switches cost when they were last counted. */
	struct sampling_usage in_interval;
};

/* Set the flags; the rest starts as zeros. */
struct sampled_processes {
	bool by_thread; /* As in the sampler's setup. */
	bool with_data;
	struct id_map by_id;
	struct vector all;
	struct cpu_time_totals totals;
	uint64_t maps_due_ns;
};

void sampled_process_free(struct sampled_processes *processes);

/* That of a thread; or NULL. */
struct sampled_process *sampled_process_find(const struct sampled_processes *processes, pid_t pid, pid_t tid);
/* Whether any is this process, or a thread of it. */
bool sampled_process_has_pid(const struct sampled_processes *processes, pid_t pid);
/* Gives the member its subject. Returns whether that is a new one. */
bool sampled_process_add(struct sampled_processes *processes, struct sample_source *source, bool is_newborn);
/* Frees a subject with its last member. */
void sampled_process_remove(struct sampled_processes *processes, struct sample_source *source);
/* After the member's sideband has been opened, so that no mapping falls between that and the maps. */
void sampled_process_send_maps(const struct sampled_processes *processes, const struct sample_source *source,
                               bool is_newborn, struct ordered_events *queue);
/* For samples of data: sends the maps of those with new samples, unless that has been done very lately. */
void sampled_process_update_maps(struct sampled_processes *processes, struct ordered_events *queue);
/* Brings `totals` up to date. Reports the processes that ran and may have mappings without a record. */
void sampled_process_read(struct sampled_processes *processes,
                          bool (*has_records)(const struct sample_source *source, const void *context),
                          const void *context, struct ordered_events *queue);
