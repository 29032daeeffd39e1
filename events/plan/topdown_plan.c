#include "events/plan/topdown_plan.h"

#include <inttypes.h>
#include <string.h>

#include "events/sets/topdown_set.h"
#include "src/base/text.h"

_Static_assert((int)CORE_KIND_COUNT <= (int)EVENT_PART_LIMIT, "a sampled event has a part for each kind of core");

static bool choose_method(const struct resolver *resolver, struct method *method, struct error *why)
{
	struct method_machine machine = method_this_machine(&resolver->pmus);

	if (!method_choose(method, machine, why))
		return false;
	if (!resolver->counts_calls)
		return true;
	/* PERF_METRICS needs slots to lead its group, and the probes' group has another leader. */
	const struct core *core = method->cores[CORE_MAIN];

	method->cores[CORE_MAIN] = core->without_metrics ? core->without_metrics : core;
	return true;
}

bool topdown_plan_knows_cpu(const struct resolver *resolver)
{
	return choose_method(resolver, &(struct method){ 0 }, &(struct error){ 0 });
}

static bool copy_recorded(const struct recorded_events *recorded, struct set *set, struct error *why)
{
	VECTOR_EACH (const struct metric_definition, definition, recorded->definitions) {
		struct spec spec = replay_plan_spec(definition);

		if (shares_find(spec.name) != SHARE_NONE)
			spec_add_copy(&set->metrics, &spec);
	}
	return set->metrics.count || error_set(why, "it is not in the recording; record again with -S " TOPDOWN_SET);
}

bool topdown_plan_make_set(const struct resolver *resolver, struct set *set, struct error *why)
{
	struct method method;

	*set = (struct set){ TOPDOWN_SET, .is_built_in = true };
	if (resolver->recorded)
		return copy_recorded(resolver->recorded, set, why);
	if (!choose_method(resolver, &method, why))
		return false;
	topdown_set_fill(set, &method);
	return true;
}

static struct encoding *add_encoding(struct topdown_encodings *encodings, const struct pmu *pmu, uint64_t config)
{
	encodings->items[encodings->count] =
		(struct encoding){ .code = { pmu->type, .config = config }, .scope = SCOPE_BOTH, .pmu = pmu };
	return &encodings->items[encodings->count++];
}

/* A share of level 2 that has no event of its own gets its parent's. */
static void encode_share(const struct method *method, enum share share, struct topdown_encodings *encodings)
{
	enum share parent = share_types[share].parent;

	for (enum core_kind kind = 0; kind < CORE_KIND_COUNT; kind++) {
		const uint64_t *codes = method->cores[kind] ? method->cores[kind]->sampled_codes : NULL;
		uint64_t code = !codes ? 0 : codes[share] || parent == SHARE_NONE ? codes[share] : codes[parent];

		if (!code)
			continue;
		add_encoding(encodings, method->pmus[kind], code);
		char *description = encodings->items[0].description;

		text_append(description, sizeof encodings->items->description, "%sr%" PRIx64,
		            *description ? " and " : "this CPU's event for that top-down share: ", code);
	}
}

enum encode_result topdown_plan_encode(const struct resolver *resolver, const char *name, enum resolve_purpose purpose,
                                       struct topdown_encodings *encodings, struct error *err)
{
	enum share share = purpose == RESOLVE_SAMPLED ? shares_find(name) : SHARE_NONE;
	struct method method;
	struct method_input input;

	*encodings = (struct topdown_encodings){ 0 };
	if (share == SHARE_NONE && !shares_is_input(name))
		return ENCODE_UNKNOWN;
	if (!choose_method(resolver, &method, err))
		return ENCODE_FAILED;
	if (share != SHARE_NONE) {
		encode_share(&method, share, encodings);
	} else if (method_find_input(&method, name, &input)) {
		struct encoding *encoding = add_encoding(encodings, method.pmus[input.kind], input.code);

		text_copy_clean(encoding->description, sizeof encoding->description, input.description);
		encodings->is_of_one_core_type = method.is_hybrid;
	}
	if (encodings->count)
		return ENCODE_DONE;
	error_set(err, "top-down analysis has no such event on this CPU; see pfmtop events --sets " TOPDOWN_SET);
	return ENCODE_FAILED;
}
