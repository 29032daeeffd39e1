#include "ui/screen/terminal/scrollback.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

enum {
	ESCAPE = 0x1b,
	TAB_WIDTH = 8,
	DROPPED_AT_ONCE = 1000
};

static void finish_line(struct scrollback *transcript)
{
	struct vector *lines = &transcript->lines;

	if (lines->count == SCROLLBACK_LINES + DROPPED_AT_ONCE) {
		for (size_t i = 0; i < DROPPED_AT_ONCE; i++)
			free(lines->items[i]);
		lines->count = SCROLLBACK_LINES;
		memmove(lines->items, lines->items + DROPPED_AT_ONCE, lines->count * sizeof *lines->items);
		transcript->dropped += DROPPED_AT_ONCE;
	}
	vector_push(lines, alloc_string(transcript->open_line));
	transcript->length = 0;
	transcript->open_line[0] = '\0';
}

static void add_byte(struct scrollback *transcript, char byte)
{
	bool starts_character = ((unsigned char)byte & 0xc0) != 0x80;

	if (transcript->returned)
		transcript->length = 0;
	transcript->returned = false;
	if (transcript->length >= SCROLLBACK_LINE_SIZE - (starts_character ? 4 : 1))
		finish_line(transcript);
	transcript->open_line[transcript->length++] = byte;
	transcript->open_line[transcript->length] = '\0';
}

static void add_plain(struct scrollback *transcript, unsigned char byte)
{
	if (byte == ESCAPE) {
		transcript->state = IN_ESCAPE;
	} else if (byte == '\r') {
		transcript->returned = true;
	} else if (byte == '\b' && transcript->length > 0) {
		transcript->open_line[--transcript->length] = '\0';
	} else if (byte == '\t') {
		do
			add_byte(transcript, ' ');
		while (transcript->length % TAB_WIDTH);
	} else if (byte >= ' ') {
		add_byte(transcript, (char)byte);
	}
}

/* Escape sequences as ECMA-48 shapes them. */
static void skip_control(struct scrollback *transcript, unsigned char byte)
{
	if (transcript->state == IN_STRING) {
		if (byte == '\a' || byte == ESCAPE)
			transcript->state = byte == ESCAPE ? IN_ESCAPE : IN_PLAIN_TEXT;
	} else if (transcript->state == IN_ESCAPE && byte && strchr("[]P^_X", byte)) {
		transcript->state = byte == '[' ? IN_SEQUENCE : IN_STRING;
	} else if (byte >= (transcript->state == IN_SEQUENCE ? '@' : '0')) {
		transcript->state = IN_PLAIN_TEXT;
	}
}

void scrollback_add(struct scrollback *transcript, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '\n') { /* Also ends a sequence, so that a broken one cannot swallow the rest. */
			transcript->state = IN_PLAIN_TEXT;
			finish_line(transcript);
		} else if (transcript->state == IN_PLAIN_TEXT) {
			add_plain(transcript, (unsigned char)bytes[i]);
		} else {
			skip_control(transcript, (unsigned char)bytes[i]);
		}
	}
}

void scrollback_skip(struct scrollback *transcript, size_t lines)
{
	size_t dropped = transcript->dropped + transcript->lines.count + lines;

	scrollback_free(transcript);
	*transcript = (struct scrollback){ .dropped = dropped };
}

void scrollback_free(struct scrollback *transcript)
{
	vector_free_items(&transcript->lines);
}

size_t scrollback_length(const struct scrollback *transcript)
{
	return transcript->lines.count + (transcript->length > 0);
}

const char *scrollback_line(const struct scrollback *transcript, size_t index)
{
	return index < transcript->lines.count ? transcript->lines.items[index] : transcript->open_line;
}

void scrollback_print(const struct scrollback *transcript, FILE *out)
{
	char clean[SCROLLBACK_LINE_SIZE];

	if (transcript->dropped)
		fprintf(out, "[%zu earlier lines were not kept]\n", transcript->dropped);
	for (size_t i = 0; i < scrollback_length(transcript); i++) {
		text_copy_clean(clean, sizeof clean, scrollback_line(transcript, i));
		fprintf(out, "%s\n", clean);
	}
	fflush(out);
}
