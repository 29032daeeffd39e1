/* The build id that a linker gives to a binary, and by which its debug file is found. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_BUILD_ID_BYTES = 64,
	BUILD_ID_TEXT_SIZE = 2 * MAX_BUILD_ID_BYTES + 1,
};

/* Zeroed means none. */
struct build_id {
	unsigned char bytes[MAX_BUILD_ID_BYTES];
	size_t length;
};

/* An id that is too long counts as none. */
static inline struct build_id build_id_of_bytes(const void *bytes, size_t length)
{
	struct build_id id = { .length = length <= MAX_BUILD_ID_BYTES ? length : 0 };

	if (id.length)
		memcpy(id.bytes, bytes, id.length);
	return id;
}

static inline bool build_id_equals(const struct build_id *a, const struct build_id *b)
{
	return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

static inline void build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	*text = '\0';
	for (size_t i = 0; i < id->length; i++)
		sprintf(text + 2 * i, "%02x", id->bytes[i]);
}

/* None, unless the text is an id in hex. Accepts NULL. */
static inline struct build_id build_id_parse(const char *text)
{
	size_t digits = text ? strspn(text, "0123456789abcdef") : 0;
	struct build_id id = { .length = digits && !text[digits] && digits % 2 == 0 && digits < BUILD_ID_TEXT_SIZE
		                                 ? digits / 2
		                                 : 0 };

	for (size_t i = 0; i < id.length; i++)
		id.bytes[i] = (unsigned char)strtoul((char[]){ text[2 * i], text[2 * i + 1], '\0' }, NULL, 16);
	return id;
}
