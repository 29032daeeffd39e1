/* Prints sentences for people, wrapped at words if they go to a terminal. */
#pragma once

#include <stdio.h>

/* The width of the terminal that `fd` is; 0 for anything else. */
int prose_terminal_width(int fd);
/*
 * Prints text of which the first line begins at the column `start`, and the others at `indent`. It ends without a
 * newline. A word that no line can hold stays whole, and a `width` of 0 means no limit.
 */
void prose_wrap(FILE *out, const char *text, int start, int indent, int width);
/* Prints a line. What does not fit goes on below the part of the line that it belongs to. */
void prose_print_line(FILE *out, const char *line, int width);
/* Prints "pfmtop: " and the message to standard error. */
void prose_tell(const char *message);
