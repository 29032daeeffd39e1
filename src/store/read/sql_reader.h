/*
 * The reader of the tables in schema.h. It merges the two sequences of a recording, the intervals and the entries
 * between them, and leaves the detail rows of each to interval_reader, profile_reader and call_reader.
 */
#pragma once

#include "src/store/read/reader.h"

extern const struct reader_ops sql_reader;
