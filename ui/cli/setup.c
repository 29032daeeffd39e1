#include "ui/cli/setup.h"

#include <string.h>
#include <unistd.h>

#include "events/plan/call_plan.h"
#include "events/plan/sample_plan.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/collect/tasks/target_match.h"

bool setup_names_events(const struct setup *setup)
{
	return setup->options->set || setup->options->choice.own.events.count > 0;
}

bool setup_load_config(struct setup *setup, struct error *err)
{
	const char *path = setup->options->config;

	/* The screen can create the file, with the W key. */
	return config_load(&setup->config, path, err) &&
	       (!path || !setup->config.is_missing || setup->on_screen ||
	        error_set(err, "there is no config file %s; check the path, or leave out --config", path));
}

void setup_use_section(struct setup *setup, const struct config_section *section)
{
	const struct options *options = setup->options;
	struct preferences *preferences = &setup->preferences;

	setup->section = section;
	*preferences = section->preferences;
	if (options->timing.interval_ns)
		preferences->interval_ns = options->timing.interval_ns;
	preferences->threads |= options->threads;
	preferences->hide_idle |= options->hide_idle;
}

bool setup_begin_live(struct setup *setup, struct error *err)
{
	const struct options *options = setup->options;

	setup->header = run_header_collect(&options->target);
	if (!setup_load_config(setup, err) || !target_match_check(&options->target, err) ||
	    !resolver_init(&setup->resolver, &options->target, err))
		return false;
	setup->resolver.vendor.folder = setup->config.event_files;
	/* What the W key has saved must not hide rows from a script, or change its interval. */
	setup_use_section(setup, setup->on_screen ? &setup->config.saved : &setup->config.defaults);
	setup->default_choice = &setup->config.saved.choice;
	if (*setup->config.remark.message && !setup_names_events(setup))
		vector_push(&setup->resolver.notices, alloc_string(setup->config.remark.message));
	if (options->config && setup->config.is_missing)
		vector_push(&setup->resolver.notices,
		            alloc_format("there is no config file %s yet; W creates it", options->config));
	return true;
}

static bool choose_events(const struct setup *setup, struct choice *choice, struct error *err)
{
	const struct options *options = setup->options;

	*choice = (struct choice){ 0 };
	if (!setup_names_events(setup))
		choice_copy(choice, setup->default_choice);
	choice_add_own(choice, &options->choice);
	/* perf stat prints these too. */
	if (options->summary && options->view == RUN_TASKS && !setup_names_events(setup) && !setup->replay &&
	    options->target.kind != TARGET_CPUS &&
	    !choice_add_events(choice, "cpu-migrations,user-time,system-time", err))
		return false;
	if (options->set)
		choice_use_set(choice, set_find(&setup->config.sets, options->set, err));
	return !options->set || choice->set || error_prefix(err, "-S");
}

/* Whether the rows of -C are too many to page through, so that the busiest should come first. */
static bool shows_many_cpus(const struct setup *setup)
{
	const long most_by_number = 32;
	size_t named = setup->options->target.cpus.count;

	return setup->settings.of_cpus && setup->on_screen && !setup->replay &&
	       (named ? (long)named : sysconf(_SC_NPROCESSORS_ONLN)) > most_by_number;
}

/* For "?", which the shells' completions give, the names are listed in place of the headings. */
static void refuse_sort(const struct table_columns *columns, const char *wanted, struct error *err)
{
	bool wants_names = strcmp(wanted, "?") == 0;
	char listed[500] = "";

	for (const struct table_column *column = columns->items; column < columns->items + columns->count; column++)
		if (column->spec->drawing == DRAW_VALUE && !(wants_names && strchr(column->name, ' ')))
			text_append(listed, sizeof listed, "%s%s", *listed ? ", " : "",
			            wants_names ? column->name : column->title);
	error_usage(err, "there is no column '%s'; use one of %s%s", wanted, listed,
	            wants_names ? "" : ", or a field's name such as cpu_pct");
}

