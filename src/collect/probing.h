/* Applies a request for calls to the target: opens the prober, and keeps it told of the threads and the budget. */
#pragma once

#include "src/calls/prober.h"
#include "src/collect/tasks/process_table.h"

struct probing {
	struct thread_observer observer; /* Comes first, so that its callbacks can cast it to `struct probing`. */
	struct process_table *table;
	struct prober *prober; /* NULL while no calls are measured. */
	struct call_poster poster;
	struct exec_stepper *stepper; /* While a started command is traced until it has its probes; or NULL. */
	struct error command_refusal; /* Why a started command was killed before it ran; or empty. */
};

void probing_init(struct probing *probing, struct process_table *table);
/* Replaces the present request. Of `setup`, only the analyser, the updates and the epoll tag must be given. */
bool probing_begin(struct probing *probing, const struct call_request *request, struct prober_setup setup,
                   struct error *err);
void probing_end(struct probing *probing);
/* Call whenever the sampler or the prober has been replaced. `sampling` is the present request for samples, or NULL. */
void probing_serve_profile(struct probing *probing, const struct sampling *sampling);
/* Call before a profile is published or ended, so that one with `during` has all the calls up to now. */
void probing_flush_profile(struct probing *probing);
/* Publishes the statistics, and adds the probes' overhead to the budget. Call before overhead_budget_end_interval(). */
void probing_end_interval(struct probing *probing, uint64_t end_ns);
/*
 * Removes all probes and lets held processes go, before pfmtop is stopped as a job. With uprobes that can take tenths
 * of a second. The time until prober_resume() counts as not covered.
 */
void probing_suspend(struct probing *probing);
/*
 * Passes the analyser's finished searches to the prober. False, with the reason, if the request has failed and ended.
 */
bool probing_take_search_results(struct probing *probing, struct analyser *analyser, struct error *err);
/* Resumes the processes of a started command that no longer wait for their probes. Call it often. */
void probing_release_command(struct probing *probing);
