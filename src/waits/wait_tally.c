#include "src/waits/wait_tally.h"

#include <stdlib.h>

enum {
	/* The rest of MAX_THREAD_WAITS is kept for one wait of each kind, and for shares that stand in. */
	MAX_DETAILED = MAX_THREAD_WAITS - WAIT_KIND_COUNT
};

static struct tallied_wait *find(struct wait_tally *tally, const struct wait *wait)
{
	for (size_t i = 0; i < tally->waits.count; i++)
		if (tally->waits.items[i].wait->hash == wait->hash)
			return &tally->waits.items[i];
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

bool wait_tally_add_many(struct wait_tally *tally, struct wait *wait, double weight, uint32_t readings)
{
	struct tallied_wait *tallied = find(tally, wait);
	struct wait *simpler = tallied || tally->waits.count < MAX_DETAILED ? NULL : simplify(wait);

	if (simpler) {
		wait_tally_add_many(tally, simpler, weight, readings);
		wait_release(simpler);
	} else if (tallied) {
		tallied->weight += weight;
		tallied->readings += readings;
	} else {
		ARRAY_PUSH(&tally->waits, (struct tallied_wait){ wait_retain(wait), weight, readings });
	}
	return !simpler;
}

void wait_tally_add(struct wait_tally *tally, struct wait *wait, double weight)
{
	wait_tally_add_many(tally, wait, weight, 1);
}

/* The weight of the waits for a CPU, or of all others. */
static double weight_of(const struct wait_tally *tally, bool is_for_cpu)
{
	double sum = 0;

	for (size_t i = 0; i < tally->waits.count; i++)
		if ((tally->waits.items[i].wait->kind == WAIT_CPU) == is_for_cpu)
			sum += tally->waits.items[i].weight;
	return sum;
}

double wait_tally_blocked_weight(const struct wait_tally *tally)
{
	return weight_of(tally, false);
}

static void empty(struct wait_tally *tally)
{
	while (tally->waits.count)
		wait_release(tally->waits.items[--tally->waits.count].wait);
}

struct thread_waits *wait_tally_finish(struct wait_tally *tally, enum wait_basis basis,
                                       const struct thread_waits *earlier)
{
	struct wait_share shares[MAX_THREAD_WAITS];
	double weights[2] = { weight_of(tally, false), weight_of(tally, true) };
	size_t count = 0;

	for (const struct tallied_wait *at = tally->waits.items; at < tally->waits.items + tally->waits.count; at++)
		if (at->weight > 0)
			shares[count++] =
				(struct wait_share){ at->wait,
				                     (float)(at->weight / weights[at->wait->kind == WAIT_CPU]),
				                     basis == BASIS_UNMOVED ? 0 : at->readings };
	for (size_t i = 0; weights[0] == 0 && earlier && i < earlier->count && count < MAX_THREAD_WAITS; i++)
		if (earlier->shares[i].wait->kind != WAIT_CPU)
			shares[count++] =
				(struct wait_share){ earlier->shares[i].wait, .share = earlier->shares[i].share };
	struct thread_waits *waits = count ? thread_waits_create(basis, shares, count) : NULL;

	empty(tally);
	return waits;
}

void wait_tally_free(struct wait_tally *tally)
{
	empty(tally);
	free(tally->waits.items);
	*tally = (struct wait_tally){ 0 };
}
