/* pfmtop replay: shows or prints a recording as its run did, except where the command line says otherwise. */
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/cli/monitor.h"
#include "ui/cli/part_saver.h"
#include "ui/cli/subcommand.h"
#include "ui/cli/time_range.h"
#include "ui/table/findings/finding.h"

enum {
	/* For a page of more intervals of a folder, a copy of the growing profile at each would take too long. */
	MOST_JUDGED_INTERVALS = 600
};

struct replay_options {
	const char *path, *from;
	bool groups_profile; /* --by has named rows that only a profile has. */
};

/* What the setup of a replay points to. */
struct playback {
	struct recording recording;
	struct recorded_events recorded;
	struct config_section defaults; /* The recorded run's choices, which take the place of the config's. */
	struct replay_setup replay;
	struct target narrowed_to; /* It borrows from the options. */
};

/* Both the tasks and a profile have rows for processes. */
static bool apply_by(struct options *options, const char *argument, struct error *err)
{
	int of_tasks = parse_choice(argument, group_by_names, GROUP_CHOICES, err);
	int of_profile = parse_choice(argument, profile_query_grouping_names, BY_COUNT, err);

	options->group_by = of_tasks < 0 ? GROUP_NONE : (enum group_by)of_tasks;
	options->query.by = of_profile < 0 ? BY_FUNCTION : (enum profile_grouping)of_profile;
	((struct replay_options *)options->own)->groups_profile = of_tasks < 0;
	return of_tasks >= 0 || of_profile >= 0 ||
	       error_usage(err,
	                   "there are no rows for '%s'; use name, user, cgroup or tree for the tasks, or function, "
	                   "module, line, thread, process or data for a profile",
	                   argument);
}

/* The first option that only a profile takes, as it was typed; or NULL. */
static const char *profile_option(const struct options *options)
{
	return ((const struct replay_options *)options->own)->groups_profile ? "--by"
	                                                                     : options_first_of(options, &cmd_profile);
}

/* The name need not be known on this machine. */
static bool apply_user(struct options *options, const char *argument, struct error *err)
{
	options->target.user = argument;
	return options_set_target(options, TARGET_USER, err);
}

static const struct option_type replay_options[] = {
	{ 'p', "pid", "PID|NAME,...", 0, "show only these processes and their later children",
	  .apply = options_add_processes },
	{ 'u', "user", "USER", 0, "show only this user's processes", .apply = apply_user },
	{ 0, "cgroup", "PATH", 0, "show only the processes in this cgroup and below it", .apply = options_set_cgroup },
	{ 0, "record", "FILE", 0, "save the chosen processes and time in this new file, and show nothing",
	  options_check_record, OPTION_TEXT(struct options, record) },
	{ 0, "by", "ROW", 0, "group the tasks, or the rows of a profile, as when measuring", .apply = apply_by },
	{ 0, "summary", NULL, 0, "print only the totals", .prints = true, OPTION_FLAG(struct options, summary) },
	{ 0, "from", "WHEN", 0,
	  "begin at a moment such as 14:02:11, 10m (after the start), -1m (before the end) or end",
	  OPTION_TEXT(struct replay_options, from) },
	{ 0, "view", "VIEW", 0, "open this view: tasks, why, waits, profile, calls or syscalls",
	  OPTION_CHOICE(struct options, view, run_view_names) },
	{ 0 },
};

static bool take_path(struct options *options, const char *word, struct error *err)
{
	struct replay_options *own = options->own;

	if (own->path)
		return error_usage(
			err, "'%s' follows the recording; replay one file, and choose with --view what to show", word);
	own->path = word;
	return true;
}

static void explain_refusal(const struct given_option *option, struct error *err)
{
	if ((option->owner ? option->owner->kinds : option->type->commands) & FOR_LIVE)
		error_usage(err,
		            "--%s says how to measure, and a recording has its own target and settings; leave it out "
		            "of a replay, and narrow that with -p, -u or --cgroup",
		            option->type->name);
}

