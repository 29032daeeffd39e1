#include "events/plan/precise_plan.h"

#include <string.h>

#include "events/parse/encode.h"
#include "events/parse/pmu_terms.h"
#include "events/plan/ibs.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/perf/diagnosis.h"
#include "src/perf/sample_event.h"

enum {
	MOST_PRECISE = 3
};

static bool has_word(const char *name, const char *word)
{
	const char *found = strcasestr(name, word);

	return found && (found == name || strchr("/,", found[-1])) && strchr("/,:", found[strlen(word)]);
}

unsigned precise_plan_accesses(const char *name)
{
	return has_word(name, "mem-loads") ? ACCESS_LOAD : has_word(name, "mem-stores") ? ACCESS_STORE : 0;
}

static bool core_samples_loads(const struct resolver *resolver)
{
	VECTOR_EACH (const struct pmu, pmu, &resolver->pmus)
		if (pmu->kind == PMU_CORE && pmu_terms_has_event(pmu, "mem-loads"))
			return true;
	return false;
}

/* Gives a part the highest precision from `least` up that opens. Returns 0, or the errno with which `least` fails. */
static int settle_part(const struct sampling *sampling, struct event_part *part, uint8_t least)
{
	struct sampling trial = *sampling;

	trial.event.part_count = 1;
	for (part->code.precision = MOST_PRECISE;; part->code.precision--) {
		trial.event.parts[0] = *part;
		int refusal = sample_event_try(&trial, PERF_SELF);

		if (!refusal || part->code.precision == least)
			return refusal;
	}
}

/* For :P. Each type of core has a highest precision of its own, and the event gets the lowest of those. */
static bool settle_precision(struct sampling *sampling, uint8_t least, struct error *err)
{
	struct event *event = &sampling->event;

	for (struct event_part *part = event->parts; part < event->parts + event->part_count; part++) {
		int refusal = settle_part(sampling, part, least);

		if (part->code.precision < event->code.precision)
			event->code.precision = part->code.precision;
		if (refusal)
			return diagnosis_no_samples(event, refusal, err);
	}
	return true;
}

static bool resolve_on_core(struct resolver *resolver, const char *name, struct sampling *sampling,
                            struct vector *notices, struct error *err)
{
	struct event *event = &sampling->event;
	bool is_of_accesses = precise_plan_accesses(name);

	if (is_of_accesses && !resolver->refusal && !core_samples_loads(resolver) && !diagnosis_has_pmu())
		return diagnosis_no_pmu(err);
	if (is_of_accesses && !core_samples_loads(resolver))
		return error_set(err,
		                 "this machine cannot sample loads and stores, which takes Intel's PEBS or AMD's IBS, "
		                 "and most VMs have neither; use page-faults, or run on bare metal");
	if (!resolver_resolve(resolver, name, RESOLVE_SAMPLED, event, err))
		return false;
	bool asks_for_highest = event->code.precision == PRECISION_HIGHEST;

	/* Without precision, these events count nothing. */
	if (is_of_accesses && !event->code.precision)
		event->code.precision = PRECISION_HIGHEST;
	if (event->code.precision != PRECISION_HIGHEST || !event->uses_core_counter)
		return true;
	if (!settle_precision(sampling, is_of_accesses || sampling->with_data, err))
		return false;
	if (asks_for_highest)
		vector_push(notices,
		            alloc_format("sampling %s with precision %d of %d, the highest that is to be had here",
		                         event->name, event->code.precision, MOST_PRECISE));
	return true;
}

bool precise_plan_resolve(struct resolver *resolver, const char *name, struct sampling *sampling,
                          struct vector *notices, struct error *err)
{
	unsigned accesses = precise_plan_accesses(name);

	enum encode_result by_ibs = ibs_resolve(resolver, name, accesses, sampling, err);

	if (by_ibs == ENCODE_DONE && sampling->with_data && sampling->event.code.precision)
		vector_push(notices,
		            alloc_string("AMD's IBS times only the loads that miss level 1, so a latency is the "
		                         "mean of those"));
	if (by_ibs == ENCODE_UNKNOWN)
		return resolve_on_core(resolver, name, sampling, notices, err);
	/* :P asks for no more than is allowed, so the core's own counter may stand in. */
	if (by_ibs == ENCODE_DONE || sampling->with_data || accesses || text_after(name, "ibs_") ||
	    !strchr(name + encode_base_length(name), 'P'))
		return by_ibs == ENCODE_DONE;
	vector_push(notices, alloc_format("sampling %s without precision: %s", sampling->event.name, err->message));
	sampling->ibs = (struct ibs_settings){ 0 };
	return resolver_resolve(resolver, name, RESOLVE_SAMPLED, &sampling->event, err);
}
