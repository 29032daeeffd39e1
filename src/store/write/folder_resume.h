/* Finds where a flight recorder's folder has left off, so that a new run can go on from there. */
#pragma once

#include "src/store/renumbering.h"
#include "src/store/write/folder_space.h"

struct folder_end {
	struct segment_name next; /* Without its time. */
	struct renumbering renumbering; /* Without the tasks that have outlived the restart. */
	uint64_t end_ns; /* Of the last interval, on the folder's clock; or 0. */
	uint64_t last_serial; /* The highest that any task in the folder has had. */
	struct snapshot *last; /* Retained: the last snapshot, if it is of this boot; or NULL. */
};

/* Also deletes the segment of a run that was killed before its first interval. */
bool folder_resume(struct folder_space *space, const struct recorded_settings *run, struct folder_end *end,
                   struct error *err);
/* The highest serial of a task in a segment and in all those before it. */
uint64_t folder_resume_last_serial(struct database *segment);
