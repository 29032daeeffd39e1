/*
 * A reference-counted string, such as a command line, that many rows share. It is immutable, so any thread may hold it.
 */
#pragma once

#include <stddef.h>

/* A printable copy of untrusted text, as text_copy_clean() makes it, with one reference; NULL for empty text. */
const char *shared_text_create(const char *text);
/* These three take NULL. */
const char *shared_text_retain(const char *text);
void shared_text_release(const char *text);
/* One holder's share of the string's memory, if that is divided among all holders but its creator. */
size_t shared_text_bytes(const char *text);