/* An option that only one view takes chooses that view. RUN_VIEW_COUNT if there is none. */
static enum run_view implied_view(const struct options *options)
{
	if (profile_option(options) || format_is_only_for_profiles(options->format))
		return RUN_PROFILE;
	if (options_first_of(options, &cmd_calls))
		return RUN_CALLS;
	if (options->shows_idle_waits)
		return RUN_WAITS;
	return options->format->series || options->threads || options->group_by ? RUN_TASKS : RUN_VIEW_COUNT;
}

static bool check_replay(struct options *options, struct error *err)
{
	const struct replay_options *own = options->own;

	if (!options_has(options, "view"))
		options->view = implied_view(options);
	if (!own->path)
		return error_usage(err, "no recording is named; write pfmtop replay FILE, or pfmtop replay FOLDER");
	if (options->record && !part_saver_check(options, err))
		return false;
	if (options->target.command)
		return error_usage(err, "a recording has its own target; leave out -- and what follows it");
	return !own->from || !options->timing.start_after_ns ||
	       error_usage(err, "--from and --start-after both say where to begin; give one of them");
}

/* The view may depend on where the range begins, and the range's length on the view. So this is called twice. */
static bool choose_range(struct playback *playback, const struct options *options, struct error *notice,
                         struct error *err)
{
	struct time_range range = { "--from", ((const struct replay_options *)options->own)->from, options->timing };

	return time_range_choose(&range, &playback->replay, notice, err);
}

/* A profile is shown as the run showed it, unless the command line has any option for it. */
static bool choose_query(const struct recorded_settings *run, struct options *options, struct error *err)
{
	char format[64];
	const char *option = format_is_only_for_profiles(options->format) ? format : profile_option(options);

	snprintf(format, sizeof format, "--format %s", options->format->name);
	if (option && options->view != RUN_PROFILE)
		return error_usage(err, "%s is for a profile; give --view profile", option);
	if (option || options->sort || options_has(options, "by"))
		return options->view != RUN_PROFILE || cmd_profile.check(options, err);
	int by = parse_choice(run->by, profile_query_grouping_names, BY_COUNT, &(struct error){ 0 });

	options->query =
		(struct profile_query){ by < 0 ? BY_FUNCTION : (enum profile_grouping)by, run->recent, run->by_total,
		                        .credits_inlined = run->credits_inlined, .by_own = run->by_own };
	options->function = *run->function ? run->function : NULL;
	return true;
}

static bool refuse_view(const struct setup *setup, const char *view, struct error *err)
{
	return setup_check_replay(setup, err) &&
	       error_set(err, "%s has no %s%s; record with pfmtop %s --record, or give --view tasks",
	                 setup->replay->recording->database.name, view,
	                 setup->replay->first > 1 ? " from there on" : "", view);
}

/* Finds the sampling, the call request or the events that a report begins with. */
static bool prepare_report(struct playback *playback, struct setup *setup, struct error *err)
{
	const struct options *options = setup->options;
	struct recording *recording = &playback->recording;
	uint64_t before = playback->replay.first - 1;

	if (options->view == RUN_PROFILE && !recording->reader->sampling(recording, before, &setup->sampling))
		return refuse_view(setup, "profile", err);
	if (options->view == RUN_SYSCALLS && !recording->reader->sampling(recording, before, &setup->sampling))
		return refuse_view(setup, "syscalls", err);
	if (options->view == RUN_WAITS &&
	    (recording->database.format == 1 || recording->run.target_kind == TARGET_CPUS))
		return refuse_view(setup, "waits", err);
	if (options->view == RUN_WHY && !recording->reader->sampling(recording, before, &setup->sampling))
		error_set(&setup->unsampled,
		          "the recording has no profile of that time; record with pfmtop why --record");
	if (options->view == RUN_PROFILE && options->query.by == BY_DATA && !setup->sampling.with_data)
		return error_set(err, "the samples have no addresses of data; record again with --by data");
	if (options->view == RUN_CALLS && !recording->reader->call_request(recording, before, &setup->call_request))
		return refuse_view(setup, "calls", err);
	setup->call_request.lists_calls &= !options->summary;
	setup->call_request.slower_than_ns =
		max_u64(setup->call_request.slower_than_ns, options->call_request.slower_than_ns);
	playback->replay.wants_only_last_profile = !options->query.recent && !playback->replay.has_all_views &&
	                                           (options->view == RUN_PROFILE || options->view == RUN_SYSCALLS);
	playback->replay.wants_only_last_profile |= playback->replay.has_all_views && recording->is_folder &&
	                                            playback->replay.last - before > MOST_JUDGED_INTERVALS;
	if (options->view == RUN_TASKS && !setup_names_events(setup))
		setup->first_events = recording->reader->events(recording, playback->replay.first);
	if (options->format->audience == AUDIENCE_CSV && setup->first_events &&
	    recording->known.events.count > EVENT_LIMIT)
		vector_push(&setup->resolver.notices,
		            alloc_format("CSV has columns for only the first %d events; choose others with -e",
		                         EVENT_LIMIT));
	return setup_check_replay(setup, err);
}

