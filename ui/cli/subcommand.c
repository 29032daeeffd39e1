#include "ui/cli/subcommand.h"

#include <string.h>
#include <unistd.h>

#include "src/base/text.h"
#include "ui/cli/output_notes.h"

enum {
	MOST_NAMED_COMMANDS = 7 /* More would not fit in a heading of the help. */
};

const struct subcommand *const subcommands[] = {
	&cmd_top,    &cmd_why,     &cmd_waits, &cmd_profile, &cmd_calls,  &cmd_syscalls,
	&cmd_replay, &cmd_compare, &cmd_diff,  &cmd_events,  &cmd_doctor, NULL,
};

bool subcommand_option_at(size_t position, struct given_option *option)
{
	*option = (struct given_option){ .type = options_shared };
	for (const struct subcommand *const *next = subcommands;; next++) {
		for (; option->type && option->type->name; option->type++)
			if (position-- == 0)
				return true;
		if (!*next)
			return false;
		*option = (struct given_option){ (*next)->options, .owner = *next };
	}
}

bool subcommand_lists_option(const struct subcommand *command, const struct given_option *option)
{
	return option->owner == command || (option->type->commands & (command->kinds | FOR_ALL));
}

static bool lists_name(const struct subcommand *command, const char *name)
{
	struct given_option row;

	for (size_t i = 0; subcommand_option_at(i, &row); i++)
		if (subcommand_lists_option(command, &row) && strcmp(row.type->name, name) == 0)
			return true;
	return false;
}

void subcommand_name_takers(char *text, size_t size, const struct given_option *option, bool by_name)
{
	struct vector takers = { 0 };
	struct vector others = { 0 };

	for (const struct subcommand *const *command = subcommands; *command; command++) {
		bool takes =
			by_name ? lists_name(*command, option->type->name) : subcommand_lists_option(*command, option);

		vector_push(takes ? &takers : &others,
		            (char *)(*(*command)->name ? (*command)->name : "pfmtop itself"));
	}
	bool names_others = takers.count > MOST_NAMED_COMMANDS;
	const struct vector *named = names_others ? &others : &takers;

	snprintf(text, size, "%s", !names_others ? "" : others.count ? "every command but " : "every command");
	VECTOR_EACH (const char, name, named)
		text_append(text, size, "%s%s",
		            name_index == 0                 ? ""
		            : name_index + 1 < named->count ? ", "
		                                            : " and ",
		            name);
	vector_free(&takers);
	vector_free(&others);
}

const struct subcommand *subcommand_find(const char *name)
{
	const struct subcommand *const *command = subcommands;

	while (*command && (!*name || strcmp((*command)->name, name) != 0))
		command++;
	return *command;
}

bool subcommand_run(struct options *options, int *exit_status, struct error *err)
{
	struct setup setup = { options, .on_screen = !options->batch && isatty(STDOUT_FILENO) };
	bool succeeded = options->command->run(&setup, exit_status, err);

	if (succeeded)
		output_notes_end(&setup);
	setup_free(&setup);
	return succeeded;
}

bool subcommand_open_output(struct destination *output, const char *path, struct error *err)
{
	int fd = destination_open_file(path, err);

	if (fd >= 0)
		destination_open(output, fd, fd == STDOUT_FILENO ? "standard output" : path, NULL);
	return fd >= 0;
}
