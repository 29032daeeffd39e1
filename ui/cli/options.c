#include "ui/cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/store/database.h"
#include "ui/cli/calls_options.h"
#include "ui/cli/profile_options.h"
#include "ui/cli/replay_options.h"

static bool set_target(struct options *options, enum target_kind kind, struct error *err)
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
	bool valid = set_target(options, kind, err);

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

static bool apply_pid(struct options *options, const char *argument, struct error *err)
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
	return set_target(options, TARGET_USER, err) && parse_user(argument, &options->target.uid, err);
}

static bool apply_cgroup(struct options *options, const char *argument, struct error *err)
{
	options->target.cgroup = argument;
	return set_target(options, TARGET_CGROUP, err) &&
	       (*argument || error_usage(err, "the path is empty; give one as in /proc/PID/cgroup"));
}

static bool apply_cpu(struct options *options, const char *argument, struct error *err)
{
	return set_target(options, TARGET_CPUS, err) &&
	       (strcasecmp(argument, "all") == 0 || parse_cpus(argument, &options->target.cpus, err));
}

static bool apply_follow(struct options *options, const char *argument, struct error *err)
{
	options->names_follow = true;
	options->target.follow_exact = strcasecmp(argument, "exact") == 0;
	return options->target.follow_exact || strcasecmp(argument, "async") == 0 ||
	       error_usage(err, "'%s' is no way to follow; use async or exact", argument);
}

static bool apply_interval(struct options *options, const char *argument, struct error *err)
{
	return parse_interval(argument, &options->timing.interval_ns, err);
}

static bool apply_count(struct options *options, const char *argument, struct error *err)
{
	return parse_count(argument, &options->timing.intervals, err);
}

static bool apply_duration(struct options *options, const char *argument, struct error *err)
{
	return parse_duration(argument, &options->timing.duration_ns, err) &&
	       (options->timing.duration_ns >= 10 * NS_PER_MS ||
	        error_usage(err, "'%s' is too short to measure; give at least 10ms", argument));
}

static bool apply_start_after(struct options *options, const char *argument, struct error *err)
{
	return parse_duration(argument, &options->timing.start_after_ns, err);
}

static bool apply_threads(struct options *options, const char *argument, struct error *err)
{
	options->threads = true;
	return true;
}

static bool apply_hide_idle(struct options *options, const char *argument, struct error *err)
{
	options->hide_idle = true;
	return true;
}

