/*
 * The commands: pfmtop profile, pfmtop calls and the others. Each is a `struct subcommand` in a cmd_*.c of its own and
 * a row of `subcommands`, from which the parser and the help follow. All of it runs on the main thread.
 */
#pragma once

#include "ui/cli/setup.h"
#include "ui/report/destination.h"

struct command_example {
	const char *task, *line;
};

struct subcommand {
	const char *name; /* Empty for pfmtop itself, which runs when no command is named. */
	const char *operands; /* The words that it takes, as the help shows them; or NULL. */
	const char *summary;
	struct command_example examples[3]; /* A NULL task ends a shorter list. */

	unsigned kinds; /* Bits of `enum subcommand_kind`, which give it the shared options that its help lists. */
	/* It also accepts the shared options that its help does not list. They affect only the screen's tasks view. */
	bool accepts_all_shared;
	const struct option_type *options; /* Its own options, ending with a NULL name; or NULL. */
	size_t own_size; /* The size of the zeroed struct at `options->own`. */

	/* Takes a word that is no option. NULL if the command takes none. */
	bool (*take_word)(struct options *options, const char *word, struct error *err);
	/* May replace the error about an option that the command does not take with a better one. May be NULL. */
	void (*explain_refusal)(const struct given_option *option, struct error *err);
	/* Checks and completes the options after the last one, without looking at the machine. May be NULL. */
	bool (*check)(struct options *options, struct error *err);
	/*
	 * Runs the command. Returns false, with `err`, if there is a message to print. Otherwise it may set the exit
	 * status, which starts as 0.
	 */
	bool (*run)(struct setup *setup, int *exit_status, struct error *err);
};

extern const struct subcommand cmd_top, cmd_why, cmd_waits, cmd_profile, cmd_calls, cmd_syscalls, cmd_replay,
	cmd_compare, cmd_diff, cmd_events, cmd_doctor;
/* In the order of the help. Ends with NULL. */
extern const struct subcommand *const subcommands[];

/*
 * Gives the option at `position`, counting the shared options and then each command's own. Sets `type` and `owner`;
 * false beyond the last.
 */
bool subcommand_option_at(size_t position, struct given_option *option);
/* Whether the option is one of those that the command's help lists. */
bool subcommand_lists_option(const struct subcommand *command, const struct given_option *option);
/* Names the commands that list this option, or `by_name` any option of its name, as in "profile and replay". */
void subcommand_name_takers(char *text, size_t size, const struct given_option *option, bool by_name);
/* NULL if no command has this name. */
const struct subcommand *subcommand_find(const char *name);

/* Runs the command of a parsed command line. False, with `err`, if there is a message to print. */
bool subcommand_run(struct options *options, int *exit_status, struct error *err);
/* Opens the output of a command that prints one answer: standard output for NULL. End with destination_close(). */
bool subcommand_open_output(struct destination *output, const char *path, struct error *err);
