#include "ui/cli/help.h"

#include "ui/cli/options.h"
#include "ui/screen/actions.h"

enum {
	TERM_WIDTH = 24
};

static void print_entry(FILE *out, const char *term, const char *help)
{
	fprintf(out, "  %-*s  %s\n", TERM_WIDTH, term, help);
}

void help_print(FILE *out)
{
	char term[64];

	fputs("pfmtop: top for performance counters\n\n"
	      "Usage:\n",
	      out);
	print_entry(out, "pfmtop [OPTION...]", "watch all tasks, or those that the options name");
	print_entry(out, "pfmtop ... -- COMMAND", "start a command and follow it and its descendants");
	print_entry(out, "pfmtop profile ...", "sample them, and show where the samples fall");
	print_entry(out, "pfmtop calls FUNCTION...", "measure each call of these functions");
	print_entry(out, "pfmtop replay FILE", "show, or print, what --record has kept");
	print_entry(out, "pfmtop events [WORD...]", "find events by their names and descriptions");
	print_entry(out, "pfmtop doctor", "say what works here, and how to mend what does not");
	fputs("\nOptions:\n", out);
	for (const struct option_type *type = option_types; type->name; type++) {
		char letter[] = { '-', type->letter, ',', ' ', '\0' };

		snprintf(term, sizeof term, "%s--%s%s%s", type->letter ? letter : "", type->name,
		         type->argument ? " " : "", type->argument ? type->argument : "");
		print_entry(out, term, type->help);
	}
	fputs("\nKeys:\n", out);
	for (const struct action *action = actions; action->run; action++)
		if (action->help)
			print_entry(out, action->keys, action->help);
	fputs("\nA TIME is like 0.5 (seconds), 500ms, 10s or 2m. See also: man pfmtop\n", out);
}