/* The recording stands in for the config and for the machine. */
static void use_recorded_run(struct playback *playback, struct setup *setup)
{
	struct options *options = setup->options;
	const struct recorded_settings *run = &playback->recording.run;
	struct preferences *preferences = &playback->defaults.preferences;

	playback->recorded = (struct recorded_events){ &playback->recording.known.events, &playback->recording.metrics,
		                                       run->limits };
	replay_plan_choose(&playback->recorded, options->choice.own.metrics.count, &playback->defaults.choice);
	*preferences = (struct preferences){ run->interval_ns, .reversed = run->reversed, .threads = run->threads,
		                             .hide_idle = run->hide_idle };
	text_copy_clean(preferences->sort, sizeof preferences->sort, run->sort);
	playback->narrowed_to = options->target;
	if (options->target.kind == TARGET_ALL || run->target_kind == TARGET_THREADS)
		options->target.kind = run->target_kind;
	setup_use_section(setup, &playback->defaults);
	setup->default_choice = &playback->defaults.choice;
	setup->resolver = (struct resolver){ &options->target, .kernel_mode = true, .recorded = &playback->recorded };
	setup->header = run->origin;
	if (*playback->recording.left_out.message)
		vector_push(&setup->resolver.notices,
		            alloc_format("a file is left out: %s", playback->recording.left_out.message));
}

static bool narrow(struct playback *playback, struct setup *setup, struct error *err)
{
	struct recording *recording = &playback->recording;

	if (playback->narrowed_to.kind == TARGET_ALL)
		return true;
	if (recording->run.target_kind == TARGET_CPUS)
		return error_set(err, "the recording is of CPUs, and has no processes; leave out -p, -u and --cgroup");
	recording->narrowed_to = &playback->narrowed_to;
	run_header_set_target(&setup->header, recording->narrowed_to);
	return true;
}

/* Unless an option has chosen the view. --summary and a trace are of the calls if the recording has any. */
static enum run_view default_view(struct playback *playback, const struct options *options)
{
	struct recording *recording = &playback->recording;
	struct call_request request = { 0 };
	bool is_trace = options->format->document == DOCUMENT_TRACE;

	if (!is_trace && (!options->summary || recording->run.view == RUN_SYSCALLS))
		return recording->run.view;
	bool has_calls = recording->reader->call_request(recording, playback->replay.first - 1, &request);

	event_list_release(request.events);
	return has_calls ? RUN_CALLS : is_trace ? RUN_WAITS : RUN_TASKS;
}

/* The tasks are grouped as the run grouped them, unless the command line says otherwise. */
static bool choose_grouping(const struct recording *recording, struct options *options, struct error *err)
{
	int by = parse_choice(recording->run.tasks_by, group_by_names, GROUP_CHOICES, &(struct error){ 0 });

	if (options->group_by && options->view != RUN_TASKS)
		return error_usage(err, "--by %s is for the tasks; give --view tasks",
		                   group_by_names[options->group_by]);
	if (!options_has(options, "by") && !options->threads && !options->format->series && by > 0)
		options->group_by = (enum group_by)by;
	return options->group_by != GROUP_BY_TREE || recording->database.format > 1 ||
	       error_set(err, "%s is in format 1, which keeps no process's parent; use --by name, or record again",
	                 recording->database.name);
}

