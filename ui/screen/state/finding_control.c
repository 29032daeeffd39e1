#include "ui/screen/state/finding_control.h"

#include "src/base/u64.h"
#include "ui/table/findings/finding_rules.h"

void finding_control_free(struct finding_control *control)
{
	finding_free_verdict(&control->verdict);
	evidence_free(&control->evidence);
}

static bool can_look(const struct timeline *timeline)
{
	return !timeline_is_past(timeline) && !timeline->link->has_ended;
}

static const char *why_unsampled(const struct finding_control *control)
{
	const struct sampling_order *asked = &control->sampling->asked;

	if (!can_look(control->waits->timeline))
		return control->evidence.has_samples ? NULL : "no profile was taken then; pfmtop why takes one";
	if (asked->purpose == SAMPLING_OFF)
		return control->sampling_id > asked->sampling.id ? "sampling was refused; see pfmtop doctor"
		                                                 : "no profile is being taken; y takes one";
	return asked->sampling.focus.serial || asked->sampling.off_cpu || !sampling_measures_time(&asked->sampling)
	               ? "another profile is being taken; end it, and press y"
	               : NULL;
}

static bool is_current(const struct finding_control *control, const struct snapshot *shown, bool in_full,
                       uint64_t sampled_ns)
{
	const struct timeline *timeline = control->waits->timeline;
	const struct evidence *evidence = &control->evidence;

	if (!evidence->intervals || evidence->is_for_header == in_full)
		return false;
	if (in_full)
		return evidence->end_ns == shown->end_ns && control->sampled_ns == sampled_ns;
	return shown->end_ns - evidence->end_ns < (timeline->held || timeline->link->has_ended ? 1 : FINDING_PERIOD_NS);
}

void finding_control_update(struct finding_control *control, bool in_full)
{
	const struct timeline *timeline = control->waits->timeline;
	struct snapshot *shown = timeline_shown(timeline);
	uint64_t sampled_ns = profile_history_end_ns(&timeline->history.profiles);

	if (!shown || is_current(control, shown, in_full, sampled_ns))
		return;
	finding_control_free(control);
	control->sampled_ns = sampled_ns;
	control->evidence.is_for_header = !in_full;
	evidence_add_span(&control->evidence, &timeline->history, shown, FINDING_SPAN_NS);
	finding_rules_judge(&control->verdict, &control->evidence);
	const struct finding *worst = finding_control_worst(control);

	control->header_key = worst ? worst->key : 0;
	control->header_score = !worst ? 0 : worst->is_weak ? control->header_score : worst->score;
	if (!in_full)
		return;
	control->origin.unsampled = why_unsampled(control);
	control->origin.is_on_screen = true;
	struct finding_origin origin = control->origin; /* An exported page has that too, and no keys. */

	origin.offers_keys = true;
	origin.can_look = can_look(timeline);
	finding_text_tell(&control->verdict, &origin);
}

const struct finding *finding_control_worst(const struct finding_control *control)
{
	const struct verdict *verdict = &control->verdict;
	const struct finding *worst = verdict->findings.count ? verdict->findings.items[0] : NULL;

	if (evidence_ns(&control->evidence) < LEAST_FINDING_SPAN_NS && !control->evidence.is_cut_by_look)
		return NULL;
	/* Chance makes glances miss a wait for a while, which should not make its alert come and go. */
	VECTOR_EACH (const struct finding, finding, &verdict->others)
		if (finding->key == control->header_key && finding->is_rough && finding->is_near &&
		    (!worst || worst->score < control->header_score))
			return finding;
	return worst;
}

double finding_control_young_look_ns(const struct finding_control *control)
{
	const struct timeline *timeline = control->waits->timeline;
	const struct snapshot *shown = timeline_shown(timeline);
	uint64_t ns = shown ? delta_u64(control->look_begin_ns, shown->end_ns) : 0;

	return control->look_begin_ns && control->waits->asked.id && can_look(timeline) &&
	                       ns < FINDING_SPAN_NS - FINDING_SPAN_NS / 50
	               ? (double)ns
	               : -1;
}

static bool reads_waits(const struct finding_control *control)
{
	return control->wait_request_id && control->wait_request_id == control->waits->asked.id &&
	       !control->waits->timeline->link->has_ended;
}

bool finding_control_takes_samples(const struct finding_control *control)
{
	const struct sampling_order *asked = &control->sampling->asked;

	return control->sampling_id && control->sampling_id == asked->sampling.id && asked->purpose != SAMPLING_OFF;
}

bool finding_control_is_looking(const struct finding_control *control)
{
	const struct source_link *link = control->waits->timeline->link;

	return source_link_can(link, SOURCE_CAN_COUNT) && !link->has_ended &&
	       (reads_waits(control) || finding_control_takes_samples(control));
}

void finding_control_look(struct finding_control *control)
{
	struct sampling_control *sampling = control->sampling;
	unsigned asked_id = control->waits->asked.id;

	if (!can_look(control->waits->timeline))
		return;
	wait_control_select(control->waits, &(struct task){ 0 });
	if (control->waits->asked.id != asked_id) {
		control->wait_request_id = control->waits->asked.id;
		control->look_begin_ns = clock_now();
	}
	if (sampling->asked.purpose != SAMPLING_OFF && sampling->asked.purpose != SAMPLING_FOR_DETAIL)
		return;
	sampling_control_start(sampling, (struct sampling){ .frequency = THIN_FREQUENCY }, NULL);
	control->sampling_id =
		sampling->asked.purpose == SAMPLING_FOR_TARGET ? sampling->asked.sampling.id : sampling->last_id + 1;
}

void finding_control_adopt(struct finding_control *control)
{
	control->wait_request_id = control->waits->asked.id;
	control->look_begin_ns = clock_now();
	control->sampling_id = 1; /* Also if that was refused. */
}

void finding_control_end_look(struct finding_control *control)
{
	if (reads_waits(control))
		wait_control_stop(control->waits);
	if (finding_control_takes_samples(control))
		sampling_control_stop(control->sampling);
	control->wait_request_id = control->sampling_id = 0;
	control->look_begin_ns = 0;
}
