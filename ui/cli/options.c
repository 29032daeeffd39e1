#include "ui/cli/options.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/cli/subcommand.h"

enum {
	MAX_GROUPS = 10000
};

bool options_set_target(struct options *options, enum target_kind kind, struct error *err)
{
	bool may_repeat = kind == TARGET_PROCESSES || kind == TARGET_THREADS;

	if (options->target.kind != TARGET_ALL && (options->target.kind != kind || !may_repeat))
		return error_usage(err,
		                   "there are two targets; give only one of -p, -t, -u, -C, --cgroup and -- COMMAND");
	options->target.kind = kind;
	return true;
}

/* Ids may also be separated by white space, as pidof and pgrep print them. */
static bool add_ids(struct id_list *ids, const char *text, struct error *err)
{
	for (char *end = NULL; *text; text = end) {
		long id = strtol(text, &end, 10);

		if (end == text || id < 1 || id > INT_MAX || (*end && !strchr(" \t\r\n", *end)))
			return error_usage(err, "'%s' is not a task id; give a whole number from 1 up", text);
		id_list_sort(ids);
		if (!id_list_contains(ids, (pid_t)id))
			id_list_push(ids, (pid_t)id);
	}
	return true;
}

static bool add_tasks(struct options *options, enum target_kind kind, const char *list, struct error *err)
{
	struct vector items = { 0 };
	bool valid = options_set_target(options, kind, err);

	text_split_list(list, &items);
	for (size_t i = 0; valid && i < items.count; i++) {
		const char *item = items.items[i];

		if (!*item)
			valid = error_usage(err, "an entry in '%s' is empty; write a list as a,b", list);
		else if (kind == TARGET_THREADS || !item[strspn(item, "0123456789+-. \t\r\n")])
			valid = add_ids(&options->target.ids, item, err);
		else
			vector_push(&options->target.names, alloc_string(item));
	}
	vector_free_items(&items);
	return valid;
}

bool options_add_processes(struct options *options, const char *argument, struct error *err)
{
	return add_tasks(options, TARGET_PROCESSES, argument, err);
}

static bool apply_tid(struct options *options, const char *argument, struct error *err)
{
	return add_tasks(options, TARGET_THREADS, argument, err);
}

static bool apply_user(struct options *options, const char *argument, struct error *err)
{
	options->target.user = argument;
	return options_set_target(options, TARGET_USER, err) && parse_user(argument, &options->target.uid, err);
}

bool options_set_cgroup(struct options *options, const char *argument, struct error *err)
{
	options->target.cgroup = argument;
	return options_set_target(options, TARGET_CGROUP, err) &&
	       (*argument || error_usage(err, "the path is empty; give one as in /proc/PID/cgroup"));
}

static bool apply_cpu(struct options *options, const char *argument, struct error *err)
{
	return options_set_target(options, TARGET_CPUS, err) &&
	       (strcasecmp(argument, "all") == 0 || parse_cpus(argument, &options->target.cpus, err));
}

static bool apply_follow(struct options *options, const char *argument, struct error *err)
{
	options->target.follow_exact = strcasecmp(argument, "exact") == 0;
	return options->target.follow_exact || strcasecmp(argument, "async") == 0 ||
	       error_usage(err, "'%s' is no way to follow; use async or exact", argument);
}

static bool apply_engine(struct options *options, const char *argument, struct error *err)
{
	static const char *const names[] = {
		[ENGINE_AUTO] = "auto", [ENGINE_SESSIONS] = "sessions", [ENGINE_BPF] = "bpf"
	};

	for (options->target.engine = ENGINE_AUTO; options->target.engine < COUNT_OF(names); options->target.engine++)
		if (strcasecmp(argument, names[options->target.engine]) == 0)
			return true;
	return error_usage(err, "there is no engine '%s'; use auto, sessions or bpf", argument);
}

static bool check_duration(struct options *options, const char *argument, struct error *err)
{
	return options->timing.duration_ns >= 10 * NS_PER_MS ||
	       error_usage(err, "'%s' is too short to measure; give at least 10ms", argument);
}

static bool apply_event(struct options *options, const char *argument, struct error *err)
{
	return choice_add_events(&options->choice, argument, err);
}

