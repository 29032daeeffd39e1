/*
 * A flight recorder's hold on its folder: the lock that keeps a second recorder out, and the finished segments, of
 * which it deletes the oldest to keep within the bounds.
 */
#pragma once

#include "src/store/folder.h"
#include "src/store/write/sink.h"

struct kept_segment {
	struct segment_name name;
	uint64_t bytes; /* With its sidecars. */
};

/* Set the first two members and an `fd` of -1, and zero the rest. */
struct folder_space {
	const char *path;
	struct retention retention;
	int fd;
	bool is_created; /* By this run. */
	ARRAY(struct kept_segment) segments; /* Oldest first. Only files that are recordings. */
	uint64_t bytes; /* Of those and of the folder itself. */
	struct segment_name last_name; /* Of any file, be it a recording or not; zeroed if there is none. */
};

/*
 * Creates and locks the folder, unless that is done and it is still there. Finds its segments, none of which may be
 * open, and completes those that have been left with a log, by a kill or because a replay had them open.
 */
bool folder_space_claim(struct folder_space *space, struct error *err);
void folder_space_release(struct folder_space *space);

/* The rest fail if a file cannot be deleted. This deletes the oldest segments until the open one can have `bytes`. */
bool folder_space_make_room(struct folder_space *space, uint64_t bytes, struct error *err);
/* Deletes the segments that will have begun too long ago at this time. */
bool folder_space_expire(struct folder_space *space, double time, struct error *err);
/* Deletes the newest segment. */
bool folder_space_delete_last(struct folder_space *space, struct error *err);
