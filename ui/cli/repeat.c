#include "ui/cli/repeat.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/cli/command_words.h"
#include "ui/cli/repeat_events.h"
#include "ui/cli/runner.h"
#include "ui/report/repeat_report.h"

/* Without --repeat, the rounds go on for some time. When they end never depends on their results. */
enum {
	USUAL_LEAST_ROUNDS = 10,
	USUAL_MOST_ROUNDS = 1000,
	USUAL_SECONDS_EACH = 3,
	LEAST_ROUNDS_IN_DURATION = 3,
};

static const uint64_t progress_period_ns = 100 * NS_PER_MS;

struct repetition {
	struct setup *setup;
	const struct repeat_options *options;
	size_t count; /* Of commands. */
	struct compared_command commands[REPEAT_COMMAND_LIMIT];
	struct vector words[REPEAT_COMMAND_LIMIT]; /* Owned strings, and a last NULL. */
	char *joined; /* Owned: the text of the command after --. */
	struct vector prepare_words;
	struct event_list *events, *no_events;
	struct compared_figures figures;
	struct run_series series;
	struct runner runner;
	struct comparison_report report;

	struct run_totals *totals; /* Of each command, in the present round. */
	int exit_statuses[REPEAT_COMMAND_LIMIT];
	bool is_silent[REPEAT_COMMAND_LIMIT]; /* The command's last run is known to have had no error output. */
	unsigned short shuffle_state[3];
	bool is_spoilt; /* Counters that are now out of use have slowed the present round. */
	uint64_t begun_rounds, warmed_rounds, failed_runs;
	uint64_t measured_ns; /* What the counted rounds have taken. */
	bool shows_progress;
	uint64_t progress_ns; /* When the progress was last drawn; 0 if it is not on the terminal. */
};

static const char *choose_shell(const struct repeat_options *options)
{
	if (options->shell)
		return strcasecmp(options->shell, "none") == 0 ? NULL : options->shell;
	/* If one command pays for a shell, all do. */
	for (size_t i = 0; i < options->command_count; i++)
		if (command_words_need_shell(options->commands[i]))
			return "sh";
	return NULL;
}

static bool read_commands(struct repetition *repetition, struct error *err)
{
	const struct repeat_options *options = repetition->options;
	char **given = repetition->setup->options->target.command;
	const char *shell = choose_shell(options);

	repetition->count = given ? 1 : options->command_count;
	if (given) {
		repetition->joined = command_words_join(given);
		repetition->commands[0] = (struct compared_command){ 1, .text = repetition->joined };
		for (; *given; given++)
			vector_push(&repetition->words[0], alloc_string(*given));
		vector_push(&repetition->words[0], NULL);
	}
	for (size_t i = 0; i < options->command_count; i++) {
		repetition->commands[i] = (struct compared_command){ (unsigned)i + 1, options->commands[i], shell };
		if (!command_words_split(options->commands[i], shell, &repetition->words[i], err))
			return false;
	}
	return !options->prepare ||
	       command_words_split(options->prepare, shell ? shell : "sh", &repetition->prepare_words, err);
}

static bool is_warming_up(const struct repetition *repetition)
{
	return repetition->warmed_rounds < repetition->options->warm_up_rounds;
}

/* How many rounds there will be in all, as far as can be told by now. */
static uint64_t planned_rounds(const struct repetition *repetition)
{
	uint64_t duration_ns = repetition->setup->options->timing.duration_ns;
	double wanted_ns = (double)(duration_ns ? duration_ns : repetition->count * USUAL_SECONDS_EACH * NS_PER_SECOND);
	double fitting = wanted_ns * (double)repetition->series.rounds / fmax((double)repetition->measured_ns, 1);

	if (repetition->options->rounds)
		return repetition->options->rounds;
	return (uint64_t)(duration_ns ? fmin(fmax(ceil(fitting), LEAST_ROUNDS_IN_DURATION), REPEAT_ROUND_LIMIT)
	                              : fmin(fmax(ceil(fitting), USUAL_LEAST_ROUNDS), USUAL_MOST_ROUNDS));
}

