#include "src/waits/wait_weights.h"

#include <stdlib.h>

enum {
	/* The rest of MAX_THREAD_WAITS is kept for one wait of each kind, and for shares that stand in. */
	MAX_DETAILED = MAX_THREAD_WAITS - WAIT_KIND_COUNT
};

static struct weighted_wait *find(struct wait_weights *weights, const struct wait *wait)
{
	for (size_t i = 0; i < weights->waits.count; i++)
		if (weights->waits.items[i].wait->hash == wait->hash)
			return &weights->waits.items[i];
	return NULL;
}

/* A wait with one detail less, for the caller to release; NULL if it has only its kind. */
static struct wait *simplify(const struct wait *wait)
{
	struct wait model = wait_model(wait);

	if (wait->culprit.role)
		model.culprit = (struct culprit){ .role = CULPRIT_NONE };
	else if (wait->object)
		model.object = NULL;
	else if (wait->stack || wait->call || wait->is_idle || wait->is_hidden)
		model = (struct wait){ .kind = wait->kind };
	else
		return NULL;
	return wait_create(&model);
}

bool wait_weights_add_many(struct wait_weights *weights, struct wait *wait, double weight, uint32_t readings)
{
	struct weighted_wait *weighted = find(weights, wait);
	struct wait *simpler = weighted || weights->waits.count < MAX_DETAILED ? NULL : simplify(wait);

	if (simpler) {
		wait_weights_add_many(weights, simpler, weight, readings);
		wait_release(simpler);
	} else if (weighted) {
		weighted->weight += weight;
		weighted->readings += readings;
	} else {
		ARRAY_PUSH(&weights->waits, (struct weighted_wait){ wait_retain(wait), weight, readings });
	}
	return !simpler;
}

void wait_weights_add(struct wait_weights *weights, struct wait *wait, double weight)
{
	wait_weights_add_many(weights, wait, weight, 1);
}

/* The weight of the waits for a CPU, or of all others. */
static double weight_of(const struct wait_weights *weights, bool is_for_cpu)
{
	double sum = 0;

	for (size_t i = 0; i < weights->waits.count; i++)
		if ((weights->waits.items[i].wait->kind == WAIT_CPU) == is_for_cpu)
			sum += weights->waits.items[i].weight;
	return sum;
}

double wait_weights_blocked_weight(const struct wait_weights *weights)
{
	return weight_of(weights, false);
}

static void empty(struct wait_weights *weights)
{
	while (weights->waits.count)
		wait_release(weights->waits.items[--weights->waits.count].wait);
}

struct thread_waits *wait_weights_finish(struct wait_weights *weights, enum wait_basis basis,
                                         const struct thread_waits *earlier)
{
	struct wait_share shares[MAX_THREAD_WAITS];
	double totals[2] = { weight_of(weights, false), weight_of(weights, true) };
	size_t count = 0;

	for (const struct weighted_wait *at = weights->waits.items; at < weights->waits.items + weights->waits.count;
	     at++)
		if (at->weight > 0)
			shares[count++] =
				(struct wait_share){ at->wait, (float)(at->weight / totals[at->wait->kind == WAIT_CPU]),
				                     basis == BASIS_UNMOVED ? 0 : at->readings };
	for (size_t i = 0; totals[0] == 0 && earlier && i < earlier->count && count < MAX_THREAD_WAITS; i++)
		if (earlier->shares[i].wait->kind != WAIT_CPU)
			shares[count++] =
				(struct wait_share){ earlier->shares[i].wait, .share = earlier->shares[i].share };
	struct thread_waits *waits = count ? thread_waits_create(basis, shares, count) : NULL;

	empty(weights);
	return waits;
}

void wait_weights_free(struct wait_weights *weights)
{
	empty(weights);
	free(weights->waits.items);
	*weights = (struct wait_weights){ 0 };
}
