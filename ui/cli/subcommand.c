#include "ui/cli/subcommand.h"

#include <unistd.h>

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

bool subcommand_run(struct options *options, int *exit_status, struct error *err)
{
	struct setup setup = { options, .on_screen = !options->batch && isatty(STDOUT_FILENO) };
	bool succeeded = options->command->run(&setup, exit_status, err);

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