static bool apply_sort(struct options *options, const char *argument, struct error *err)
{
	options->sort = argument;
	return true;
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

static bool apply_metric(struct options *options, const char *argument, struct error *err)
{
	char place[SPEC_PLACE_SIZE];

	snprintf(place, sizeof place, "-m '%.*s%s'", (int)text_fit(argument, 60), argument,
	         text_width(argument) > 60 ? "..." : "");
	return choice_add_metric(&options->choice, argument, place, err);
}

static bool apply_config(struct options *options, const char *argument, struct error *err)
{
	options->config = argument;
	return *argument || error_usage(err, "the path is empty; name a file, or /dev/null for none");
}

static bool apply_all(struct options *options, const char *argument, struct error *err)
{
	options->scope.with_foreign = true;
	return true;
}

static bool apply_pmu(struct options *options, const char *argument, struct error *err)
{
	options->scope.table = argument;
	return true;
}

static bool apply_sets(struct options *options, const char *argument, struct error *err)
{
	options->lists_sets = true;
	return true;
}

static bool apply_batch(struct options *options, const char *argument, struct error *err)
{
	options->batch = true;
	return true;
}

static bool apply_format(struct options *options, const char *argument, struct error *err)
{
	options->batch = true;
	options->format = format_find(argument);
	return options->format ||
	       error_usage(err, "there is no format '%s'; use text, csv or json, folded for a profile, or prometheus",
	                   argument);
}

static bool apply_output(struct options *options, const char *argument, struct error *err)
{
	options->batch = true;
	options->output = argument;
	return true;
}

static bool apply_budget(struct options *options, const char *argument, struct error *err)
{
	options->target.has_budget = true;
	options->target.budget = 0;
	return strcasecmp(argument, "off") == 0 || parse_percent(argument, &options->target.budget, err);
}

static bool apply_help(struct options *options, const char *argument, struct error *err)
{
	options->job = JOB_HELP;
	return true;
}

static bool apply_version(struct options *options, const char *argument, struct error *err)
{
	options->job = JOB_VERSION;
	return true;
}

const struct option_type option_types[] = {
	{ 'p', "pid", "PID|NAME,...", "these processes, and the children they have later", apply_pid },
	{ 't', "tid", "TID,...", "these threads", apply_tid },
	{ 'u', "user", "USER", "this user's processes", apply_user },
	{ 0, "cgroup", "PATH", "the processes in this cgroup and below it", apply_cgroup },
	{ 'C', "cpu", "all|CPU,...", "these CPUs instead of tasks; needs privilege", apply_cpu },
	{ 0, "follow", "async|exact", "exact holds a command's new threads until counted", apply_follow },
	{ 0, "budget", "PERCENT|off", "the most that pfmtop may slow the target", apply_budget },
	{ 'e', "event", "EVENT,...", "count these instead of the defaults; may repeat", apply_event },
	{ 'S', "set", "SET", "count this set of events and metrics", apply_set },
	{ 'm', "metric", "NAME=EXPR", "add a formula, such as -m 'rate=cs / interval'", apply_metric },
	{ 'd', "interval", "TIME", "the interval: 1s by default, 10ms at least", apply_interval },
	{ 'n', "count", "N", "stop after N intervals", apply_count },
	{ 0, "duration", "TIME", "how long to measure", apply_duration },
	{ 0, "start-after", "TIME", "how long to wait before measuring", apply_start_after },
	{ 'H', "threads", NULL, "show thread rows too", apply_threads },
	{ 'i', "hide-idle", NULL, "hide the rows that did not run", apply_hide_idle },
	{ 0, "sort", "COLUMN", "sort by a column or an event, not by CPU use", apply_sort },
	{ 'b', "batch", NULL, "print instead of opening the screen", apply_batch },
	{ 0, "format", "FORMAT", "text, csv, json (lines), folded or prometheus", apply_format },
	{ 'o', "output", "FILE", "print to this file", apply_output },
	{ 0, "groups", "N", "prometheus: series for N name-cgroup pairs; 200", replay_options_groups },
	{ 0, "record", "FILE", "also keep everything measured in this new file", replay_options_record },
	{ 0, "from", "WHEN", "replay: begin there: 14:02:11, 10m in, -1m, end", replay_options_from },
	{ 0, "view", "VIEW", "replay: tasks, profile or calls", replay_options_view },
	{ 0, "config", "FILE", "use this instead of ~/.config/pfmtop/config.ini", apply_config },
	{ 0, "all", NULL, "events: also those that cannot be counted here", apply_all },
	{ 0, "pmu", "NAME", "events: only those of this PMU or source", apply_pmu },
	{ 0, "sets", NULL, "events: the sets instead", apply_sets },
	{ 'F', "frequency", "HZ", "profile: samples a second; 997 by default", profile_options_frequency },
	{ 'c', "period", "N", "profile: a sample every N events, or nanoseconds", profile_options_period },
	{ 0, "stacks", "HOW", "profile: auto, none, fp (frame pointers) or dwarf", profile_options_stacks },
	{ 0, "by", "ROW", "profile: function, module, line, thread or data", profile_options_by },
	{ 0, "buffer", "SIZE", "profile: each thread's buffer, such as 64K", profile_options_buffer },
	{ 0, "on-full", "POLICY", "profile: drain, restart or stop a full buffer", profile_options_on_full },
	{ 0, "entries", "N", "profile: how many samples fill a buffer", profile_options_entries },
	{ 0, "off-cpu", NULL, "profile: where threads wait; needs privilege", profile_options_off_cpu },
	{ 0, "recent", NULL, "profile: the last seconds' samples, each interval", profile_options_recent },
	{ 0, "inlined", NULL, "profile: count samples for inlined functions", profile_options_inlined },
	{ 0, "function", "NAME", "profile: print its callers, callees and code too", profile_options_function },
	{ 0, "until", "FUNCTION", "calls: measure up to its entry, not to the return", calls_options_until },
	{ 0, "skip", "N", "calls: pass over the first N of each thread", calls_options_skip },
	{ 0, "limit", "N", "calls: measure at most N in each thread", calls_options_limit },
	{ 0, "slower-than", "TIME", "calls: list only those that take this long", calls_options_slower_than },
	{ 0, "summary", NULL, "calls: print only the totals", calls_options_summary },
	{ 0, "probe", "HOW", "calls: auto, breakpoint or uprobe", calls_options_probe },
	{ 0, "every", "EVENT=N", "a row each time a thread has used N of the event", calls_options_every },
	{ 'h', "help", NULL, "show this help", apply_help },
	{ 'V', "version", NULL, "show the version", apply_version },
	{ 0 },
};

_Static_assert(COUNT_OF(option_types) <= 64, "each needs a bit in `given`");

enum {
	FIRST_CODE = 256
};

/* getopt returns an option's letter, or FIRST_CODE plus its position. */
static const struct option_type *type_for(int code)
{
	for (const struct option_type *type = option_types; code && type->name; type++)
		if (code == type->letter || code == FIRST_CODE + (int)(type - option_types))
			return type;
	return NULL;
}

static bool apply_option(struct options *options, int code, const char *word, struct error *err)
{
	const struct option_type *type = type_for(code == ':' || code == '?' ? optopt : code);
	bool is_long = strncmp(word, "--", 2) == 0;
	char letter[] = { '-', (char)(type ? type->letter : optopt), '\0' };
	const char *shown = is_long ? word : letter;
	int length = (int)strcspn(shown, "=");

	if (!type && is_long && format_find(word + 2))
		return error_usage(err, "unknown option %s; write --format %s", word, word + 2);
	/* An abbreviation would stop working as soon as a similar option is added. */
	if (!type || (is_long && (size_t)length != 2 + strlen(type->name)))
		return error_usage(err, "unknown option %.*s; see pfmtop --help", length, shown);
	if (code == ':')
		return error_usage(err, "%s lacks its argument; write %s %s", shown, shown, type->argument);
	if (code == '?')
		return error_usage(err, "--%s takes no argument; leave it out", type->name);
	options->given |= UINT64_C(1) << (type - option_types);
	/* A formula's error names the option together with its argument. */
	return type->apply(options, optarg, err) ||
	       (type->apply != apply_metric && error_usage(err, "%.*s: %s", length, shown, err->message));
}

/* For the commands of other tools. NULL if there is none. */
static const char *advice_for(const char *word)
{
	static const char *const advice[][2] = {
		{ "help", "pfmtop --help lists the commands and options" },
		{ "list", "pfmtop events lists the events" },
		{ "record", "write a recording with --record FILE, and read it with pfmtop replay FILE" },
		{ "report", "write a recording with --record FILE, and read it with pfmtop replay FILE" },
		{ "stat", "pfmtop -b -- COMMAND prints a command's counts" },
		{ "version", "pfmtop --version prints it" },
	};

	for (size_t i = 0; i < COUNT_OF(advice); i++)
		if (strcmp(word, advice[i][0]) == 0)
			return advice[i][1];
	return NULL;
}

/* One that is no option. */
static bool take_word(struct options *options, const char *word, struct error *err)
{
	if (options->browses)
		text_append(options->words, sizeof options->words, "%s%s", *options->words ? " " : "", word);
	else if (options->replays && !options->replay)
		options->replay = word;
	else if (options->replays)
		return error_usage(
			err, "'%s' follows the recording; replay one file, and choose with --view what to show", word);
	else if (options->calls.is_wanted)
		return calls_options_function(options, word, err);
	else if (options->profile.is_wanted)
		return error_usage(err,
		                   "'%s' is no target; profile a running program with -p %s, or start it with -- %s",
		                   word, word, word);
	else if (strcmp(word, "profile") == 0 && options->job != JOB_DOCTOR)
		options->profile.is_wanted = true;
	else if (strcmp(word, "calls") == 0 && options->job != JOB_DOCTOR)
		options->calls.is_wanted = true;
	else if (strcmp(word, "events") == 0 && options->job != JOB_DOCTOR)
		options->browses = true;
	else if (strcmp(word, "replay") == 0 && options->job != JOB_DOCTOR)
		options->replays = true;
	else if (strcmp(word, "doctor") == 0 && options->job == JOB_MONITOR)
		options->job = JOB_DOCTOR;
	else if (database_is_recording(word))
		return error_usage(err, "%s is a recording; write pfmtop replay %s", word, word);
	else if (advice_for(word))
		return error_usage(err, "unknown command '%s'; %s", word, advice_for(word));
	else
		return error_usage(err,
		                   "unknown command '%s'; watch a running program with -p %s, or start it with -- %s",
		                   word, word, word);
	return true;
}

static bool parse_options(struct options *options, int argc, char **argv, struct error *err)
{
	struct option long_options[COUNT_OF(option_types)] = { 0 };
	char letters[2 * COUNT_OF(option_types) + 2] = "+:";

	for (int i = 0; option_types[i].name; i++) {
		const struct option_type *type = &option_types[i];

		long_options[i] = (struct option){ type->name, type->argument != NULL, NULL, FIRST_CODE + i };
		if (type->letter)
			text_append(letters, sizeof letters, "%c%s", type->letter, type->argument ? ":" : "");
	}
	optind = 0;
	for (int next = 1; next < argc; next = optind) {
		const char *word = argv[next];
		int code = getopt_long(argc, argv, letters, long_options, NULL);

		if (code != -1) {
			if (!apply_option(options, code, word, err))
				return false;
		} else if (strcmp(word, "--") == 0) {
			options->target.command = argv + optind;
			return (optind < argc || error_usage(err, "no command follows --; write pfmtop -- COMMAND")) &&
			       set_target(options, TARGET_COMMAND, err);
		} else if (take_word(options, word, err)) {
			optind++;
		} else {
			return false;
		}
	}
	return true;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *err)
{
	*options = (struct options){ .format = &text_format, .view = RUN_VIEW_COUNT };
	if (!parse_options(options, argc, argv, err))
		return false;
	enum target_kind kind = options->target.kind;

	if (options->target.follow_exact && options->target.kind != TARGET_COMMAND)
		return error_usage(err,
		                   "--follow exact works only on a started command; add -- COMMAND or leave it out");
	if (options->target.budget > 0 && kind == TARGET_CPUS)
		return error_usage(err, "counters on CPUs cost no thread anything at a switch; leave out --budget");
	if (!options->browses && (options->scope.with_foreign || options->scope.table || options->lists_sets))
		return error_usage(err, "--all, --pmu and --sets are for the catalog; write pfmtop events before them");
	if (strlen(options->words) == sizeof options->words - 1)
		return error_usage(err, "the words to search for are too long; use at most %zu characters",
		                   sizeof options->words - 2);
	if (options->job == JOB_DOCTOR && (options->target.kind != TARGET_ALL || options->format == &csv_format))
		return error_usage(err, "doctor takes no target and prints text or json; run pfmtop doctor");
	if (options->job == JOB_HELP)
		return true;
	/* What a replay is of depends on its file. */
	return replay_options_finish(options, err) &&
	       (options->replays || (profile_options_finish(options, err) && calls_options_finish(options, err)));
}

void options_free(struct options *options)
{
	id_list_free(&options->target.ids);
	vector_free_items(&options->target.names);
	id_list_free(&options->target.cpus);
	choice_free(&options->choice);
}
