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

static void finish_line(struct scrollback *scrollback)
{
	struct vector *lines = &scrollback->lines;

	if (lines->count == SCROLLBACK_LINES + DROPPED_AT_ONCE) {
		for (size_t i = 0; i < DROPPED_AT_ONCE; i++)
			free(lines->items[i]);
		lines->count = SCROLLBACK_LINES;
		memmove(lines->items, lines->items + DROPPED_AT_ONCE, lines->count * sizeof *lines->items);
		scrollback->dropped += DROPPED_AT_ONCE;
	}
	vector_push(lines, alloc_string(scrollback->open_line));
	scrollback->length = 0;
	scrollback->open_line[0] = '\0';
}

static void add_byte(struct scrollback *scrollback, char byte)
{
	bool starts_character = ((unsigned char)byte & 0xc0) != 0x80;

	if (scrollback->is_overwriting)
		scrollback->length = 0;
	scrollback->is_overwriting = false;
	if (scrollback->length >= SCROLLBACK_LINE_SIZE - (starts_character ? 4 : 1))
		finish_line(scrollback);
	scrollback->open_line[scrollback->length++] = byte;
	scrollback->open_line[scrollback->length] = '\0';
}

static void add_plain(struct scrollback *scrollback, unsigned char byte)
{
	if (byte == ESCAPE) {
		scrollback->state = IN_ESCAPE;
	} else if (byte == '\r') {
		scrollback->is_overwriting = true;
	} else if (byte == '\b' && scrollback->length > 0) {
		scrollback->open_line[--scrollback->length] = '\0';
	} else if (byte == '\t') {
		do
			add_byte(scrollback, ' ');
		while (scrollback->length % TAB_WIDTH);
	} else if (byte >= ' ') {
		add_byte(scrollback, (char)byte);
	}
}

/* Takes one byte of an escape sequence, whose end ECMA-48 defines. */
static void skip_control(struct scrollback *scrollback, unsigned char byte)
{
	if (scrollback->state == IN_STRING) {
		if (byte == '\a' || byte == ESCAPE)
			scrollback->state = byte == ESCAPE ? IN_ESCAPE : IN_PLAIN_TEXT;
	} else if (scrollback->state == IN_ESCAPE && byte && strchr("[]P^_X", byte)) {
		scrollback->state = byte == '[' ? IN_SEQUENCE : IN_STRING;
	} else if (byte >= (scrollback->state == IN_SEQUENCE ? '@' : '0')) {
		scrollback->state = IN_PLAIN_TEXT;
	}
}

void scrollback_add(struct scrollback *scrollback, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '\n') { /* It also ends an escape sequence, lest a broken one swallow the rest. */
			scrollback->state = IN_PLAIN_TEXT;
			finish_line(scrollback);
		} else if (scrollback->state == IN_PLAIN_TEXT) {
			add_plain(scrollback, (unsigned char)bytes[i]);
		} else {
			skip_control(scrollback, (unsigned char)bytes[i]);
		}
	}
}

void scrollback_skip(struct scrollback *scrollback, size_t lines)
{
	size_t dropped = scrollback->dropped + scrollback->lines.count + lines;

	scrollback_free(scrollback);
	*scrollback = (struct scrollback){ .dropped = dropped };
}

void scrollback_free(struct scrollback *scrollback)
{
	vector_free_items(&scrollback->lines);
}

size_t scrollback_length(const struct scrollback *scrollback)
{
	return scrollback->lines.count + (scrollback->length > 0);
}

const char *scrollback_line(const struct scrollback *scrollback, size_t index)
{
	return index < scrollback->lines.count ? scrollback->lines.items[index] : scrollback->open_line;
}

void scrollback_print(const struct scrollback *scrollback, FILE *out)
{
	char clean[SCROLLBACK_LINE_SIZE];

	if (scrollback->dropped)
		fprintf(out, "[%zu earlier lines were not kept]\n", scrollback->dropped);
	for (size_t i = 0; i < scrollback_length(scrollback); i++) {
		text_copy_clean(clean, sizeof clean, scrollback_line(scrollback, i));
		fprintf(out, "%s\n", clean);
	}
	fflush(out);
}
