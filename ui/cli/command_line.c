#include "ui/cli/command_line.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/cli/mistakes.h"
#include "ui/cli/subcommand.h"

/* getopt_long() returns an option's letter, or this plus its position for subcommand_option_at(). */
enum {
	FIRST_LONG_CODE = 256
};

static bool find_by_code(int code, struct given_option *option)
{
	for (size_t i = 0; code && subcommand_option_at(i, option); i++)
		if (code == option->type->letter || code == FIRST_LONG_CODE + (int)i)
			return true;
	return false;
}

/* Adds an option to those given. `code` is what getopt_long() has returned for `word`. */
static bool collect_option(struct options *options, int code, const char *word, struct error *err)
{
	struct given_option option;
	bool is_known = find_by_code(code == ':' || code == '?' ? optopt : code, &option);
	bool is_long = strncmp(word, "--", 2) == 0;
	char letter[] = { '-', (char)(is_known ? option.type->letter : optopt), '\0' };
	const char *typed = is_long ? word : letter;
	int length = (int)strcspn(typed, "=");

	/* Abbreviations are refused, because one would stop working as soon as a similar option is added. */
	if (!is_known || (is_long && (size_t)length != 2 + strlen(option.type->name))) {
		char *unknown = text_trimmed(typed, (size_t)length);

		mistakes_refuse_unknown(options, unknown, err);
		free(unknown);
		return false;
	}
	if (code == ':')
		return error_usage(err, "%s lacks its argument; write %s %s", typed, typed, option.type->argument);
	if (code == '?')
		return error_usage(err, "--%s takes no argument; leave it out", option.type->name);
	option.argument = optarg;
	option.may_lack_quotes = mistakes_may_lack_quotes(options);
	snprintf(option.spelling, sizeof option.spelling, "%.*s", length, typed);
	vector_push(&options->given, alloc_copy(&option, sizeof option));
	return true;
}

static void choose_command(struct options *options, const struct subcommand *command)
{
	options->command = command;
	free(options->own);
	options->own = alloc_zeroed(1, command->own_size + 1);
}

static bool take_help_topic(struct options *options, const char *word, struct error *err)
{
	options->help_topic = strcmp(word, "keys") == 0 ? HELP_KEYS : HELP_OPTIONS;
	return options->help_topic == HELP_KEYS || strcmp(word, "options") == 0 || strcmp(word, "help") == 0 ||
	       error_usage(err, "there is no help on '%s'; give keys, options or a command that pfmtop help lists",
	                   word);
}

/*
 * The first word that is no option may name a command, and may follow "help". Any other is the command's to take.
 * `previous` is the option that stands right before the word; or NULL.
 */
static bool take_word(struct options *options, const char *word, const struct given_option *previous, struct error *err)
{
	const struct subcommand *command = options->command;
	bool follows_list = previous && previous->argument && strstr(previous->type->argument, ",...");

	if (command == &cmd_top && subcommand_find(word)) {
		choose_command(options, subcommand_find(word));
		return true;
	}
	if (options->help_topic)
		return take_help_topic(options, word, err);
	if (command == &cmd_top && strcmp(word, "help") == 0) {
		options->help_topic = HELP_START;
		return options->wants_help = true;
	}
	/* No function has a number for a name. */
	if (command->take_word && !(command == &cmd_calls && follows_list && !word[strspn(word, "0123456789")]))
		return command->take_word(options, word, err);
	return mistakes_refuse_word(options, word, follows_list ? previous : NULL, err);
}

/* Finds the command and its words, and collects the options, which cannot be applied until the command is known. */
static bool read_words(struct options *options, int argc, char **argv, struct error *err)
{
	struct given_option option;
	char letters[256] = "+:";
	const struct given_option *previous = NULL;
	size_t count = 0;
	bool valid = true;

	while (subcommand_option_at(count, &option))
		count++;
	struct option *long_options = alloc_zeroed(count + 1, sizeof *long_options);

	for (size_t i = 0; subcommand_option_at(i, &option); i++) {
		const struct option_type *type = option.type;

		long_options[i] = (struct option){ type->name, type->argument != NULL, NULL, FIRST_LONG_CODE + (int)i };
		if (type->letter)
			text_append(letters, sizeof letters, "%c%s", type->letter, type->argument ? ":" : "");
	}
	optind = 0;
	for (int next = 1; valid && next < argc && !options->target.command; next = optind) {
		const char *word = argv[next];
		int code = getopt_long(argc, argv, letters, long_options, NULL);

		if (code != -1) {
			valid = collect_option(options, code, word, err);
			previous = valid ? options->given.items[options->given.count - 1] : NULL;
		} else if (strcmp(word, "--") == 0) {
			options->target.command = argv + optind;
			valid = optind < argc || error_usage(err, "no command follows --; write pfmtop -- COMMAND");
		} else {
			valid = take_word(options, word, previous, err);
			previous = NULL;
			optind++;
		}
	}
	free(long_options);
	return valid;
}

/* Points `given` at the command's row of that name, preferring one of its own. False if it takes none. */
static bool bind_to_command(struct given_option *given, const struct subcommand *command)
{
	struct given_option row;
	bool is_taken = false;

	for (size_t i = 0; subcommand_option_at(i, &row); i++) {
		bool takes = subcommand_lists_option(command, &row) || (!row.owner && command->accepts_all_shared);

		if (takes && strcmp(row.type->name, given->type->name) == 0 && (!is_taken || row.owner == command)) {
			given->type = row.type;
			given->owner = row.owner;
			is_taken = true;
		}
	}
	return is_taken;
}

static bool set_field(struct options *options, const struct given_option *given, struct error *err)
{
	const struct option_type *type = given->type;
	void *field = (char *)(type->field == FIELD_OF_OWN ? options->own : options) + type->offset;

	if (type->parse)
		return type->parse(given->argument, field, err);
	if (type->choices)
		return (*(int *)field = parse_choice(given->argument, type->choices, type->choice_count, err)) >= 0;
	if (type->argument)
		*(const char **)field = given->argument;
	else
		*(bool *)field = true;
	return true;
}

static bool apply_option(struct options *options, const struct given_option *given, struct error *err)
{
	const struct option_type *type = given->type;

	options->batch |= type->prints;
	if ((type->field == FIELD_NONE || set_field(options, given, err)) &&
	    (!type->apply || type->apply(options, given->argument, err)))
		return true;
	return !type->names_itself && error_usage(err, "%s: %s", given->spelling, err->message);
}

bool command_line_parse(struct options *options, int argc, char **argv, struct error *err)
{
	*options = (struct options){ .format = format_list[0] };
	choose_command(options, &cmd_top);
	if (!read_words(options, argc, argv, err))
		return false;
	const struct subcommand *command = options->command;

	/* A command line that asks for help may be unfinished, so its options need not go together. */
	VECTOR_EACH (struct given_option, given, &options->given) {
		bool is_taken = bind_to_command(given, command);

		if (!is_taken && !options->wants_help && !options_has(options, "help"))
			return mistakes_refuse_foreign(options, given, err);
		if (is_taken && !apply_option(options, given, err))
			return false;
	}
	if (options->target.command && !options_set_target(options, TARGET_COMMAND, err))
		return false;
	return options->wants_help ||
	       ((!command->check || command->check(options, err)) && options_check(options, err));
}
