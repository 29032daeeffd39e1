/*
 * One thread or CPU that a sampler covers, with the sampling event and the sideband that it has at the moment. A source
 * outlives its events: the budget closes them between sampling windows, and a ring is resized by replacing its event.
 * The sampler owns the sources, on the collector thread.
 */
#pragma once

#include "src/perf/sample_event.h"

struct sampler_state;

struct sample_source {
	/*
	 * Identifies the source; 0 once it is removed. The epoll data of its sample ring is `epoll_tag` + 2 * `serial`,
	 * and that of its sideband is 1 more.
	 */
	pid_t serial;
	pid_t pid; /* 0 for a CPU. */
	struct perf_place place;
	bool at_exec; /* The thread is a started command, whose events are enabled by its exec. */
	bool was_sampled;
	bool has_gone; /* The thread has exited, or has refused an event for good. */
	bool ran; /* The thread has run in the last interval, or since. */
	bool was_full; /* Its ring had a full batch when the sampler last drained all rings. */
	bool creates_tasks, cannot_inherit;
	struct sideband sideband;
	struct sample_event *event; /* Or NULL. */
	struct sampled_process *process; /* NULL for a CPU, and for a thread that is detached. */

	/* State that passes from one of its events to the next. */
	struct sample_period period;
	uint64_t batch; /* With ON_FULL_STOP: the samples taken since the last restart. */
	uint64_t running_ns; /* For how long the last event was on. */

	/* For counting how often the thread gets a CPU: by the ring's sequence number, or else from /proc. */
	uint32_t sequence;
	uint64_t timeslices; /* One more than the count at the last reading of /proc; 0 if there has been none. */
	uint64_t cpu_ns; /* The thread's CPU time at that reading. */
};

/* Adds a thread, or with a pid of 0 a CPU, as yet without events. */
struct sample_source *sample_source_add(struct sampler_state *state, pid_t pid, struct perf_place place);
/* Closes the source and takes it out of the indexes. The sampler frees it when it next drains all rings. */
void sample_source_remove(struct sample_source *source, struct sampler_state *state);

/* Opens the sideband and the sampling event. `sharers` is as in ring_sizing.h. Returns 0 or an errno. */
int sample_source_open(struct sample_source *source, struct sampler_state *state, size_t sharers);
/* The same for the sideband alone, if it is not open yet. */
int sample_source_open_sideband(struct sample_source *source, struct sampler_state *state, size_t sharers);
/* Drains and closes both rings. */
void sample_source_close(struct sample_source *source, struct sampler_state *state);
/* Gives a larger ring, if memory allows, to a source whose ring has reached its watermark. */
void sample_source_grow(struct sample_source *source, struct sampler_state *state);
/* If locked memory is short, shrinks the rings of idle sources. With `for_unsampled_thread` it may also close them. */
void sample_source_reclaim(struct sampler_state *state, bool for_unsampled_thread);
/* Counts the source in the status as sampled, once. */
void sample_source_note_sampled(struct sample_source *source, struct sampler_state *state);

/* Both pass the ring's records to the record filter. */
void sample_source_drain_sideband(struct sample_source *source, struct sampler_state *state);
void sample_source_drain_buffer(struct sample_source *source, struct sampler_state *state);
/* The size of the sample ring; 0 without one. */
size_t sample_source_buffer_bytes(const struct sample_source *source);
/* With ON_FULL_STOP: whether the thread's event was closed with a full batch, so that it must wait for a restart. */
bool sample_source_is_stopped(const struct sample_source *source, const struct sampler_state *state);

/* Starts counting how often the thread gets a CPU. Call it once an event samples the thread. */
void sample_source_start_timeslices(struct sample_source *source, const struct sampler_state *state);
/* How often the thread has got a CPU since the last call. If that is read from /proc, adds its CPU time to `*cpu_ns`.
 */
double sample_source_take_timeslices(struct sample_source *source, const struct sampler_state *state, double *cpu_ns);
