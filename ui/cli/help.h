/*
 * The text of --help. The man page (tests/tools/manual.py) and the shells' completions (completions/candidates.sh) are
 * made from it, and rely on its form: headings that end with a colon, and under them indented entries, each a term,
 * two or more spaces and a description that may wrap.
 */
#pragma once

#include "ui/cli/subcommand.h"

/*
 * Prints a command's help. For pfmtop itself, HELP_START is short, HELP_OPTIONS has the options of all commands, and
 * HELP_BY_OPTION has all keys as well.
 */
void help_print(FILE *out, const struct subcommand *command, enum help_topic topic);
