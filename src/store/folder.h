/*
 * The folder of a flight recorder. It has no index: each of its files, a segment, is a recording by itself, and the
 * names of the segments say where they belong. Other files in the folder are left alone.
 */
#pragma once

#include <stdbool.h>

#include "src/base/array.h"

enum {
	/* The ids of a segment's profiles, and of a run's call requests, begin at a multiple of this. */
	IDS_PER_SEGMENT = 1 << 11,
};

/* What a segment's name says. */
struct segment_name {
	uint64_t number; /* It rises by 1 from one segment to the next, and by more after a damaged one. */
	uint64_t intervals_before; /* In all earlier segments, also in those that have been dropped. */
	double time; /* When it begins, in whole Unix seconds. */
};

struct segment_names {
	ARRAY(struct segment_name) all; /* By rising number. */
};

/* Lists the files that are named like segments. False, with errno, if the folder cannot be read. */
bool folder_list(const char *folder, struct segment_names *names);
/* For the caller to free. */
char *folder_segment_path(const char *folder, const struct segment_name *name);
/* What the ids of the segment's profiles count from. They tell segments apart unless a million lie between them. */
unsigned folder_first_id(uint64_t segment_number);
