#include "events/sets/inifile.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"

struct inifile_reader {
	const char *rest, *file;
	struct inifile_line line;
	inifile_visitor *visit;
	void *context;
	struct error *err;
	size_t failed_at; /* The line of an error that pfmtop, not inih, has found; or 0. */
};

size_t inifile_line_length(const char *text)
{
	size_t length = strcspn(text, "\r\n");

	return length + (text[length] == '\r' && text[length + 1] == '\n' ? 2 : text[length] != '\0');
}

const char *inifile_argument(const char *text, const char *word)
{
	const char *rest = text_after(text, word);

	return rest && *rest && strchr(" \t", *rest) ? rest + strspn(rest, " \t") : NULL;
}

static void move_to_line(struct inifile_reader *reader, size_t number)
{
	reader->line.number = number;
	snprintf(reader->line.origin.place, sizeof reader->line.origin.place, "%.230s:%zu", reader->file, number);
}

static void fail(struct inifile_reader *reader)
{
	spec_prefix_error(&reader->line.origin, reader->err);
	reader->failed_at = reader->line.number;
}

size_t inifile_length_before_comment(const char *line)
{
	size_t length = 0;

	while (line[length] && !strchr("\r\n", line[length]) &&
	       !(strchr("#;", line[length]) && (length == 0 || strchr(" \t", line[length - 1]))))
		length++;
	return length;
}

/* Trims a line, and turns the no-break spaces of text copied from a web page into plain spaces. */
static char *without_spaces(const char *line, size_t length)
{
	char *copy = text_trimmed(line, length);
	char *to = copy;

	for (const char *from = copy; *from; from++) {
		bool is_no_break = strncmp(from, "\u00a0", 2) == 0;

		from += is_no_break;
		*to++ = is_no_break ? ' ' : *from;
	}
	char *trimmed = text_trimmed(copy, (size_t)(to - copy));

	free(copy);
	return trimmed;
}

/* Gives inih the next line. inih would take an indent for a continuation, and would cut a long line silently. */
static char *next_line(char *buffer, int size, void *stream)
{
	struct inifile_reader *reader = stream;
	const char *line = reader->rest;

	if (!*line || reader->failed_at)
		return NULL;
	char *text = without_spaces(line, inifile_length_before_comment(line));
	size_t key_length = strcspn(line, "=:\r\n");

	reader->rest += inifile_line_length(line);
	move_to_line(reader, reader->line.number + 1);
	reader->line.origin.indent = line[key_length] ? key_length + 1 + strspn(line + key_length + 1, " \t\"'") : 0;
	if (snprintf(buffer, (size_t)size, "%s\n", text) >= size - 1) {
		error_usage(reader->err,
		            "the line is too long; use at most %d bytes, and several lines for a list of events",
		            size - 3);
		fail(reader);
	} else if (*text == '[' && strchr(text, ']') && strchr(text, ']')[1]) {
		error_usage(reader->err, "something follows the heading; put it on a line of its own");
		fail(reader);
	}
	free(text);
	return reader->failed_at ? NULL : buffer;
}

static int take_setting(void *user, const char *section, const char *key, const char *value)
{
	struct inifile_reader *reader = user;
	size_t length = strlen(value);
	bool is_quoted = length > 1 && strchr("\"'", *value) && strchr(value + 1, *value) == value + length - 1;
	char *heading = text_trimmed(section, strlen(section));
	char *bare = text_trimmed(value + is_quoted, length - (is_quoted ? 2 : 0));

	reader->line.section = heading;
	reader->line.key = key;
	reader->line.value = bare;
	if (!reader->visit(reader->context, &reader->line, reader->err))
		fail(reader);
	free(heading);
	free(bare);
	return !reader->failed_at;
}

bool inifile_parse(const char *text, const char *file, inifile_visitor *visit, void *context, struct error *err)
{
	const char *after_mark = text_after(text, "\xef\xbb\xbf");
	struct inifile_reader reader = { after_mark ? after_mark : text, file, .visit = visit, .context = context,
		                         .err = err };
	int first_wrong = ini_parse_stream(next_line, &reader, take_setting, &reader);

	if (first_wrong > 0 && (size_t)first_wrong != reader.failed_at) {
		move_to_line(&reader, (size_t)first_wrong);
		error_usage(err,
		            "this is neither a heading nor a setting; write [NAME] or KEY = VALUE, or start it with #");
		fail(&reader);
	}
	return !reader.failed_at;
}
