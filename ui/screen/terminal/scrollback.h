/* The latest lines of a started command's output, without its escape sequences. Zeroed means empty. */
#pragma once

#include <stdio.h>

#include "src/base/vector.h"

enum {
	SCROLLBACK_LINES = 10000,
	SCROLLBACK_LINE_SIZE = 1024,
};

struct scrollback {
	struct vector lines; /* The finished lines, as owned strings. */
	size_t dropped; /* How many earlier lines are no longer kept. */
	char open_line[SCROLLBACK_LINE_SIZE];
	size_t length; /* The length of `open_line`, the line that has no newline yet. */
	bool is_overwriting; /* After a carriage return, the next text replaces the line. */
	enum {
		IN_PLAIN_TEXT,
		IN_ESCAPE,
		IN_SEQUENCE,
		IN_STRING
	} state;
};

void scrollback_add(struct scrollback *scrollback, const char *bytes, size_t size);
/* Notes that this many lines were lost. The lines that are kept are older than those, and are dropped too. */
void scrollback_skip(struct scrollback *scrollback, size_t lines);
void scrollback_free(struct scrollback *scrollback);

/* The number of lines, and one line; the unfinished last line counts. A line may hold any bytes but ASCII controls. */
size_t scrollback_length(const struct scrollback *scrollback);
const char *scrollback_line(const struct scrollback *scrollback, size_t index);
void scrollback_print(const struct scrollback *scrollback, FILE *out);
