/* The latest lines of a command's output, without its terminal controls. Zeroed means empty. */
#pragma once

#include <stdio.h>

#include "src/base/vector.h"

enum {
	SCROLLBACK_LINES = 10000,
	SCROLLBACK_LINE_SIZE = 1024,
};

struct scrollback {
	struct vector lines; /* Finished ones; owned strings. */
	size_t dropped;
	char open_line[SCROLLBACK_LINE_SIZE];
	size_t length;
	bool returned; /* After a carriage return, the next text replaces the line. */
	enum {
		IN_PLAIN_TEXT,
		IN_ESCAPE,
		IN_SEQUENCE,
		IN_STRING
	} state;
};

void scrollback_add(struct scrollback *transcript, const char *bytes, size_t size);
/* For lines that follow but will never come. All that it has is older than those, so it goes too. */
void scrollback_skip(struct scrollback *transcript, size_t lines);
void scrollback_free(struct scrollback *transcript);

/* With the unfinished line, if there is one. The text may still hold anything but ASCII controls. */
size_t scrollback_length(const struct scrollback *transcript);
const char *scrollback_line(const struct scrollback *transcript, size_t index);
void scrollback_print(const struct scrollback *transcript, FILE *out);
