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

bool blocking_write_obey_stop(const struct blocking_write *blocking)
{
	struct source *source = blocking->source;

	if (!signals_stop_is_pending())
		return false;
	if (source)
		source->suspend(source, true);
	bool has_stopped = signals_stop();

	if (source)
		source->suspend(source, false);
	return has_stopped;
}

static bool is_ending(const struct blocking_write *blocking)
{
	return blocking->is_ending || signals_end_is_pending();
}

/* With `stty tostop`, a background job stops when it prints. One that blocks SIGTTOU must stop by itself. */
static void wait_for_foreground(const struct blocking_write *blocking, int fd)
{
	struct termios modes;

	while (tcgetattr(fd, &modes) == 0 && (modes.c_lflag & TOSTOP) && !is_ending(blocking) &&
	       signals_stop_if_in_background(fd) && blocking_write_obey_stop(blocking))
		;
}

static bool wait_for_room(const struct blocking_write *blocking, int fd)
{
	struct pollfd waits[] = { { .fd = fd, .events = POLLOUT },
		                  { .fd = blocking ? blocking->signal_fd : -1, .events = POLLIN } };

	while (!waits[0].revents) {
		if (blocking && (blocking->is_ending || (waits[1].revents && signals_end_is_pending())))
			return poll(waits, 1, LAST_CHANCE_MS) != 0;
		poll(waits, COUNT_OF(waits), -1);
		if (blocking && waits[1].revents)
			blocking_write_obey_stop(blocking);
	}
	return true;
}

/* How many bytes a pipe takes atomically, up to the end of a line, so that a command's output cannot split a line. */
static size_t next_piece(const char *bytes, size_t size)
{
	if (size <= PIPE_BUF)
		return size;
	const char *line_end = memrchr(bytes, '\n', PIPE_BUF);

	return line_end ? (size_t)(line_end - bytes) + 1 : PIPE_BUF;
}

int blocking_write_all(const struct blocking_write *blocking, int fd, const char *bytes, size_t size)
{
	if (blocking && size)
		wait_for_foreground(blocking, fd);
	for (size_t done = 0; done < size;) {
		if (!wait_for_room(blocking, fd))
			return EPIPE;
		ssize_t written = write(fd, bytes + done, next_piece(bytes + done, size - done));

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EAGAIN && errno != EINTR)
			return errno;
	}
	return 0;
}

static ssize_t write_stderr(void *cookie, const char *bytes, size_t size)
{
	struct blocking_write *blocking = cookie;

	if (!blocking->has_given_up_stderr)
		blocking->has_given_up_stderr = blocking_write_all(blocking, STDERR_FILENO, bytes, size) == EPIPE;
	return (ssize_t)size;
}

void blocking_write_open(struct blocking_write *blocking, int signal_fd)
{
	*blocking = (struct blocking_write){ signal_fd, .real_stderr = stderr };
	if (fileno(stderr) != STDERR_FILENO)
		return;
	stderr = alloc_check(fopencookie(blocking, "w", (cookie_io_functions_t){ .write = write_stderr }));
	setlinebuf(stderr);
}

void blocking_write_close(struct blocking_write *blocking)
{
	if (stderr != blocking->real_stderr)
		fclose(stderr);
	stderr = blocking->real_stderr;
}
