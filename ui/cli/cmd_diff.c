/* pfmtop diff: sets two recordings against each other, figure by figure and function by function. */
#include <stdlib.h>
#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/cli/mistakes.h"
#include "ui/cli/subcommand.h"
#include "ui/cli/time_range.h"
#include "ui/report/diff_report.h"

struct diff_options {
	const char *paths[DIFF_SIDES];
	const char *old_from, *new_from;
	bool wants_totals, wants_rates;
	double time_noise; /* 0 without --noise. */
	struct gates gates;
};

/* An open recording, with the plan of the events and metrics that are shown of it. */
struct recorded_side {
	struct recording recording;
	struct recorded_events recorded;
	struct resolver resolver;
	struct plan *plan;
	struct recording_sums sums;
};

static bool apply_gate(struct options *options, const char *argument, struct error *err)
{
	return gate_add(&((struct diff_options *)options->own)->gates, argument, err);
}

static bool apply_noise(struct options *options, const char *argument, struct error *err)
{
	return parse_percent(argument, &((struct diff_options *)options->own)->time_noise, err);
}

static bool apply_by(struct options *options, const char *argument, struct error *err)
{
	int by = parse_choice(argument, profile_query_grouping_names, BY_MODULE + 1, err);

	options->query.by = by < 0 ? BY_FUNCTION : (enum profile_grouping)by;
	return by >= 0;
}

static const struct option_type diff_options[] = {
	{ 0, "fail-over", "FIGURE=PERCENT", 0,
	  "exit with status 3 if the figure has grown by more, beyond the noise; may be repeated",
	  .apply = apply_gate },
	{ 0, "noise", "PERCENT", 0,
	  "assume that times vary this much from run to run; by default 5, and up to 15 on a busy machine",
	  .apply = apply_noise },
	{ 0, "old-from", "WHEN", 0, "begin OLD at a moment, as --from does in a replay",
	  OPTION_TEXT(struct diff_options, old_from) },
	{ 0, "new-from", "WHEN", 0, "begin NEW at a moment; OLD and NEW may be one recording",
	  OPTION_TEXT(struct diff_options, new_from) },
	{ 0, "duration", "TIME", 0, "take only this much of each recording",
	  OPTION_NUMBER(struct options, timing.duration_ns, parse_duration) },
	{ 0, "totals", NULL, 0, "compare totals, as is the default for the whole runs of commands",
	  OPTION_FLAG(struct diff_options, wants_totals) },
	{ 0, "rates", NULL, 0, "scale the longer recording to the shorter, as is the default for any others",
	  OPTION_FLAG(struct diff_options, wants_rates) },
	{ 0, "by", "function|module", 0, "show a row of the profile for each of these", .apply = apply_by },
	{ 0, "inlined", NULL, 0, "give inlined functions rows of their own",
	  OPTION_FLAG(struct options, query.credits_inlined) },
	{ 0, "own", NULL, 0, "count the time in library code for your own function",
	  OPTION_FLAG(struct options, query.by_own) },
	{ 0, "format", "FORMAT", 0, "print as: text, csv, json, folded or svg", .apply = options_set_format },
	{ 0, "config", "FILE", 0, "read this instead of ~/.config/pfmtop/config.ini",
	  OPTION_TEXT(struct options, config) },
	{ 'b', "batch", NULL, 0, "print, as this command always does", OPTION_FLAG(struct options, batch) },
	{ 0 },
};

static bool take_path(struct options *options, const char *word, struct error *err)
{
	struct diff_options *own = options->own;

	if (own->paths[DIFF_NEW])
		return error_usage(err, "'%s' is a third recording; compare two at a time", word);
	own->paths[own->paths[DIFF_OLD] ? DIFF_NEW : DIFF_OLD] = word;
	return true;
}

static void explain_refusal(const struct given_option *option, struct error *err)
{
	if (strcmp(option->type->name, "from") == 0)
		error_usage(err, "each recording has its own beginning; write --old-from or --new-from");
	else if (!option->owner && (option->type->commands & FOR_LIVE))
		error_usage(err,
		            "diff does not take %s; to compare some processes, save them with pfmtop replay FILE -p "
		            "NAME --record PART",
		            option->spelling);
}

static bool is_command(const char *word)
{
	char *program = text_trimmed(word, strcspn(word, TEXT_SPACE));
	bool is_program = !mistakes_is_recording(word) && mistakes_is_program(program);

	free(program);
	return is_program;
}

static bool check_diff(struct options *options, struct error *err)
{
	static const char *const formats[] = { "text", "csv", "json", "folded", "svg" };
	const struct diff_options *own = options->own;

	options->view = RUN_PROFILE;
	if (!own->paths[DIFF_NEW] || options->target.command)
		return error_usage(err,
		                   "diff takes two recordings; write pfmtop diff OLD NEW, or use pfmtop compare for "
		                   "commands");
	if (is_command(own->paths[DIFF_OLD]) && is_command(own->paths[DIFF_NEW]))
		return error_usage(err, "'%s' is a command, and diff takes recordings; write compare in place of diff",
		                   own->paths[DIFF_OLD]);
	if (own->wants_totals && own->wants_rates)
		return error_usage(err, "--totals and --rates are opposites; give one of them");
	return parse_choice(options->format->name, formats, COUNT_OF(formats), err) >= 0 ||
	       error_usage(err, "a difference cannot be printed as %s; use --format text, csv, json, folded or svg",
	                   options->format->name);
}

