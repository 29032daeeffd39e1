/* A string that many rows hold without copying it. It never changes, and any thread may hold a reference. */
#pragma once

#include <stddef.h>

/* A clean copy of outside text, with one reference; NULL for an empty one. */
const char *shared_text_create(const char *text);
/* These three take NULL. */
const char *shared_text_retain(const char *text);
void shared_text_release(const char *text);
/* A holder's part of its memory, if all but its creator share that. */
size_t shared_text_bytes(const char *text);
