/* Parses argv into `struct options`. Options may stand before the command's name as well as after it. */
#pragma once

#include "ui/cli/options.h"

/* The options point into `argv`. Free them even after a failure. */
bool command_line_parse(struct options *options, int argc, char **argv, struct error *err);
