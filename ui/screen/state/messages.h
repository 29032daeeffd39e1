/* What the screen tells the user in words: a message above the key bar, and the notices that the help view lists. */
#pragma once

#include "src/base/vector.h"

struct messages {
	char text[1024]; /* Shown until the next key. */
	struct vector notices; /* Owned strings. Each names something that does not work here, and the remedy. */
};

void messages_say(struct messages *messages, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Takes over the strings in `notices`, and drops duplicates. Returns the first one that is new, or NULL. */
const char *messages_take_notices(struct messages *messages, struct vector *notices);
