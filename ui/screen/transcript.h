/* The latest lines of a command's output, without its terminal controls. Zeroed means empty. */
#pragma once

#include <stdio.h>

#include "src/base/vector.h"

enum {
	TRANSCRIPT_LINES = 10000,
	TRANSCRIPT_LINE_SIZE = 1024,
};

struct transcript {
	struct vector lines; /* Finished ones; owned strings. */
	size_t dropped;
	char open_line[TRANSCRIPT_LINE_SIZE];
	size_t length;
	bool returned; /* After a carriage return, the next text replaces the line. */
	enum {
		IN_PLAIN_TEXT,
		IN_ESCAPE,
		IN_SEQUENCE,
		IN_STRING
	} state;
};

void transcript_add(struct transcript *transcript, const char *bytes, size_t size);
/* For lines that follow but will never come. All that it has is older than those, so it goes too. */
void transcript_skip(struct transcript *transcript, size_t lines);
void transcript_free(struct transcript *transcript);

/* With the unfinished line, if there is one. The text may still hold anything but ASCII controls. */
size_t transcript_length(const struct transcript *transcript);
const char *transcript_line(const struct transcript *transcript, size_t index);
void transcript_print(const struct transcript *transcript, FILE *out);