static bool choose_sort(struct setup *setup, struct error *err)
{
	const struct options *options = setup->options;
	struct task_settings *settings = &setup->settings;
	const char *wanted = options->sort ? options->sort : setup->preferences.sort;
	struct table_columns columns;

	task_list_all_columns(&columns, setup->plan->events, settings);
	int found = table_columns_find(&columns, wanted);

	snprintf(settings->sort, sizeof settings->sort, "%s",
	         found >= 0               ? columns.items[found].name
	         : shows_many_cpus(setup) ? "cpu_pct"
	                                  : task_list_default_sort(settings));
	settings->reversed = setup->preferences.reversed && !options->sort && (found >= 0 || !*wanted);
	/* The config's sort column may well be missing if the command line has chosen other columns. */
	if (found >= 0 ||
	    (!options->sort && (!*wanted || setup_names_events(setup) || settings->of_cpus || setup->replay)))
		return true;
	refuse_sort(&columns, wanted, err);
	error_prefix(err, "%s", options->sort ? "--sort" : setup->section->sort_origin.place);
	if (!options->sort)
		vector_push(&setup->resolver.notices, alloc_string(err->message));
	return !options->sort;
}

bool setup_plan(struct setup *setup, struct error *err)
{
	const struct preferences *preferences = &setup->preferences;
	enum target_kind kind = setup->options->target.kind;
	struct choice choice;

	setup->resolver.counts_calls = setup->options->view == RUN_CALLS;
	if (choose_events(setup, &choice, err))
		setup->plan = plan_make(&setup->resolver, &choice, NULL, err);
	choice_free(&choice);
	if (!setup->plan)
		return false;
	for (char *notice; (notice = vector_shift(&setup->plan->notices));)
		vector_push(&setup->resolver.notices, notice);
	setup->settings = (struct task_settings){ .of_cpus = kind == TARGET_CPUS,
		                                  .metrics = &setup->plan->metrics,
		                                  .mode = preferences->mode,
		                                  .hide_idle = preferences->hide_idle,
		                                  .groups.by = setup->options->group_by };
	if (setup->options->group_by && (kind == TARGET_THREADS || kind == TARGET_CPUS))
		return error_usage(err, "--by sums processes, and the target is a list of %s; leave it out",
		                   kind == TARGET_CPUS ? "CPUs" : "threads");
	if (kind == TARGET_THREADS)
		setup->settings.nesting = NESTING_THREADS;
	else if (preferences->threads && kind != TARGET_CPUS && !setup->options->group_by)
		setup->settings.nesting = NESTING_TREE;
	return choose_sort(setup, err);
}

void setup_thin_profile(struct setup *setup)
{
	struct sampling sampling = { 1, .frequency = THIN_FREQUENCY };
	struct vector notices = { 0 }; /* Nobody has asked for this rate, so a lower one is no news. */

	setup->is_sampling_optional = true;
	if (sample_plan_resolve(&setup->resolver, NULL, &sampling, &notices, &setup->unsampled))
		setup->sampling = sampling;
	vector_free_items(&notices);
}

void setup_document(struct setup *setup)
{
	const struct options *options = setup->options;
	bool is_page = options->format->document == DOCUMENT_PAGE;

	/* Nothing is added that would disturb a profile, the times of calls, or the counts that the user has named. */
	if ((options->view != RUN_TASKS && options->view != RUN_WAITS) || (is_page && setup_names_events(setup)))
		return;
	if (options->target.kind != TARGET_CPUS)
		setup->wait_request.id = 1;
	if (is_page && !setup->sampling.id)
		setup_thin_profile(setup);
}

bool setup_calls(struct setup *setup, struct error *err)
{
	const struct options *options = setup->options;
	struct call_request *request = &setup->call_request;

	*request = options->call_request;
	request->id = 1;
	request->lists_calls = (!setup->on_screen || options->record) && !options->summary;
	if (!setup->plan) { /* A printed profile needs only the calls' times. */
		request->lists_calls = false;
		request->wants_only_totals = true;
		request->events = event_list_create();
		return true;
	}
	request->wants_only_totals = options->every || (options->summary && !options->record);
	request->takes_stacks = !request->wants_only_totals && !options->no_stacks && options->view == RUN_CALLS;
	return call_plan_resolve(&setup->resolver, setup->plan->events, options->every, request,
	                         &setup->resolver.notices, err);
}

bool setup_check_replay(const struct setup *setup, struct error *err)
{
	const struct recording *recording = setup->replay->recording;
	const struct error *failure =
		*recording->first_failure.message ? &recording->first_failure : &recording->database.failure;

	if (*failure->message)
		*err = *failure;
	return !*failure->message;
}

void setup_free(struct setup *setup)
{
	event_list_release(setup->call_request.events);
	event_list_release(setup->first_events);
	plan_free(setup->plan);
	resolver_free(&setup->resolver);
	config_free(&setup->config);
}