static void clear_progress(struct repetition *repetition)
{
	if (repetition->progress_ns)
		fputs("\r\033[K", stderr);
	fflush(stderr);
	repetition->progress_ns = 0;
}

/* It is drawn only between runs, so that it disturbs none. */
static void draw_progress(struct repetition *repetition, size_t command)
{
	uint64_t done = repetition->series.rounds;
	uint64_t planned = planned_rounds(repetition);
	char line[4 * NUMBER_SIZE] = "";
	char left[NUMBER_SIZE];
	bool are_runs_brief = repetition->measured_ns < done * progress_period_ns;

	if (!repetition->shows_progress ||
	    (are_runs_brief && clock_now() < repetition->progress_ns + progress_period_ns))
		return;
	if (is_warming_up(repetition))
		text_append(line, sizeof line, "warming up");
	else
		text_append(line, sizeof line, "run %" PRIu64 " of %s%" PRIu64, done + 1,
		            repetition->options->rounds ? "" : "about ", planned);
	if (repetition->count > 1)
		text_append(line, sizeof line, ", command %zu", command + 1);
	if (done) {
		number_format_duration(left, (double)repetition->measured_ns / NS_PER_SECOND / (double)done *
		                                     (double)(planned - done));
		text_append(line, sizeof line, ", %s left", left);
	}
	fprintf(stderr, "\r%s\033[K", line);
	fflush(stderr);
	repetition->progress_ns = clock_now();
}

/* The last line of the failed run's error output, as the end of a sentence; or nothing. */
static void quote_last_words(const struct runner *runner, char *text, size_t size)
{
	char *trimmed = text_trimmed(runner->last_words, strlen(runner->last_words));
	const char *newline = strrchr(trimmed, '\n');

	*text = '\0';
	if (*trimmed)
		text_append(text, size, " after it printed \"%s\"", newline ? newline + 1 : trimmed);
	free(trimmed);
}

static bool refuse_failure(const struct repetition *repetition, const char *text, bool is_preparation,
                           struct error *err)
{
	const struct runner *runner = &repetition->runner;
	const int longest_shown = 120;
	char last_words[RUNNER_TAIL_SIZE + NUMBER_SIZE];
	char run[NUMBER_SIZE] = "a warm-up run";

	if (!is_warming_up(repetition))
		snprintf(run, sizeof run, "run %zu", repetition->series.rounds + 1);
	quote_last_words(runner, last_words, sizeof last_words);
	/* The status of a compared command could pass for that of a gate. */
	return error_set_status(err, repetition->joined && !is_preparation ? runner->exit_status : STATUS_FAILED,
	                        "%s %s, '%.*s' ended with status %d%s; %s%s", is_preparation ? "to prepare" : "in", run,
	                        (int)text_fit(text, longest_shown), text, runner->exit_status, last_words,
	                        runner->shows_output ? "mend that" : "see all its output with --show-output",
	                        is_preparation ? "" : ", or measure failing runs too with --ignore-failure");
}

static bool run_command(struct repetition *repetition, size_t command, struct error *err)
{
	const struct repeat_options *options = repetition->options;
	struct runner *runner = &repetition->runner;
	struct run_totals *totals = &repetition->totals[command];

	draw_progress(repetition, command);
	runner->keeps_errors = true;
	if (options->prepare) {
		bool had_orphans = runner->has_seen_orphans;

		if (!runner_run(runner, (char **)repetition->prepare_words.items, repetition->no_events, totals, err))
			return false;
		if (runner->exit_status && !runner->stop_signal)
			return refuse_failure(repetition, options->prepare, true, err);
		runner->had_children |= runner->has_seen_orphans && !had_orphans; /* Such as a server for the runs. */
		runner->has_seen_orphans = had_orphans;
	}
	/* Keeping error output costs a command nothing unless it has some. */
	runner->keeps_errors = is_warming_up(repetition) || repetition->is_silent[command];
	if (!runner_run(runner, (char **)repetition->words[command].items, repetition->events, totals, err))
		return false;
	if (runner->stop_signal)
		return true;
	repetition->exit_statuses[command] = runner->exit_status;
	repetition->is_silent[command] = runner->keeps_errors && !*runner->last_words;
	if (repetition->begun_rounds == 1)
		repetition->is_spoilt |= repeat_events_keep_budget(
			repetition->events, runner->switches, totals->cpu.number, &repetition->setup->resolver.notices);
	return !runner->exit_status || options->ignores_failure ||
	       refuse_failure(repetition, repetition->commands[command].text, false, err);
}

