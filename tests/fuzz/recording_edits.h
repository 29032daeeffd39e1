/*
 * An input as edits of a recording's cells. Each has a byte for the table, the row, the column, the action and the kind
 * of value, and then the value. seeds.py writes them.
 */
#pragma once

#include "tests/fuzz/fuzz.h"

/* Gives a recording of format 1 the later tables and columns, so that edits reach them too. */
void recording_edits_upgrade(const char *path);
/* Writes an edited copy, with checksums that fit. */
void recording_edits_apply(const char *original, struct input *input, const char *copy);