static bool apply_set(struct options *options, const char *argument, struct error *err)
{
	bool is_first = !options->set;

	options->set = argument;
	return is_first || error_usage(err, "there are two sets; give one, and add to it with -e and -m");
}

/* Its error names the option together with the formula, so that it can point at a column. */
static bool apply_metric(struct options *options, const char *argument, struct error *err)
{
	char place[SPEC_PLACE_SIZE];

	snprintf(place, sizeof place, "-m '%.*s%s'", (int)text_fit(argument, 60), argument,
	         text_width(argument) > 60 ? "..." : "");
	return choice_add_metric(&options->choice, argument, place, err);
}

static bool check_config(struct options *options, const char *argument, struct error *err)
{
	return *argument || error_usage(err, "the path is empty; name a file, or /dev/null for none");
}

bool options_set_format(struct options *options, const char *argument, struct error *err)
{
	char names[256];

	options->format = format_find(argument);
	format_names(names, sizeof names, true, true);
	return options->format || error_usage(err, "there is no format '%s'; use %s", argument, names);
}

static bool apply_output(struct options *options, const char *argument, struct error *err)
{
	if (format_for_file(argument) && !options_has(options, "format"))
		options->format = format_for_file(argument);
	return true;
}

static void list_formats(char *text, size_t size, unsigned kinds)
{
	format_names(text, size, kinds & FOR_PROFILE, kinds & FOR_TASKS);
}

static bool apply_budget(struct options *options, const char *argument, struct error *err)
{
	options->target.has_budget = true;
	options->target.budget = 0;
	return strcasecmp(argument, "off") == 0 || parse_percent(argument, &options->target.budget, err);
}

bool options_check_record(struct options *options, const char *argument, struct error *err)
{
	return (*argument && *argument != '-') ||
	       error_usage(err, "'%s' does not look like a file of its own; write --record run.db", argument);
}

static bool apply_keep(struct options *options, const char *argument, struct error *err)
{
	return retention_add_bound(&options->retention, argument, err);
}

static bool check_groups(struct options *options, const char *argument, struct error *err)
{
	return options->groups <= MAX_GROUPS ||
	       error_usage(err, "%s groups would swamp Prometheus; give at most %d", argument, MAX_GROUPS);
}