/* The order is random, so that neither a place in the round nor a periodic disturbance favours a command. */
static bool run_round(struct repetition *repetition, struct error *err)
{
	size_t order[REPEAT_COMMAND_LIMIT] = { 0 };

	for (size_t i = 0; i < repetition->count; i++) {
		size_t place = is_warming_up(repetition) ? i : (size_t)nrand48(repetition->shuffle_state) % (i + 1);

		order[i] = order[place];
		order[place] = i;
	}
	for (size_t i = 0; i < repetition->count && !repetition->runner.stop_signal; i++)
		if (!run_command(repetition, order[i], err))
			return false;
	return true;
}

static void count_round(struct repetition *repetition, uint64_t length_ns)
{
	run_series_add(&repetition->series, repetition->totals);
	repetition->measured_ns += length_ns;
	for (size_t i = 0; i < repetition->count; i++)
		repetition->failed_runs += repetition->exit_statuses[i] != 0;
	repeat_report_round(&repetition->report, &repetition->series, repetition->exit_statuses);
}

static bool run_rounds(struct repetition *repetition, struct error *err)
{
	struct runner *runner = &repetition->runner;

	while (repetition->series.rounds < planned_rounds(repetition) &&
	       destination_flush(&repetition->report.destination)) {
		uint64_t begin_ns = clock_now();

		runner->was_suspended = repetition->is_spoilt = false;
		repetition->begun_rounds++;
		if (!run_round(repetition, err))
			return false;
		if (runner->stop_signal)
			break;
		if (is_warming_up(repetition))
			repetition->warmed_rounds++;
		else if (!runner->was_suspended && !repetition->is_spoilt)
			count_round(repetition, clock_now() - begin_ns);
	}
	return true;
}

static void explain_unknown_size(struct repetition *repetition)
{
	int size = compared_figures_find(&repetition->figures, figure_types[FIGURE_RSS].name);
	bool is_known = true;

	for (size_t i = 0; size >= 0 && i < repetition->count; i++)
		is_known &= count_is_known(run_series_spread(&repetition->series, i, (size_t)size).state);
	if (!is_known)
		comparison_report_notice(
			&repetition->report,
			"rss is unknown below some 4M, the size of the process that starts a command; go by "
			"page-faults");
}

static void print_results(struct repetition *repetition)
{
	struct comparison_report *report = &repetition->report;

	/* A gate must not judge fewer runs than were asked for. */
	repeat_report_finish(report, &repetition->series, repetition->commands,
	                     repetition->runner.stop_signal ? &(struct gates){ 0 } : &repetition->options->gates);
	comparison_report_notices(report, &repetition->setup->resolver.notices);
	explain_unknown_size(repetition);
	if (repetition->failed_runs)
		comparison_report_notice(report, "%" PRIu64 " of the %zu runs failed, and are counted like the others",
		                         repetition->failed_runs, repetition->series.rounds * repetition->count);
	if (repetition->runner.has_seen_orphans)
		comparison_report_notice(report,
		                         "a command did not wait for all its processes, so the figures lack what those "
		                         "used, and they may have slowed later runs; make it wait for them");
}

