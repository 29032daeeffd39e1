/* Adds up one thread's readings during an interval, and turns them into shares at its end. Pure arithmetic. */
#pragma once

#include "src/model/waits.h"

struct weighted_wait {
	struct wait *wait; /* Retained. */
	double weight;
	uint32_t readings;
};

/* Zeroed means empty. */
struct wait_weights {
	ARRAY(struct weighted_wait) waits;
};

/*
 * Adds a reading that stands for this much time. Once there are too many different waits, a new one loses its culprit,
 * its object and its stack in turn, until it is like another.
 */
void wait_weights_add(struct wait_weights *weights, struct wait *wait, double weight);
/* The same for any number of readings. False if the wait has lost anything. */
bool wait_weights_add_many(struct wait_weights *weights, struct wait *wait, double weight, uint32_t readings);
/* The weight of all but the waits for a CPU. */
double wait_weights_blocked_weight(const struct wait_weights *weights);
/*
 * Empties the weights, and returns the thread's waits for the caller to release; NULL if there are none. If they have
 * no reading of the blocked thread, the shares of `earlier`, which may be NULL, stand in.
 */
struct thread_waits *wait_weights_finish(struct wait_weights *weights, enum wait_basis basis,
                                         const struct thread_waits *earlier);
void wait_weights_free(struct wait_weights *weights);