/* The help starts a new heading wherever the commands differ from those of the row above. */
const struct option_type options_shared[] = {
	{ 'p', "pid", "PID|NAME,...", FOR_LIVE, "measure these processes and their later children",
	  .apply = options_add_processes, .is_main = true },
	{ 't', "tid", "TID,...", FOR_LIVE, "measure these threads", .apply = apply_tid },
	{ 'u', "user", "USER", FOR_LIVE, "measure this user's processes", .apply = apply_user, .is_main = true },
	{ 0, "cgroup", "PATH", FOR_LIVE, "measure the processes in this cgroup and below it",
	  .apply = options_set_cgroup },
	{ 'C', "cpu", "all|CPU,...", FOR_LIVE, "measure CPUs instead of tasks; needs privilege", .apply = apply_cpu },
	{ 0, "follow", "async|exact", FOR_LIVE,
	  "choose how to follow a started command; exact holds each new thread until its counters are open",
	  .apply = apply_follow },
	{ 0, "jit", NULL, FOR_LIVE, "start the command so that node and Java give the names and lines of their code",
	  OPTION_FLAG(struct options, prepares_runtimes) },
	{ 0, "engine", "auto|sessions|bpf", FOR_LIVE,
	  "choose how threads are counted; auto uses BPF for the whole machine where it loads", .apply = apply_engine },
	{ 0, "budget", "PERCENT|off", FOR_LIVE, "slow the target down by at most this much", .apply = apply_budget },
	{ 0, "debuginfod", NULL, FOR_LIVE, "download missing debug files from the servers in DEBUGINFOD_URLS",
	  OPTION_FLAG(struct options, may_fetch) },
	{ 'd', "interval", "TIME", FOR_LIVE, "update this often; 1s by default, 10ms at least",
	  OPTION_NUMBER(struct options, timing.interval_ns, parse_interval), .is_main = true },
	{ 0, "record", "FILE|FOLDER", FOR_LIVE,
	  "also save all that is measured in this new file, or with --keep in this folder", options_check_record,
	  OPTION_TEXT(struct options, record), .is_main = true },
	{ 0, "keep", "SIZE|TIME", FOR_LIVE,
	  "be a flight recorder that keeps at most this much, such as 2G or 7d; may be given for both",
	  .apply = apply_keep },
	{ 0, "without-arguments", NULL, FOR_LIVE, "leave the arguments of commands and calls out of the recording",
	  OPTION_FLAG(struct options, without_arguments) },

	{ 'n', "count", "N", FOR_LIVE | FOR_REPLAY, "stop after N intervals",
	  OPTION_NUMBER(struct options, timing.intervals, parse_count) },
	{ 0, "duration", "TIME", FOR_LIVE | FOR_REPLAY, "stop after this much time", check_duration,
	  OPTION_NUMBER(struct options, timing.duration_ns, parse_duration), .is_main = true },
	{ 0, "start-after", "TIME", FOR_LIVE | FOR_REPLAY, "leave out this much time at the start",
	  OPTION_NUMBER(struct options, timing.start_after_ns, parse_duration) },

	{ 'e', "event", "EVENT,...", FOR_COUNTS, "show these events instead of the default set; may be repeated",
	  .apply = apply_event, .is_main = true },
	{ 'S', "set", "SET", FOR_COUNTS, "show this set of events and metrics", .apply = apply_set, .is_main = true },
	{ 'm', "metric", "NAME=EXPR", FOR_COUNTS, "add a formula, such as -m 'rate=cs / interval'", apply_metric,
	  .names_itself = true },

	{ 'H', "threads", NULL, FOR_TASKS, "show each process's threads too", OPTION_FLAG(struct options, threads),
	  .is_main = true },
	{ 'i', "hide-idle", NULL, FOR_TASKS, "hide the tasks that did not run",
	  OPTION_FLAG(struct options, hide_idle) },
	{ 0, "sort", "COLUMN", FOR_TASKS, "sort the tasks by this column or event instead of CPU use",
	  OPTION_TEXT(struct options, sort), .is_main = true },
	{ 0, "groups", "N", FOR_TASKS,
	  "give Prometheus series for at most N pairs of process name and cgroup; 200 by default", check_groups,
	  OPTION_NUMBER(struct options, groups, parse_count) },

	{ 'b', "batch", NULL, FOR_SCREEN, "print instead of opening the screen", OPTION_FLAG(struct options, batch),
	  .is_main = true },
	{ 0, "format", "FORMAT", FOR_SCREEN, "print as: ", options_set_format, .prints = true,
	  .list_choices = list_formats, .is_main = true },
	{ 0, "with-arguments", NULL, FOR_SCREEN,
	  "keep the arguments of commands and calls in pages, traces and saved parts of a recording",
	  OPTION_FLAG(struct options, with_arguments) },
	{ 0, "config", "FILE", FOR_SCREEN, "read this instead of ~/.config/pfmtop/config.ini", check_config,
	  OPTION_TEXT(struct options, config) },

	{ 'o', "output", "FILE", FOR_ALL,
	  "print to this file; an ending such as .json, .csv, .html or .svg chooses the format", apply_output,
	  .prints = true, OPTION_TEXT(struct options, output), .is_main = true },
	{ 'h', "help", NULL, FOR_ALL, "show the help; after a command, only that command's",
	  OPTION_FLAG(struct options, wants_help) },
	{ 'V', "version", NULL, FOR_ALL, "show pfmtop's version", OPTION_FLAG(struct options, wants_version) },
	{ 0 },
};

bool options_has(const struct options *options, const char *name)
{
	VECTOR_EACH (const struct given_option, given, &options->given)
		if (strcmp(given->type->name, name) == 0)
			return true;
	return false;
}

const char *options_first_of(const struct options *options, const struct subcommand *owner)
{
	VECTOR_EACH (const struct given_option, given, &options->given)
		if (given->owner == owner)
			return given->spelling;
	return NULL;
}

const char *options_first_unused(const struct options *options)
{
	/* A page has the tasks too, and a recording keeps these settings for its replay. */
	if (options->view == RUN_TASKS || options->view == RUN_VIEW_COUNT ||
	    options->format->document == DOCUMENT_PAGE || options->record)
		return NULL;
	VECTOR_EACH (const struct given_option, given, &options->given) {
		bool is_used = given->type->letter == 'H' ? options->view == RUN_WAITS
		                                          : strcmp(given->type->name, "sort") == 0 && !options->sort;

		if (given->type->commands == FOR_TASKS && !is_used)
			return given->spelling;
	}
	return NULL;
}

