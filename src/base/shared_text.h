/*
 * A reference-counted string, such as a command line, that many rows share. It is immutable, so any thread may hold it.
 */
#pragma once

#include <stddef.h>

/* A printable copy of untrusted text, as text_copy_clean() makes it, with one reference; NULL for empty text. */
const char *shared_text_create(const char *text);
/* These three accept NULL. */
const char *shared_text_retain(const char *text);
void shared_text_release(const char *text);
/* The string's size divided by the number of its holders, not counting its creator. For memory accounting. */
size_t shared_text_bytes(const char *text);
