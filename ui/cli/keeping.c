#include "ui/cli/keeping.h"

#include "src/base/text.h"

void keeping_add_plan(struct recorder *recorder, const struct plan *plan)
{
	VECTOR_EACH (const struct metric, metric, &plan->metrics) {
		struct definition definition = recorded_define(metric);

		recorder_define(recorder, &definition);
	}
	VECTOR_EACH (const char, notice, &plan->notices)
		recorder_note(recorder, notice);
}

struct recorder *keeping_begin(const struct options *options, const struct setup *setup, bool on_screen,
                               struct error *err)
{
	const struct lens *lens = &setup->lens;
	struct run run = { setup->origin,
		           options->target.kind,
		           setup->view,
		           on_screen,
		           setup->preferences.interval_ns,
		           .threads = setup->preferences.threads,
		           .hide_idle = setup->settings.hide_idle,
		           .reversed = setup->settings.reversed,
		           .recent = lens->recent,
		           .by_total = lens->by_total,
		           .credits_inlined = lens->credits_inlined };

	text_copy_clean(run.limits, sizeof run.limits, setup->plan ? setup->plan->limits : "");
	text_copy_clean(run.sort, sizeof run.sort, setup->settings.sort);
	text_copy_clean(run.by, sizeof run.by, lens_by_names[lens->by]);
	text_copy_clean(run.function, sizeof run.function, setup->function ? setup->function : "");
	struct recorder *recorder = recorder_create(options->record, &run, err);

	if (!recorder)
		return NULL;
	VECTOR_EACH (const char, notice, &setup->resolver.notices)
		recorder_note(recorder, notice);
	if (setup->plan)
		keeping_add_plan(recorder, setup->plan);
	return recorder;
}
