/* A queue of messages (pointers) between threads, with a descriptor to wait on. Posting never blocks. */
#pragma once

#include <stddef.h>

struct mailbox;

/* A listener takes over each message instead of the queue: in order, on the posting thread. It must not block. */
struct mailbox_listener {
	void (*receive)(struct mailbox_listener *listener, void *message);
};

/* Returns NULL, with errno set, if no file descriptor is left. */
struct mailbox *mailbox_create(void);
/* The mailbox must be empty. */
void mailbox_destroy(struct mailbox *mailbox);

/* Sets the listener, in place of any previous one. NULL makes the mailbox queue again. */
void mailbox_listen(struct mailbox *mailbox, struct mailbox_listener *listener);
/* A descriptor that is readable while any message is queued. */
int mailbox_fd(const struct mailbox *mailbox);
void mailbox_post(struct mailbox *mailbox, void *message);
/* Takes the oldest message; NULL if there is none. */
void *mailbox_take(struct mailbox *mailbox);
size_t mailbox_backlog(struct mailbox *mailbox);
