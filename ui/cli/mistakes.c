#include "ui/cli/mistakes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/os/subprocess.h"
#include "src/store/database.h"
#include "src/store/folder.h"
#include "ui/cli/command_words.h"
#include "ui/cli/repeat.h"

/* What users of perf, strace and hyperfine type. */
static const struct habit {
	const struct subcommand *command; /* NULL for all that measure a target. */
	const char *typed; /* Each spelling has a space on both sides. */
	const char *remedy;
} habits[] = {
	{ &cmd_top, " bench ", "pfmtop compare 'COMMAND' 'COMMAND' times commands against each other" },
	{ &cmd_top, " list ", "pfmtop events lists the events" },
	{ &cmd_top, " record report ", "write a recording with --record FILE, and read it with pfmtop replay FILE" },
	{ &cmd_top, " stat ", "pfmtop --summary -- COMMAND prints a command's counts" },
	{ &cmd_top, " version ", "pfmtop --version prints it" },
	{ &cmd_top, " -r --runs ", "give the number of runs with --repeat" },
	{ &cmd_top, " -A --no-aggr ", "-C all gives a row for each CPU" },
	{ &cmd_top, " --per-thread ", "-H gives a row for each thread" },
	{ &cmd_top, " -g --call-graph ", "pfmtop profile takes stacks" },
	{ &cmd_profile, " -g --call-graph ", "a profile has stacks already, so leave it out, or choose with --stacks" },
	{ &cmd_syscalls, " -c ", "--summary prints only the totals" },
	{ &cmd_compare, " -r --runs --min-runs --max-runs -n --count ", "give the number of runs with --repeat" },
	{ &cmd_compare, " -w ", "write --warmup" },
	{ &cmd_compare, " -N ", "write --shell none" },
	{ &cmd_compare, " --export-json --export-csv ", "write -o FILE.json or -o FILE.csv" },
	{ NULL, " -a --all-cpus ", "without a target pfmtop measures every task, so leave it out" },
	{ NULL, " -f ", "threads and children are followed already, so leave it out" },
	{ NULL, " -I ", "give the interval with -d, as in -d 500ms" },
	{ NULL, " -x ", "write --format csv" },
	{ NULL, " -j ", "write --format json" },
	{ NULL, " -G ", "write --cgroup" },
};

static const char *remedy_for_habit(const struct subcommand *command, const char *typed)
{
	char word[32];

	snprintf(word, sizeof word, " %s ", typed);
	for (const struct habit *habit = habits; habit < habits + COUNT_OF(habits); habit++)
		if ((habit->command ? habit->command == command : command->kinds & FOR_LIVE) &&
		    strstr(habit->typed, word))
			return habit->remedy;
	return NULL;
}

/* Whether `typed` is the start of the name, or the name with a slip in it. */
static bool is_near(const char *typed, const char *name)
{
	size_t slips = strlen(name) < 6 ? 1 : 2;

	return (strlen(typed) >= 3 && text_after(name, typed)) ||
	       (strlen(typed) >= 2 && text_distance(typed, name, slips) <= slips);
}

static const char *near_command(const char *word)
{
	for (const struct subcommand *const *command = subcommands; *command; command++)
		if (is_near(word, (*command)->name))
			return (*command)->name;
	return is_near(word, "help") ? "help" : NULL;
}

bool mistakes_is_recording(const char *word)
{
	struct segment_names segments = { 0 };

	folder_list(word, &segments);
	free(segments.all.items);
	return segments.all.count > 0 || database_is_recording(word);
}

bool mistakes_is_program(const char *word)
{
	char *path = strchr(word, '/') ? alloc_string(word) : subprocess_find(word);
	struct stat status;
	bool is_program = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;

	free(path);
	return is_program;
}

static bool is_number(const char *word)
{
	return *word && !word[strspn(word, "0123456789,")];
}

