/*
 * When a sampler's rings are drained, and their full events restarted. A round drains every ring and then flushes the
 * queue, so that each sample reaches the analyser after the mappings that it needs. Between rounds, a single ring is
 * drained when it wakes the collector. Runs on the collector thread.
 */
#pragma once

#include "src/profile/sampling/sample_budget.h"

/* The usual time between two rounds. */
#define SAMPLE_ROUNDS_PERIOD_NS (200 * NS_PER_MS)

struct sample_rounds {
	struct sampler_state *state;
	struct sample_budget *budget;
	uint64_t last_ns, due_ns; /* When the last round began, and when the next is due. */
	uint64_t exec_watch_due_ns;
};

void sample_rounds_begin(struct sample_rounds *rounds, struct sampler_state *state, struct sample_budget *budget,
                         uint64_t now_ns);
/* Runs a round, and sets when the next is due. Returns the moment up to which all records have been sent. */
uint64_t sample_rounds_run(struct sample_rounds *rounds);
/* Brings the next round forward, if a process has started or called exec since the last one. */
void sample_rounds_hurry_for_new_process(struct sample_rounds *rounds);

/* Drains the samples of a source whose event has woken the collector. */
void sample_rounds_take_wakeup(struct sample_rounds *rounds, struct sample_source *source);
/* While the target starts processes, drains the CPUs' sidebands often. Returns when to call it again; or UINT64_MAX. */
uint64_t sample_rounds_watch_for_programs(struct sample_rounds *rounds);
