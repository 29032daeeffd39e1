#include "ui/cli/keeping.h"

#include "src/base/text.h"
#include "src/model/recording_files.h"

void keeping_add_plan(struct recorder *recorder, const struct plan *plan, const struct vector *notices,
                      size_t first_new)
{
	for (size_t i = 0; plan && i < plan->metrics.count; i++) {
		struct definition definition = recorded_define(plan->metrics.items[i]);

		recorder_define(recorder, &definition);
	}
	for (size_t i = first_new; i < notices->count; i++)
		recorder_note(recorder, notices->items[i]);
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

	if (recorder)
		keeping_add_plan(recorder, setup->plan, &setup->resolver.notices, 0);
	return recorder;
}

bool keeping_check_output(const struct options *options, const struct setup *setup, struct error *err)
{
	const char *recording = options->record ? options->record : options->replay;

	if (!recording)
		return true;
	if (recording_files_include(recording, options->output ? options->output : "/proc/self/fd/1"))
		return error_usage(err, "%s names the recording itself; print to another file",
		                   options->output ? "-o" : "standard output");
	return !setup->config.path || !recording_files_include(recording, setup->config.path) ||
	       error_usage(err, "the config file is the recording itself; name another with --config");
}
