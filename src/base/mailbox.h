/* A queue of pointers between threads, with a descriptor to wait on. Posting never blocks. */
#pragma once

#include <stddef.h>

struct mailbox;

/* It takes each letter over instead of the queue, in their order, on the thread that posts it. It must not block. */
struct mailbox_listener {
	void (*receive)(struct mailbox_listener *listener, void *message);
};

/* NULL, with errno set, if no descriptor is left. */
struct mailbox *mailbox_create(void);
/* The mailbox must be empty. */
void mailbox_destroy(struct mailbox *mailbox);

/* In place of the one before. Takes NULL. */
void mailbox_listen(struct mailbox *mailbox, struct mailbox_listener *listener);
/* Readable while anything is queued. */
int mailbox_fd(const struct mailbox *mailbox);
void mailbox_post(struct mailbox *mailbox, void *message);
/* The oldest letter, or NULL. */
void *mailbox_take(struct mailbox *mailbox);
size_t mailbox_backlog(struct mailbox *mailbox);