/* The recorded events and metrics, or those that the command line chooses among them. */
static bool plan_side(struct recorded_side *side, const struct setup *setup, struct error *err)
{
	const struct options *options = setup->options;
	struct choice choice = { 0 };

	side->recorded = (struct recorded_events){ &side->recording.known.events, &side->recording.metrics,
		                                   side->recording.run.limits };
	side->resolver = (struct resolver){ &options->target, .kernel_mode = true, .recorded = &side->recorded };
	if (!setup_names_events(setup))
		replay_plan_choose(&side->recorded, options->choice.own.metrics.count, &choice);
	choice_add_own(&choice, &options->choice);
	if (options->set)
		choice_use_set(&choice, set_find(&setup->config.sets, options->set, err));
	if (!options->set || choice.set)
		side->plan = plan_make(&side->resolver, &choice, NULL, err);
	choice_free(&choice);
	return side->plan;
}

/* A comparison with another time than was asked for would mislead, so what a replay only notes is refused. */
static bool choose_part(struct replay_setup *replay, struct time_range range, uint64_t duration_ns, struct error *err)
{
	struct error notice = { 0 };

	range.timing.duration_ns = duration_ns;
	return time_range_choose(&range, replay, &notice, err) &&
	       (!*notice.message || error_set(err, "%s", notice.message));
}

static bool read_side(struct recorded_side *side, const char *path, struct time_range range, const struct setup *setup,
                      struct error *err)
{
	struct recording *recording = &side->recording;
	struct replay_setup part = { recording, .view = RUN_PROFILE };

	if (!recording_open(recording, path, err))
		return false;
	if (!plan_side(side, setup, err) || !choose_part(&part, range, setup->options->timing.duration_ns, err))
		return error_prefix(err, "%s", path);
	side->sums = (struct recording_sums){ path,
		                              &recording->run,
		                              part.last - part.first + 1,
		                              recording->reader->interval_begin(recording, part.first),
		                              .is_part = recording->is_folder || part.first > 1 ||
		                                         part.last < recording->extent.intervals,
		                              .left_out = &recording->left_out,
		                              .functions.query = setup->options->query };
	compared_figures_list(&side->sums.figures, side->plan->events, &side->plan->metrics);
	struct source *replay = replay_open(&part, err);

	if (!replay)
		return false;
	bool is_read = diff_report_read(&side->sums, replay, err);

	replay->close(replay);
	return is_read;
}

static bool run_diff(struct setup *setup, int *exit_status, struct error *err)
{
	const struct options *options = setup->options;
	const struct diff_options *own = options->own;
	struct time_range ranges[DIFF_SIDES] = { { "--old-from", .from = own->old_from },
		                                 { "--new-from", .from = own->new_from } };
	struct recorded_side *sides = alloc_zeroed(DIFF_SIDES, sizeof *sides);
	struct diff_basis basis = { .sides = { &sides[DIFF_OLD].sums, &sides[DIFF_NEW].sums } };
	size_t opened = 0;

	setup->on_screen = false;
	bool succeeded = setup_load_config(setup, err);

	for (; succeeded && opened < DIFF_SIDES; opened++)
		succeeded = read_side(&sides[opened], own->paths[opened], ranges[opened], setup, err);
	if (succeeded) {
		basis.time_noise = own->time_noise > 0 ? own->time_noise : figure_diff_usual_noise(&basis);
		basis.is_of_rates = own->wants_rates ||
		                    !(own->wants_totals || (recording_sums_is_whole_run(basis.sides[DIFF_OLD]) &&
		                                            recording_sums_is_whole_run(basis.sides[DIFF_NEW])));
		succeeded = diff_report_print(&basis, options->format, options->output, &own->gates, exit_status, err);
	}
	while (opened-- > 0) {
		function_sums_free(&sides[opened].sums.functions);
		plan_free(sides[opened].plan);
		resolver_free(&sides[opened].resolver);
		recording_close(&sides[opened].recording);
	}
	free(sides);
	return succeeded;
}

const struct subcommand cmd_diff = {
	.name = "diff",
	.operands = "OLD NEW",
	.summary = "say how two recordings differ, down to the function",
	.examples = { { "See which functions a change has made slower", "pfmtop diff old.db new.db" },
	              { "Draw the difference as a flame graph",
	                "pfmtop diff old.db new.db --format svg -o diff.svg" } },
	.kinds = FOR_COUNTS,
	.options = diff_options,
	.own_size = sizeof(struct diff_options),
	.take_word = take_path,
	.explain_refusal = explain_refusal,
	.check = check_diff,
	.run = run_diff,
};