bool options_check_unused(const struct options *options, struct error *err)
{
	const char *unused = options_first_unused(options);

	return !unused || options->view == RUN_PROFILE || options->view == RUN_CALLS ||
	       error_usage(err, "%s is for the table of tasks, and does nothing in %s; leave it out", unused,
	                   run_view_names[options->view]);
}

bool options_check_probe_target(struct options *options, struct error *err)
{
	enum target_kind kind = options->target.kind;

	options->call_request.holds_command = kind == TARGET_COMMAND && !options_has(options, "follow");
	return kind == TARGET_PROCESSES || kind == TARGET_THREADS || kind == TARGET_COMMAND ||
	       error_usage(err, "probes slow what they watch, so they need a named target; add -p, -t or -- COMMAND");
}

static bool check_trace(const struct options *options, struct error *err)
{
	if (!(options->command->kinds & (FOR_LIVE | FOR_REPLAY)) || options->view == RUN_PROFILE ||
	    options->view == RUN_SYSCALLS || options->target.kind == TARGET_CPUS)
		return error_usage(err, "a trace has the calls and the waits of threads; use --format html for this");
	return !options->summary || error_usage(err, "a trace has no totals; leave out --summary");
}

static bool check_format(const struct options *options, struct error *err)
{
	static const char *const not_for_series[] = { "metric", "threads", "hide-idle", "sort", "by", "summary" };
	unsigned kinds = options->command->kinds;

	if (format_is_only_for_profiles(options->format) && !(kinds & FOR_PROFILE) && options->view != RUN_PROFILE)
		return error_usage(err, "the format %s is for sampling; use pfmtop profile, or another --format",
		                   options->format->name);
	if (options->format->document == DOCUMENT_TRACE && !check_trace(options, err))
		return false;
	if (options->format->is_binary && (!options->output || strcmp(options->output, "-") == 0) &&
	    isatty(STDOUT_FILENO))
		return error_usage(err, "%s is no text for a terminal; add -o FILE%s", options->format->name,
		                   options->format->suffix);
	if (!options->format->series)
		return !options->groups || error_usage(err, "--groups is for Prometheus; add --format prometheus");
	if (!(kinds & FOR_TASKS) || (options->view != RUN_TASKS && options->view != RUN_VIEW_COUNT))
		return error_usage(err,
		                   "Prometheus gets only the counts of tasks or CPUs; use another format for this");
	for (size_t i = 0; i < COUNT_OF(not_for_series); i++)
		if (options_has(options, not_for_series[i]))
			return error_usage(
				err, "Prometheus gets sums by process name, for PromQL to work on; leave out --%s",
				not_for_series[i]);
	return true;
}

bool options_check(const struct options *options, struct error *err)
{
	const struct target *target = &options->target;

	if (target->follow_exact && target->kind != TARGET_COMMAND)
		return error_usage(err,
		                   "--follow exact works only on a started command; add -- COMMAND or leave it out");
	if (options->prepares_runtimes && target->kind != TARGET_COMMAND)
		return error_usage(err, "--jit works only on a started command; add -- COMMAND or leave it out");
	if (target->budget > 0 && target->kind == TARGET_CPUS)
		return error_usage(err, "counters on CPUs cost no thread anything at a switch; leave out --budget");
	if (retention_is_bounded(&options->retention) && !options->record)
		return error_usage(err, "--keep bounds a recording; add --record FOLDER");
	if (options->without_arguments && !options->record)
		return error_usage(err, "--without-arguments is for a recording; add --record FILE, or leave it out");
	if (options->group_by && options->threads)
		return error_usage(err, "groups are of whole processes; leave out -H, or --by");
	/* A replay checks this once it knows its view. */
	return check_format(options, err) &&
	       (!(options->command->kinds & FOR_LIVE) || options_check_unused(options, err));
}

void options_free(struct options *options)
{
	id_list_free(&options->target.ids);
	vector_free_items(&options->target.names);
	id_list_free(&options->target.cpus);
	choice_free(&options->choice);
	vector_free_items(&options->given);
	free(options->own);
}
