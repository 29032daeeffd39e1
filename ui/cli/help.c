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
	MOST_NAMED_COMMANDS = 7, /* More would not fit in a heading. */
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

static const char *title_of(const struct subcommand *command)
{
	return *command->name ? command->name : "pfmtop itself";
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
}

static void print_usage(FILE *out, const struct subcommand *command)
{
	fprintf(out, "pfmtop %s: %s\n\nUsage:\n  pfmtop %s %s%s[OPTION...]%s\n", command->name, command->summary,
	        command->name, command->operands ? command->operands : "", command->operands ? " " : "",
	        command->kinds & FOR_LIVE ? " [-- COMMAND]" : "");
}

/* In the whole help, the heading over an option names the commands that it is for. */
static void name_heading(char heading[LINE_WIDTH], const struct subcommand *help_of, const struct given_option *option)
{
	struct vector takers = { 0 };
	struct vector others = { 0 };

	if (help_of != &cmd_top) {
		snprintf(heading, LINE_WIDTH, "Options%s%s", option->owner ? " of " : "",
		         option->owner ? option->owner->name : "");
		return;
	}
	for (const struct subcommand *const *command = subcommands; *command; command++) {
		bool takes = option->owner ? option->owner == *command : subcommand_lists_option(*command, option);

		vector_push(takes ? &takers : &others, (char *)title_of(*command));
	}
	bool names_others = takers.count > MOST_NAMED_COMMANDS;
	const struct vector *named = names_others ? &others : &takers;

	snprintf(heading, LINE_WIDTH, "Options of %s",
	         !names_others  ? ""
	         : others.count ? "every command but "
	                        : "every command");
	VECTOR_EACH (const char, name, named)
		text_append(heading, LINE_WIDTH, "%s%s",
		            name_index == 0                 ? ""
		            : name_index + 1 < named->count ? ", "
		                                            : " and ",
		            name);
	vector_free(&takers);
	vector_free(&others);
}

static void print_options(FILE *out, const struct subcommand *command)
{
	struct given_option option;
	char previous[LINE_WIDTH] = "";

	for (size_t i = 0; subcommand_option_at(i, &option); i++) {
		const struct option_type *type = option.type;
		char letter[] = { '-', type->letter, ',', ' ', '\0' };
		char heading[LINE_WIDTH];
		char term[LINE_WIDTH];
		char text[4 * LINE_WIDTH];

		if (command != &cmd_top && !subcommand_lists_option(command, &option))
			continue;
		name_heading(heading, command, &option);
		if (strcmp(heading, previous) != 0)
			fprintf(out, "\n%s:\n", strcpy(previous, heading));
		snprintf(term, sizeof term, "%s--%s%s%s", type->letter ? letter : "", type->name,
		         type->argument ? " " : "", type->argument ? type->argument : "");
		size_t length = (size_t)snprintf(text, sizeof text, "%s", type->help);

		if (type->list_choices)
			type->list_choices(text + length, sizeof text - length,
			                   command == &cmd_top ? ~0U : command->kinds);
		print_entry(out, term, text);
	}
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
	for (size_t i = 0; (command->kinds & FOR_SCREEN) && keymap_group(i); i++) {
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

void help_print(FILE *out, const struct subcommand *command)
{
	if (command == &cmd_top)
		print_commands(out);
	else
		print_usage(out, command);
	fputs("\nExamples:\n", out);
	for (size_t i = 0; i < COUNT_OF(command->examples) && command->examples[i].task; i++)
		fprintf(out, "  %s:\n    %s\n", command->examples[i].task, command->examples[i].line);
	print_options(out, command);
	print_keys(out, command);
	fprintf(out, "\n%sSee also: man pfmtop\n",
	        command->kinds & (FOR_LIVE | FOR_REPLAY) ? "A TIME is like 0.5 (seconds), 500ms, 10s or 2m. " : "");
}
