/*
 * The updates of a recorded run that the front end has yet to take. Measuring does not wait for a front end that
 * stalls, so the backlog bounds itself: it joins intervals into longer ones, keeps only the latest state of a profile
 * or of a trigger, and counts the single calls that it leaves out. Any thread may post.
 */
#pragma once

#include "src/model/source.h"

enum {
	/* So many updates, or bytes, wait as they are. */
	BACKLOG_UPDATES = 64,
	BACKLOG_BYTES = 48 << 20,
	/* So many tasks that end within one joined interval keep their own rows. */
	BACKLOG_EXITS = 20000,
};

struct backlog;

/* NULL if no descriptor is left. */
struct backlog *backlog_create(void);
/* Takes NULL. */
void backlog_destroy(struct backlog *backlog);

/* Readable while an update waits. */
int backlog_fd(const struct backlog *backlog);
/* Takes the update over. */
void backlog_post(struct backlog *backlog, struct update *update);
/* The oldest update, or NULL. */
struct update *backlog_take(struct backlog *backlog);
