/* One thread or CPU of a sampler, with the rings that it has at the moment. */
#pragma once

#include "src/perf/sample_event.h"

struct sampler_state;

struct sample_source {
	pid_t serial; /* A ring's epoll datum is the setup's plus twice this, plus 1 for the sideband. */
	pid_t pid; /* 0 for a CPU. */
	struct perf_place place;
	bool at_exec, was_sampled, has_gone;
	bool ran; /* In the last interval, or since. */
	bool was_full; /* At the last round. */
	bool creates_tasks, cannot_inherit;
	struct sideband sideband;
	struct sample_event *event; /* Or NULL. */
	struct sampled_process *process;

	/* What passes from one of its taps to the next. */
	struct sample_period period;
	uint64_t batch; /* With ON_FULL_STOP. */
	uint64_t running_ns; /* Of the last one. */

	/* For counting how often it gets a CPU. */
	uint32_t sequence;
	uint64_t timeslices; /* One more than at the last reading of /proc; 0 if there has been none. */
	uint64_t cpu_ns; /* At that reading. */
};

/* With a pid of 0, a CPU. */
struct sample_source *sample_source_add(struct sampler_state *state, pid_t pid, struct perf_place place);
/* Closes it. The next round frees it. */
void sample_source_remove(struct sample_source *source, struct sampler_state *state);

/* Both give 0 or an errno. A new buffer replaces the old one, which stays if that fails. */
int sample_source_open_sideband(struct sample_source *source, struct sampler_state *state, size_t pages);
int sample_source_open_buffer(struct sample_source *source, struct sampler_state *state,
                              const struct sample_layout *layout);
/* Takes what is left in its rings, and closes them. */
void sample_source_close(struct sample_source *source, struct sampler_state *state);
/* In a profile of waits, for a thread that has just got an event: the wait that it is in, which no sample will show. */
void sample_source_add_current_wait(const struct sample_source *source, struct sampler_state *state, uint64_t since_ns);
void sample_source_note_sampled(struct sample_source *source, struct sampler_state *state);

void sample_source_drain_sideband(struct sample_source *source, struct sampler_state *state);
void sample_source_drain_buffer(struct sample_source *source, struct sampler_state *state);
/* 0 without one. */
size_t sample_source_buffer_bytes(const struct sample_source *source);
/* Whether its rings only take what inherited events write. */
bool sample_source_only_holds_rings(const struct sample_source *source, const struct sampler_state *state);
/* After it has got an event. */
void sample_source_start_timeslices(struct sample_source *source, const struct sampler_state *state);
/* How often the thread has got a CPU since the last call. Where that is read from /proc, adds its CPU time too. */
double sample_source_take_timeslices(struct sample_source *source, const struct sampler_state *state, double *cpu_ns);
