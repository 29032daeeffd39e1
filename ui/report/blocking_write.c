#include "ui/report/blocking_write.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/signals.h"

enum {
	LAST_CHANCE_MS = 1000
};

bool blocking_write_obey_stop(const struct blocking_write *waiter)
{
	struct source *source = waiter->source;

	if (!signals_stop_is_pending())
		return false;
	if (source)
		source->suspend(source, true);
	bool has_stopped = signals_stop();

	if (source)
		source->suspend(source, false);
	return has_stopped;
}

static bool is_ending(const struct blocking_write *waiter)
{
	return waiter->is_ending || signals_end_is_pending();
}

/* With `stty tostop`, a background job stops when it prints. The kernel leaves that to one that blocks SIGTTOU. */
static void wait_for_foreground(const struct blocking_write *waiter, int fd)
{
	struct termios modes;

	while (tcgetattr(fd, &modes) == 0 && (modes.c_lflag & TOSTOP) && !is_ending(waiter) &&
	       signals_stop_if_in_background(fd) && blocking_write_obey_stop(waiter))
		;
}

static bool wait_for_room(const struct blocking_write *waiter, int fd)
{
	struct pollfd waits[] = { { .fd = fd, .events = POLLOUT },
		                  { .fd = waiter ? waiter->signal_fd : -1, .events = POLLIN } };

	while (!waits[0].revents) {
		if (waiter && (waiter->is_ending || (waits[1].revents && signals_end_is_pending())))
			return poll(waits, 1, LAST_CHANCE_MS) != 0;
		poll(waits, COUNT_OF(waits), -1);
		if (waiter && waits[1].revents)
			blocking_write_obey_stop(waiter);
	}
	return true;
}

/* As much as a pipe takes at once, ending with a line so that a started command's output cannot land inside one. */
static size_t next_piece(const char *bytes, size_t size)
{
	if (size <= PIPE_BUF)
		return size;
	const char *line_end = memrchr(bytes, '\n', PIPE_BUF);

	return line_end ? (size_t)(line_end - bytes) + 1 : PIPE_BUF;
}

int blocking_write_all(const struct blocking_write *waiter, int fd, const char *bytes, size_t size)
{
	if (waiter && size)
		wait_for_foreground(waiter, fd);
	for (size_t done = 0; done < size;) {
		if (!wait_for_room(waiter, fd))
			return EPIPE;
		ssize_t written = write(fd, bytes + done, next_piece(bytes + done, size - done));

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EAGAIN && errno != EINTR)
			return errno;
	}
	return 0;
}

static ssize_t write_errors(void *cookie, const char *bytes, size_t size)
{
	struct blocking_write *waiter = cookie;

	if (!waiter->has_given_up_errors)
		waiter->has_given_up_errors = blocking_write_all(waiter, STDERR_FILENO, bytes, size) == EPIPE;
	return (ssize_t)size;
}

void blocking_write_open(struct blocking_write *waiter, int signal_fd)
{
	*waiter = (struct blocking_write){ signal_fd, .usual_errors = stderr };
	if (fileno(stderr) != STDERR_FILENO)
		return;
	stderr = alloc_check(fopencookie(waiter, "w", (cookie_io_functions_t){ .write = write_errors }));
	setlinebuf(stderr);
}

void blocking_write_close(struct blocking_write *waiter)
{
	if (stderr != waiter->usual_errors)
		fclose(stderr);
	stderr = waiter->usual_errors;
}
