#include "ui/cli/recording_setup.h"

#include <string.h>

#include "src/base/text.h"
#include "src/model/recording_files.h"

void recording_setup_add_plan(struct recorder *recorder, const struct plan *plan, const struct vector *notices,
                              size_t first_new)
{
	for (size_t i = 0; plan && i < plan->metrics.count; i++) {
		struct metric_definition definition = metric_to_definition(plan->metrics.items[i]);

		recorder_add_metric(recorder, &definition);
	}
	for (size_t i = first_new; i < notices->count; i++)
		recorder_add_notice(recorder, notices->items[i]);
}

/* How the run is shown, for a replay to do the same. */
static struct recorded_settings describe_run(const struct setup *setup)
{
	const struct options *options = setup->options;
	const struct profile_query *query = &options->query;
	struct recorded_settings run = { setup->header,
		                         options->target.kind,
		                         options->view,
		                         setup->on_screen,
		                         setup->preferences.interval_ns,
		                         .threads = setup->preferences.threads,
		                         .hide_idle = setup->settings.hide_idle,
		                         .reversed = setup->settings.reversed,
		                         .recent = query->recent,
		                         .by_total = query->by_total,
		                         .credits_inlined = query->credits_inlined,
		                         .by_own = query->by_own };

	text_copy_clean(run.limits, sizeof run.limits, setup->plan ? setup->plan->limits : "");
	text_copy_clean(run.sort, sizeof run.sort, setup->settings.sort);
	text_copy_clean(run.by, sizeof run.by, profile_query_grouping_names[query->by]);
	text_copy_clean(run.tasks_by, sizeof run.tasks_by, options->group_by ? group_by_names[options->group_by] : "");
	text_copy_clean(run.function, sizeof run.function, options->function ? options->function : "");
	return run;
}

static bool check_path(const struct sink_setup *sink, struct error *err)
{
	const uint64_t fewest_intervals = 4;
	struct stat status;

	if (sink->retention.ns && sink->retention.ns < fewest_intervals * sink->run.interval_ns)
		return error_usage(err, "--keep must be at least four intervals; keep more, or give a shorter -d");
	if (retention_is_bounded(&sink->retention) ||
	    (sink->path[strlen(sink->path) - 1] != '/' && (stat(sink->path, &status) < 0 || !S_ISDIR(status.st_mode))))
		return true;
	return error_usage(err,
	                   "%s is a folder; name a new file, or add a bound such as --keep 2G for a flight recorder",
	                   sink->path);
}

struct recorder *recording_setup_create(const struct setup *setup, struct error *err)
{
	const struct options *options = setup->options;
	struct sink_setup sink = { options->record, describe_run(setup), options->without_arguments,
		                   options->retention };
	struct recorder *recorder = check_path(&sink, err) ? recorder_create(&sink, err) : NULL;

	if (recorder)
		recording_setup_add_plan(recorder, setup->plan, &setup->resolver.notices, 0);
	return recorder;
}

bool recording_setup_protect(const struct setup *setup, struct error *err)
{
	const struct options *options = setup->options;
	const char *recording = options->record ? options->record : setup->replay_path;

	if (!recording)
		return true;
	if (recording_files_include(recording, options->output ? options->output : "/proc/self/fd/1"))
		return error_usage(err, "%s names the recording itself; print to another file",
		                   options->output ? "-o" : "standard output");
	return !setup->config.path || !recording_files_include(recording, setup->config.path) ||
	       error_usage(err, "the config file is the recording itself; name another with --config");
}
