/* The text of --help, from which the man page's reference sections are made too. */
#pragma once

#include <stdio.h>

void help_print(FILE *out);
