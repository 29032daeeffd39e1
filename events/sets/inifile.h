/*
 * Reads the INI text of the built-in sets and of the user's config, with inih. It accepts what editors save: a byte
 * order mark, any line ends, indents, quotes and no-break spaces.
 */
#pragma once

#include "events/sets/spec.h"

struct inifile_line {
	const char *section; /* Empty before the first heading. */
	const char *key, *value; /* Without the white space or the quotes around them. */
	size_t number;
	struct spec_origin origin; /* The file and the line, and the value's indent. */
};

/* The visitor's error need not name the line. */
typedef bool inifile_visitor(void *context, const struct inifile_line *line, struct error *err);

/* Calls `visit` for each setting. An error names the file and the line. */
bool inifile_parse(const char *text, const char *file, inifile_visitor *visit, void *context, struct error *err);
/* What follows `word` and white space in a key or a heading such as "set cache"; NULL if it starts otherwise. */
const char *inifile_argument(const char *text, const char *word);
/* The length of the first line, including its LF, CR LF or CR. */
size_t inifile_line_length(const char *text);
/* The length of a line without its comment, which starts with # or ; at the line's start or after white space. */
size_t inifile_length_before_comment(const char *line);