static bool set_up_replay(struct playback *playback, struct setup *setup, struct error *err)
{
	struct options *options = setup->options;
	const struct recorded_settings *run = &playback->recording.run;
	struct error notice = { 0 };

	use_recorded_run(playback, setup);
	if (!choose_range(playback, options, &notice, err))
		return false;
	playback->replay.view = options->view =
		options->view == RUN_VIEW_COUNT ? default_view(playback, options) : options->view;
	if (!narrow(playback, setup, err))
		return false;
	if (options->view == RUN_WHY && run->target_kind == TARGET_CPUS)
		return error_set(err, "the recording is of CPUs, and findings are about threads; give --view tasks");
	/* The findings of a moment rest on as much time as those of a live run. */
	if (options->view == RUN_WHY && !setup->on_screen && !options->format->document && playback->replay.is_range &&
	    !options->record && !options->timing.intervals && !options->timing.duration_ns)
		options->timing.duration_ns = FINDING_SPAN_NS;
	if (!choose_range(playback, options, &notice, err))
		return false;
	if (*notice.message)
		vector_push(&setup->resolver.notices, alloc_string(notice.message));
	if (options->record)
		return true;
	/* A profile and calls are complete only at the last interval, and a flight recorder is opened for its news. */
	if (setup->on_screen && (options->view != RUN_TASKS || playback->recording.is_folder) &&
	    !playback->replay.is_range)
		playback->replay.first = playback->replay.last;
	if (setup_names_events(setup) && options->view != RUN_TASKS)
		return error_usage(err,
		                   "-e and -S choose among the counts of tasks; leave them out, or give --view tasks");
	if (setup->on_screen && (options->timing.intervals || options->timing.duration_ns))
		return error_usage(err, "-n and --duration choose a part to print; add -b, or leave them out");
	if (!choose_query(run, options, err) || (!setup->on_screen && !options_check_unused(options, err)))
		return false;
	/* A flight recorder's own profile begins with its segment, and is looked at for the moment that is shown. */
	options->query.recent |= setup->on_screen && playback->recording.is_folder && run->view != RUN_PROFILE;
	return choose_grouping(&playback->recording, options, err) && setup_plan(setup, err) &&
	       (setup->on_screen || prepare_report(playback, setup, err));
}

static bool run_replay(struct setup *setup, int *exit_status, struct error *err)
{
	const struct replay_options *own = setup->options->own;
	bool saves = setup->options->record;
	struct playback playback = { .replay = { &playback.recording, .is_for_saving = saves } };

	if (!setup_load_config(setup, err))
		return false;
	playback.replay.for_screen = setup->on_screen &= !saves;
	setup->replay = &playback.replay;
	setup->replay_path = own->path;
	playback.replay.has_all_views = setup->options->format->document == DOCUMENT_PAGE;
	bool succeeded = recording_open(&playback.recording, own->path, err) && set_up_replay(&playback, setup, err) &&
	                 (saves ? part_saver_run : monitor_run)(setup, exit_status, err);

	setup->replay = NULL;
	choice_free(&playback.defaults.choice);
	recording_close(&playback.recording);
	return succeeded;
}

const struct subcommand cmd_replay = {
	.name = "replay",
	.operands = "FILE|FOLDER",
	.summary = "show or print what --record has saved",
	.examples = { { "Browse a recording", "pfmtop replay run.db" },
	              { "Print the stacks of half a minute of a recorded profile",
	                "pfmtop replay run.db --from 14:02 --duration 30s --format folded" } },
	.kinds = FOR_REPLAY | FOR_COUNTS | FOR_TASKS | FOR_PROFILE | FOR_SCREEN,
	.options = replay_options,
	.own_size = sizeof(struct replay_options),
	.take_word = take_path,
	.explain_refusal = explain_refusal,
	.check = check_replay,
	.run = run_replay,
};