static bool measure(struct repetition *repetition, int *exit_status, struct error *err)
{
	struct comparison_report *report = &repetition->report;
	uint64_t seed = clock_now();

	memcpy(repetition->shuffle_state, &seed, sizeof repetition->shuffle_state);
	repetition->shows_progress = isatty(STDERR_FILENO) && !repetition->runner.shows_output &&
	                             (printer_is_for_people(&report->printer) || !isatty(report->destination.fd));
	repeat_report_start(report, &repetition->series, repetition->commands, &repetition->setup->header);
	comparison_report_notices(report, &repetition->setup->resolver.notices);
	if (runner_ignores_input())
		comparison_report_notice(report, "a pipe can be read only once, so the runs get no input; give them a "
		                                 "file with < FILE");
	bool succeeded = run_rounds(repetition, err);

	clear_progress(repetition);
	if (repetition->runner.stop_signal)
		*exit_status = STATUS_SIGNAL_BASE + repetition->runner.stop_signal;
	if (succeeded && repetition->series.rounds)
		print_results(repetition);
	else if (succeeded && repetition->runner.stop_signal)
		comparison_report_notice(report, "no run was counted before the interruption; wait for longer");
	return comparison_report_close(report, succeeded, exit_status, err);
}

static bool open_and_measure(struct repetition *repetition, int *exit_status, struct error *err)
{
	const struct options *options = repetition->setup->options;
	struct blocking_write blocking;

	compared_figures_list(&repetition->figures, repetition->events, &repetition->setup->plan->metrics);
	for (size_t i = 0; i < repetition->options->gates.count; i++)
		if (compared_figures_find(&repetition->figures, repetition->options->gates.items[i].figure) < 0)
			return gate_refuse(&repetition->options->gates.items[i], &repetition->figures, err);
	if (!comparison_report_open(&repetition->report, options->format, options->output, &blocking, err))
		return false;
	repetition->series = (struct run_series){ &repetition->figures, .commands = repetition->count };
	repetition->runner = (struct runner){ .shows_output = repetition->options->shows_output || repetition->joined,
		                              .fixes_addresses = repetition->setup->resolver.fixes_addresses };
	bool is_open = runner_open(&repetition->runner, err);

	blocking_write_open(&blocking, repetition->runner.signal_fd);
	bool succeeded = is_open ? measure(repetition, exit_status, err)
	                         : destination_close(&repetition->report.destination, &(struct error){ 0 }) && is_open;

	blocking_write_close(&blocking);
	runner_close(&repetition->runner);
	return succeeded;
}

bool repeat_parse_rounds(const char *argument, uint64_t *rounds, struct error *err)
{
	return (parse_count(argument, rounds, err) && *rounds <= REPEAT_ROUND_LIMIT) ||
	       error_usage(err, "'%s' is not a number of runs; give a whole number up to %d", argument,
	                   REPEAT_ROUND_LIMIT);
}

bool repeat_parse_warm_up(const char *argument, uint64_t *rounds, struct error *err)
{
	*rounds = 0;
	return strcmp(argument, "0") == 0 || repeat_parse_rounds(argument, rounds, err);
}

bool repeat_check_format(const struct options *options, struct error *err)
{
	const struct format *format = options->format;

	return format == format_find("text") || format == format_find("csv") || format == format_find("json") ||
	       error_usage(err, "repeated runs cannot be printed as %s; use --format text, csv or json", format->name);
}

bool repeat_run(struct setup *setup, int *exit_status, struct error *err)
{
	struct repetition repetition = { setup, setup->options->own, .no_events = event_list_create() };
	struct target *target = &setup->options->target;
	char **given = target->command;
	bool succeeded = read_commands(&repetition, err);

	if (succeeded) {
		setup->on_screen = false;
		target->kind = TARGET_COMMAND;
		target->command = (char **)repetition.words[0].items;
		repetition.totals = alloc_zeroed(repetition.count, sizeof *repetition.totals);
		repetition.events = repeat_events_plan(setup, &repetition.options->gates, err);
		succeeded = repetition.events && open_and_measure(&repetition, exit_status, err);
		target->command = given;
	}
	for (size_t i = 0; i < repetition.count; i++)
		vector_free_items(&repetition.words[i]);
	vector_free_items(&repetition.prepare_words);
	run_series_free(&repetition.series);
	event_list_release(repetition.events);
	event_list_release(repetition.no_events);
	free(repetition.totals);
	free(repetition.joined);
	return succeeded;
}