static bool has_target_option(const struct options *options)
{
	static const char *const names[] = { "pid", "tid", "user", "cgroup", "cpu" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (options_has(options, names[i]))
			return true;
	return false;
}

static void advise_on_list(const struct given_option *list, const char *word, struct error *remedy)
{
	char *joined = alloc_format("%s,%s", list->argument, word);
	char *items = command_words_quote(joined);

	joined[strlen(list->argument)] = ' ';
	char *name = command_words_quote(joined);
	bool may_be_name = list->type->letter == 'p' && !is_number(list->argument);

	error_set(remedy, "write a list with commas, as in %s %s%s%s", list->spelling, items,
	          may_be_name ? ", or one name in quotes, as in -p " : "", may_be_name ? name : "");
	free(joined);
	free(items);
	free(name);
}

/* `quoted` is the word as a shell needs it. */
static void advise_on_word(const struct options *options, const char *word, const char *quoted,
                           const struct given_option *list, struct error *remedy)
{
	const struct subcommand *command = options->command;
	const char *near = command == &cmd_top ? near_command(word) : NULL;
	bool has_target = has_target_option(options);
	bool is_program = !has_target && mistakes_is_program(word);

	if (remedy_for_habit(command, word))
		error_set(remedy, "%s", remedy_for_habit(command, word));
	else if (near && !is_program)
		error_set(remedy, "did you mean %s?", near);
	else if (list && !is_program)
		advise_on_list(list, word, remedy);
	else if (has_target)
		error_set(remedy, "the target is given already, so leave it out");
	else if (is_number(word))
		error_set(remedy, "name a process with -p %s", quoted);
	else if (is_program)
		error_set(remedy, "name a running program with -p %s, or start it with -- %s", quoted, quoted);
	else
		error_set(remedy, "name a running program with -p %s, or see pfmtop help%s%s", quoted,
		          *command->name ? " " : "", command->name);
}

bool mistakes_refuse_word(const struct options *options, const char *word, const struct given_option *list,
                          struct error *err)
{
	const char *name = options->command->name;
	struct error remedy;

	if (!(options->command->kinds & FOR_LIVE))
		return error_usage(err, "'%s' follows %s, which takes no word; leave it out", word, name);
	char *quoted = command_words_quote(word);

	advise_on_word(options, word, quoted, list, &remedy);
	if (mistakes_is_recording(word))
		error_usage(err, "%s is a recording; write pfmtop replay %s%s%s", word, quoted, *name ? " --view " : "",
		            name);
	else if (subcommand_find(word))
		error_usage(err, "%s and %s are both commands; give one of them", name, word);
	else if (list)
		error_usage(err, "'%s' follows %s %s; %s", word, list->spelling, list->argument, remedy.message);
	else if (*name || is_number(word))
		error_usage(err, "'%s' is no target by itself; %s", word, remedy.message);
	else
		error_usage(err, "unknown command '%s'; %s", word, remedy.message);
	free(quoted);
	return false;
}

bool mistakes_may_lack_quotes(const struct options *options)
{
	const struct repeat_options *own = options->own;

	return options->command == &cmd_compare && own->command_count > 0 &&
	       !strpbrk(own->commands[own->command_count - 1], TEXT_SPACE);
}

/* Replaces the remedy if a habit or the command has a better one. `given` is NULL for an unknown option. */
static bool refuse_option(const struct options *options, const char *typed, const struct given_option *given,
                          struct error *err)
{
	const struct subcommand *command = options->command;
	const char *remedy = remedy_for_habit(command, typed);

	if (remedy)
		error_usage(err, "%.*s; %s", (int)strcspn(err->message, ";"), err->message, remedy);
	else if (given && command->explain_refusal)
		command->explain_refusal(given, err);
	if (given ? given->may_lack_quotes : mistakes_may_lack_quotes(options))
		error_usage(err, "%s, or if the option is a command's own, put each command in quotes", err->message);
	return false;
}

bool mistakes_refuse_unknown(const struct options *options, const char *typed, struct error *err)
{
	const struct subcommand *command = options->command;
	const char *name = text_after(typed, "--");
	struct given_option option;

	error_usage(err, "unknown option %s; see pfmtop help %s", typed, *command->name ? command->name : "options");
	if (name && format_find(name))
		return error_usage(err, "unknown option %s; write --format %s", typed, name);
	for (size_t i = 0; name && !remedy_for_habit(command, typed) && subcommand_option_at(i, &option); i++)
		if (subcommand_lists_option(command, &option) && is_near(name, option.type->name))
			return error_usage(err, "unknown option %s; did you mean --%s?", typed, option.type->name);
	return refuse_option(options, typed, NULL, err);
}

bool mistakes_refuse_foreign(const struct options *options, const struct given_option *given, struct error *err)
{
	const struct subcommand *command = options->command;
	const struct subcommand *owner = given->owner;
	bool needs_operands = owner && owner->operands && *owner->operands != '[';
	char takers[128];

	subcommand_name_takers(takers, sizeof takers, given, true);
	if (command == &cmd_top && owner)
		error_usage(err, "%s is an option of %s; write pfmtop %s%s%s before it", given->spelling, takers,
		            owner->name, needs_operands ? " " : "", needs_operands ? owner->operands : "");
	else
		error_usage(err, "%s does not take %s, an option of %s; leave it out", command->name, given->spelling,
		            takers);
	return refuse_option(options, given->spelling, given, err);
}
