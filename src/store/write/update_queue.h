/*
 * The updates of a recorded run that the front end has yet to take. Measuring does not wait for a front end that
 * stalls, so the queue bounds itself: once it is full it joins intervals into longer ones, keeps only the latest
 * profile and call totals, and counts the single calls that it leaves out. Any thread may post.
 */
#pragma once

#include "src/model/source.h"

enum {
	/* The queue is full with this many updates, or bytes. */
	UPDATE_QUEUE_UPDATES = 64,
	UPDATE_QUEUE_BYTES = 48 << 20,
	/* This many tasks that exit within one joined interval keep their own rows. */
	UPDATE_QUEUE_EXITS = 20000,
};

struct update_queue;

/* NULL if no descriptor is left. */
struct update_queue *update_queue_create(void);
/* Accepts NULL. */
void update_queue_destroy(struct update_queue *queue);

/* A descriptor that is readable while an update waits. */
int update_queue_fd(const struct update_queue *queue);
/* The queue then owns the update. */
void update_queue_post(struct update_queue *queue, struct update *update);
/* The oldest update, or NULL. */
struct update *update_queue_take(struct update_queue *queue);
