#include "ui/cli/help.h"

#include <ctype.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/keymap.h"

enum {
	LINE_WIDTH = 80,
	TERM_WIDTH = 24,
	TEXT_COLUMN = 2 + TERM_WIDTH + 2,
};

static void print_entry(FILE *out, const char *term, const char *text)
{
	/* A long term leaves less room on its own line. */
	size_t room = (size_t)(LINE_WIDTH - fprintf(out, "  %-*s  ", TERM_WIDTH, term));

	for (; strlen(text) > room; room = LINE_WIDTH - TEXT_COLUMN) {
		const char *space = memrchr(text, ' ', room + 1);

		if (!space)
			break;
		fprintf(out, "%.*s\n%*s", (int)(space - text), text, TEXT_COLUMN, "");
		text = space + 1;
	}
	fprintf(out, "%s\n", text);
}

static void print_commands(FILE *out)
{
	char term[LINE_WIDTH];

	fputs("pfmtop: top for performance counters\n\nUsage:\n", out);
	print_entry(out, "pfmtop [OPTION...]", cmd_top.summary);
	print_entry(out, "pfmtop ... -- COMMAND", "start a command, and follow it and its descendants");
	for (const struct subcommand *const *command = subcommands; *command; command++) {
		const char *operands = (*command)->operands;

		snprintf(term, sizeof term, "pfmtop %s%s%s", (*command)->name, operands ? " " : "",
		         operands ? operands : "");
		if (*command != &cmd_top)
			print_entry(out, term, (*command)->summary);
	}
	print_entry(out, "pfmtop help [TOPIC]", "show the help on: a command, options or keys");
}

static void print_usage(FILE *out, const struct subcommand *command)
{
	fprintf(out, "pfmtop %s: %s\n\nUsage:\n  pfmtop %s %s%s[OPTION...]%s\n", command->name, command->summary,
	        command->name, command->operands ? command->operands : "", command->operands ? " " : "",
	        command->kinds & FOR_LIVE ? " [-- COMMAND]" : "");
}

/* In the help of pfmtop itself, the heading over an option names the commands that it is for. */
static void name_heading(char heading[LINE_WIDTH], const struct subcommand *help_of, const struct given_option *option)
{
	size_t length = strlen(strcpy(heading, "Options of "));

	if (help_of == &cmd_top)
		subcommand_name_takers(heading + length, LINE_WIDTH - length, option, false);
	else
		snprintf(heading, LINE_WIDTH, "Options%s%s", option->owner ? " of " : "",
		         option->owner ? help_of->name : "");
}

static void print_option(FILE *out, const struct option_type *type, unsigned kinds)
{
	char letter[] = { '-', type->letter, ',', ' ', '\0' };
	char term[LINE_WIDTH];
	char text[4 * LINE_WIDTH];
	size_t length = (size_t)snprintf(text, sizeof text, "%s", type->help);

	snprintf(term, sizeof term, "%s--%s%s%s", type->letter ? letter : "", type->name, type->argument ? " " : "",
	         type->argument ? type->argument : "");
	if (type->list_choices)
		type->list_choices(text + length, sizeof text - length, kinds);
	print_entry(out, term, text);
}

static void print_options(FILE *out, const struct subcommand *command)
{
	struct given_option option;
	char previous[LINE_WIDTH] = "";
	char heading[LINE_WIDTH];

	for (size_t i = 0; subcommand_option_at(i, &option); i++) {
		if (command != &cmd_top && !subcommand_lists_option(command, &option))
			continue;
		name_heading(heading, command, &option);
		if (strcmp(heading, previous) != 0)
			fprintf(out, "\n%s:\n", strcpy(previous, heading));
		print_option(out, option.type, command == &cmd_top ? ~0U : command->kinds);
	}
}

static void print_main_options(FILE *out)
{
	struct given_option option;

	fputs("\nThe main options:\n", out);
	for (size_t i = 0; subcommand_option_at(i, &option); i++)
		if (option.type->is_main)
			print_option(out, option.type, cmd_top.kinds);
}

static bool lists_key(const struct subcommand *command, const struct key_group *group, const struct action *action)
{
	if (command == &cmd_top)
		return true;
	if (command->kinds & FOR_REPLAY)
		return (action->needs & ~(unsigned)SOURCE_CAN_SEEK) == 0;
	return !(action->needs & SOURCE_CAN_SEEK) && (!group->topic || strcmp(group->topic, command->name) == 0);
}

static void print_keys(FILE *out, const struct subcommand *command)
{
	for (size_t i = 0; keymap_group(i); i++) {
		const struct key_group *group = keymap_group(i);
		bool has_heading = false;

		for (const struct action *action = group->actions; action->run; action++) {
			if (!lists_key(command, group, action))
				continue;
			if (!has_heading)
				fprintf(out, "\nKeys %c%s:\n", tolower(*group->title), group->title + 1);
			has_heading = true;
			print_entry(out, action->keys, action->help);
		}
	}
}

static void print_start(FILE *out, const struct subcommand *command)
{
	if (command == &cmd_top)
		print_commands(out);
	else
		print_usage(out, command);
	fputs("\nExamples:\n", out);
	for (size_t i = 0; i < COUNT_OF(command->examples) && command->examples[i].task; i++)
		fprintf(out, "  %s:\n    %s\n", command->examples[i].task, command->examples[i].line);
}

void help_print(FILE *out, const struct subcommand *command, enum help_topic topic)
{
	bool is_whole = command == &cmd_top && topic == HELP_BY_OPTION;

	if (topic == HELP_KEYS && (command->kinds & FOR_SCREEN)) {
		fputs("On the screen, ? shows the keys of the present view.\n", out);
		print_keys(out, command);
		return;
	}
	print_start(out, command);
	if (command == &cmd_top && topic == HELP_START) {
		print_main_options(out);
		fputs("\nMore: pfmtop help COMMAND, pfmtop help options, pfmtop help keys, man pfmtop.\n"
		      "Into a pipe, as in pfmtop --help | less, --help prints every option and key.\n",
		      out);
		return;
	}
	print_options(out, command);
	if (is_whole)
		print_keys(out, command);
	fputs(command->kinds & (FOR_LIVE | FOR_REPLAY) ? "\nA TIME is like 0.5 (seconds), 500ms, 10s or 2m.\n" : "\n",
	      out);
	if (!is_whole && (command->kinds & FOR_SCREEN))
		fprintf(out, "For the screen's keys, see pfmtop help keys%s%s. ", *command->name ? " " : "",
		        command->name);
	fputs("See also: man pfmtop\n", out);
}
