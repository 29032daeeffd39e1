/*
 * Unwinds the copies of stacks in a call's evidence, and so finds the call's callers and the places where it spent its
 * time. Runs on the analyser thread, within one job.
 */
#pragma once

#include "src/calls/call_evidence.h"
#include "src/profile/analysis/symbolizer.h"

/* To set one up, call call_stacks_open(). It must not move. */
struct call_stacks {
	bool are_spans; /* The calls are those of --until, which need not stay inside one function. */
	struct call_tree tree;
	struct symbolizer symbolizer;
	struct vector made; /* Retained: each `struct call_stack` so far, at its number in `numbers` less 1. */
	struct key_map numbers; /* By a hash of the frames. */
};

void call_stacks_open(struct call_stacks *stacks, struct dso_cache *dso_cache, bool are_spans);
void call_stacks_close(struct call_stacks *stacks);
/* Fills in the stack and the places of the evidence's detail. */
void call_stacks_explain(struct call_stacks *stacks, struct process_entry *process, struct call_evidence *evidence);
