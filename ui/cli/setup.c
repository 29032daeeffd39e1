#include "ui/cli/setup.h"

#include <string.h>

#include "events/plan/call_plan.h"
#include "events/plan/sample_plan.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/collect/tasks/target_match.h"

bool setup_names_events(const struct options *options)
{
	return options->set || options->choice.own.events.count > 0;
}

bool setup_begin(struct setup *setup, const struct options *options, bool on_screen, struct error *err)
{
	*setup = (struct setup){ .usual_choice = &setup->config.saved.choice,
		                 .origin = run_header_collect(&options->target),
		                 .view = options->profile.is_wanted                         ? RUN_PROFILE
		                         : options->calls.is_wanted || options->calls.every ? RUN_CALLS
		                                                                            : RUN_TASKS,
		                 .query = options->profile.query,
		                 .function = options->profile.function };
	if (!config_load(&setup->config, options->config, err))
		return false;
	bool lacks_named_file = options->config && setup->config.is_missing;

	if (lacks_named_file && !on_screen)
		return error_set(err, "there is no config file %s; check the path, or leave out --config",
		                 options->config);
	if (options->replays)
		return true;
	if (!target_match_check(&options->target, err) || !resolver_init(&setup->resolver, &options->target, err))
		return false;
	/* A key pressed on the screen must not hide rows from a script, or change its interval. */
	setup->section = on_screen ? &setup->config.saved : &setup->config.defaults;
	if (*setup->config.remark.message && !setup_names_events(options))
		vector_push(&setup->resolver.notices, alloc_string(setup->config.remark.message));
	if (lacks_named_file)
		vector_push(&setup->resolver.notices,
		            alloc_format("there is no config file %s yet; W creates it", options->config));
	return !options->scope.table ||
	       catalog_check_table(resolver_catalog(&setup->resolver), options->scope.table, err);
}

static bool choose(const struct setup *setup, const struct options *options, struct choice *choice, struct error *err)
{
	*choice = (struct choice){ 0 };
	if (!setup_names_events(options))
		choice_copy(choice, setup->usual_choice);
	choice_add_own(choice, &options->choice);
	if (options->set)
		choice_use_set(choice, set_find(&setup->config.sets, options->set, err));
	return !options->set || choice->set || error_prefix(err, "-S");
}

static bool choose_sort(struct setup *setup, const struct options *options, struct error *err)
{
	struct task_settings *settings = &setup->settings;
	const char *wanted = options->sort ? options->sort : setup->preferences.sort;
	struct columns columns;
	char names[400] = "";

	task_list_all_columns(&columns, setup->plan->events, settings);
	int found = columns_find(&columns, wanted);

	snprintf(settings->sort, sizeof settings->sort, "%s",
	         found >= 0 ? column_name(&columns.items[found]) : task_list_default_sort(settings));
	settings->reversed = setup->preferences.reversed && !options->sort && (found >= 0 || !*wanted);
	/* The config's column need not be among those that the command line asks for. */
	if (found >= 0 ||
	    (!options->sort && (!*wanted || setup_names_events(options) || settings->of_cpus || options->replays)))
		return true;
	for (size_t i = 0; i < columns.count; i++)
		if (columns.items[i].type->drawing == DRAW_VALUE)
			text_append(names, sizeof names, "%s%s", i ? ", " : "", column_name(&columns.items[i]));
	error_usage(err, "%s: there is no column '%s'; use one of %s",
	            options->sort ? "--sort" : setup->section->sort_origin.place, wanted, names);
	if (!options->sort)
		vector_push(&setup->resolver.notices, alloc_string(err->message));
	return !options->sort;
}

bool setup_plan(struct setup *setup, const struct options *options, struct error *err)
{
	struct preferences *preferences = &setup->preferences;
	enum target_kind kind = options->target.kind;
	struct choice choice;

	if (choose(setup, options, &choice, err))
		setup->plan = plan_make(&setup->resolver, &choice, NULL, err);
	choice_free(&choice);
	if (!setup->plan)
		return false;
	for (char *notice; (notice = vector_shift(&setup->plan->notices));)
		vector_push(&setup->resolver.notices, notice);
	*preferences = setup->section->preferences;
	if (options->timing.interval_ns)
		preferences->interval_ns = options->timing.interval_ns;
	preferences->threads |= options->threads;
	preferences->hide_idle |= options->hide_idle;
	setup->settings = (struct task_settings){ .of_cpus = kind == TARGET_CPUS,
		                                  .metrics = &setup->plan->metrics,
		                                  .mode = preferences->mode,
		                                  .hide_idle = preferences->hide_idle };
	if (kind == TARGET_THREADS)
		setup->settings.nesting = NESTING_THREADS;
	else if (preferences->threads && kind != TARGET_CPUS)
		setup->settings.nesting = NESTING_TREE;
	return choose_sort(setup, options, err);
}

bool setup_sampling(struct setup *setup, const struct options *options, bool on_screen, struct error *err)
{
	const struct profile_options *profile = &options->profile;

	if (!on_screen && (options->set || options->choice.own.metrics.count))
		return error_usage(err, "a printed profile has no counts; leave out -S and -m");
	setup->sampling = profile->sampling;
	setup->sampling.id = 1;
	setup->preferences.interval_ns =
		options->timing.interval_ns ? options->timing.interval_ns : setup->section->preferences.interval_ns;
	return sample_plan_resolve(&setup->resolver, *profile->event ? profile->event : NULL, &setup->sampling,
	                           &setup->resolver.notices, err);
}

bool setup_trigger(struct setup *setup, const struct options *options, bool on_screen, struct error *err)
{
	setup->request = options->calls.request;
	setup->request.id = 1;
	setup->request.lists_calls = (!on_screen || options->record) && !options->calls.is_summary;
	return call_plan_resolve(&setup->resolver, setup->plan->events, options->calls.every, &setup->request,
	                         &setup->resolver.notices, err);
}

void setup_free(struct setup *setup)
{
	event_list_release(setup->request.events);
	event_list_release(setup->first_events);
	plan_free(setup->plan);
	resolver_free(&setup->resolver);
	config_free(&setup->config);
}
