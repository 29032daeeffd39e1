#include "src/base/mailbox.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/vector.h"

struct mailbox {
	pthread_mutex_t lock;
	struct vector messages;
	struct mailbox_listener *listener;
	int fd;
};

struct mailbox *mailbox_create(void)
{
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);

	if (fd < 0)
		return NULL;
	struct mailbox *mailbox = alloc_zeroed(1, sizeof *mailbox);

	pthread_mutex_init(&mailbox->lock, NULL);
	mailbox->fd = fd;
	return mailbox;
}

void mailbox_destroy(struct mailbox *mailbox)
{
	if (!mailbox)
		return;
	pthread_mutex_destroy(&mailbox->lock);
	vector_free(&mailbox->messages);
	close(mailbox->fd);
	free(mailbox);
}

void mailbox_listen(struct mailbox *mailbox, struct mailbox_listener *listener)
{
	pthread_mutex_lock(&mailbox->lock);
	mailbox->listener = listener;
	pthread_mutex_unlock(&mailbox->lock);
}

int mailbox_fd(const struct mailbox *mailbox)
{
	return mailbox->fd;
}

void mailbox_post(struct mailbox *mailbox, void *message)
{
	pthread_mutex_lock(&mailbox->lock);
	if (mailbox->listener) {
		mailbox->listener->receive(mailbox->listener, message);
	} else {
		vector_push(&mailbox->messages, message);
		eventfd_write(mailbox->fd, 1);
	}
	pthread_mutex_unlock(&mailbox->lock);
}

void *mailbox_take(struct mailbox *mailbox)
{
	eventfd_t one = 0;

	pthread_mutex_lock(&mailbox->lock);
	void *message = vector_shift(&mailbox->messages);

	if (message)
		eventfd_read(mailbox->fd, &one);
	pthread_mutex_unlock(&mailbox->lock);
	return message;
}

size_t mailbox_backlog(struct mailbox *mailbox)
{
	pthread_mutex_lock(&mailbox->lock);
	size_t count = mailbox->messages.count;

	pthread_mutex_unlock(&mailbox->lock);
	return count;
}
