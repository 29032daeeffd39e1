#include "ui/cli/keeping.h"

#include "src/base/text.h"
#include "src/model/recording_files.h"

void keeping_add_plan(struct recorder *recorder, const struct plan *plan, const struct vector *notices,
                      size_t first_new)
{
	for (size_t i = 0; plan && i < plan->metrics.count; i++) {
		struct metric_definition definition = metric_to_definition(plan->metrics.items[i]);

		recorder_add_metric(recorder, &definition);
	}
	for (size_t i = first_new; i < notices->count; i++)
		recorder_add_notice(recorder, notices->items[i]);
}

struct recorder *keeping_begin(const struct options *options, const struct setup *setup, bool on_screen,
                               struct error *err)
{
	const struct profile_query *query = &setup->query;
	struct run_info run = { setup->origin,
		                options->target.kind,
		                setup->view,
		                on_screen,
		                setup->preferences.interval_ns,
		                .threads = setup->preferences.threads,
		                .hide_idle = setup->settings.hide_idle,
		                .reversed = setup->settings.reversed,
		                .recent = query->recent,
		                .by_total = query->by_total,
		                .credits_inlined = query->credits_inlined };

	text_copy_clean(run.limits, sizeof run.limits, setup->plan ? setup->plan->limits : "");
	text_copy_clean(run.sort, sizeof run.sort, setup->settings.sort);
	text_copy_clean(run.by, sizeof run.by, profile_query_grouping_names[query->by]);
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
