#include "ui/report/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"

enum {
	LAST_CHANCE_MS = 1000
};

void sink_open(struct sink *sink, int fd, const char *name, int signal_fd)
{
	*sink = (struct sink){ .fd = fd, .name = name, .signal_fd = signal_fd };
	sink->text = alloc_check(open_memstream(&sink->bytes, &sink->size));
	if (fd != STDOUT_FILENO && fd >= 0 && ftruncate(fd, 0) < 0 &&
	    errno != EINVAL) /* A device or a pipe has no length. */
		sink->failure = errno;
}

static bool wait_for_room(const struct sink *sink)
{
	struct pollfd waits[] = { { .fd = sink->fd, .events = POLLOUT }, { .fd = sink->signal_fd, .events = POLLIN } };

	if (!sink->impatient)
		poll(waits, COUNT_OF(waits), -1);
	return waits[0].revents || poll(waits, 1, LAST_CHANCE_MS) != 0;
}

/* As much as a pipe takes at once, ending with a line so that a started command's output cannot land inside one. */
static size_t next_piece(const char *bytes, size_t size)
{
	if (size <= PIPE_BUF)
		return size;
	const char *line_end = memrchr(bytes, '\n', PIPE_BUF);

	return line_end ? (size_t)(line_end - bytes) + 1 : PIPE_BUF;
}

/* Beside `path`, under a name that no collector looks for, with the mode that the umask gives. NULL on failure. */
static FILE *create_draft(const char *path, char **draft)
{
	*draft = alloc_format("%s.%d.tmp", path, getpid());
	unlink(*draft);
	return fopen(*draft, "wxe");
}

static void replace_file(struct sink *sink)
{
	char *draft = NULL;
	FILE *file = create_draft(sink->name, &draft);
	bool is_written = file && fwrite(sink->bytes, sink->size, 1, file) == 1;

	if (!file || fclose(file) != 0 || !is_written || rename(draft, sink->name) < 0) {
		sink->failure = errno;
		unlink(draft);
	}
	free(draft);
}

bool sink_flush(struct sink *sink)
{
	fflush(sink->text);
	if (sink->fd == SINK_REPLACE && sink->size && !sink->failure)
		replace_file(sink);
	for (size_t done = 0; sink->fd != SINK_REPLACE && done < sink->size && !sink->failure;) {
		if (!wait_for_room(sink)) {
			sink->failure = EPIPE;
			break;
		}
		ssize_t written =
			write(sink->fd, sink->bytes + done, next_piece(sink->bytes + done, sink->size - done));

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EAGAIN && errno != EINTR)
			sink->failure = errno;
	}
	rewind(sink->text);
	return !sink->failure;
}

bool sink_close(struct sink *sink, struct error *err)
{
	sink_flush(sink);
	fclose(sink->text);
	free(sink->bytes);
	if (!sink->failure || sink->failure == EPIPE)
		return true;
	bool full = sink->failure == ENOSPC || sink->failure == EDQUOT;

	return error_set(err, "cannot write to %s (%s); %s", sink->name, strerror(sink->failure),
	                 full ? "free some space or write elsewhere" : "write elsewhere");
}

static int refuse_path(const char *path, struct error *err)
{
	error_set(err, "cannot write to %s (%s); name a file in a folder that you may write to", path, strerror(errno));
	return -1;
}

int sink_open_file(const char *path, struct error *err)
{
	if (!path || strcmp(path, "-") == 0)
		return STDOUT_FILENO;
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);

	return fd < 0 ? refuse_path(path, err) : fd;
}

int sink_open_replaceable(const char *path, struct error *err)
{
	struct stat status = { .st_mode = S_IFREG };
	char *draft = NULL;

	/* Whoever may write to the collector's folder must not steer a privileged pfmtop to another file. */
	if (path && lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) {
		error_set(err, "%s is a link, which would be replaced; name the file itself", path);
		return -1;
	}
	if (!path || !*path || strcmp(path, "-") == 0 || !S_ISREG(status.st_mode))
		return sink_open_file(path, err);
	FILE *trial = create_draft(path, &draft);
	int fd = trial ? SINK_REPLACE : refuse_path(path, err);

	if (trial)
		fclose(trial);
	unlink(draft);
	free(draft);
	return fd;
}
