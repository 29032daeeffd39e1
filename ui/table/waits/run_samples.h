/*
 * Where a thread runs. Only a blocked thread's stack can be read, so the stacks of a running one come from a profile.
 * Each is a wait of the kind WAIT_RUNNING. Zeroed means empty.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/model/profile_history.h"
#include "src/model/wait.h"

struct run_sample {
	struct wait *wait; /* Retained. */
	double weight, samples;
};

struct run_samples {
	ARRAY(struct run_sample) stacks;
	struct key_map positions; /* By the hash of the wait, counted from 1. */
	double weight, samples; /* Of all the stacks. */
};

/* A function, and the share of the samples that it has. */
struct run_place {
	struct wait *wait; /* For the caller to release. Its stack ends in the function. NULL if none is known. */
	double share;
};

typedef void run_samples_visitor(void *context, pid_t tid, const struct run_sample *sample);

/* Visits each stack of a range of the history, unless the profile is not of CPU time. Frees the range. */
void run_samples_visit(const struct profile_history *history, struct profile_range range, run_samples_visitor *visit,
                       void *context);

void run_samples_add(struct run_samples *samples, const struct run_sample *sample);
void run_samples_add_all(struct run_samples *samples, const struct run_samples *more);
void run_samples_free(struct run_samples *samples);

/* Whether there are enough samples to say where the thread runs. */
bool run_samples_suffice(const struct run_samples *samples);
/* The user's own function that has the most samples, with those in the C library and the kernel below it. */
struct run_place run_samples_hottest(const struct run_samples *samples);
/* The innermost function that has at least this share with its callees; or else the hottest. */
struct run_place run_samples_covering(const struct run_samples *samples, double least_share);
