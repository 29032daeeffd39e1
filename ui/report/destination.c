#include "ui/report/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/model/recording_files.h"

static bool refuse(const char *name, int cause, const char *usual_remedy, struct error *err)
{
	return error_set(err, "cannot write to %s (%s); %s", name, strerror(cause),
	                 cause == ENOSPC || cause == EDQUOT ? "free some space or write elsewhere"
	                 : cause == EMFILE                  ? "raise ulimit -n"
	                 : cause == EFBIG                   ? "raise ulimit -f"
	                                                    : usual_remedy);
}

static bool refuse_path(const char *path, struct error *err)
{
	return refuse(path, errno, "name a file in a folder that you may write to", err);
}

void destination_fail(struct destination *sink, int cause)
{
	if (!sink->has_failed && cause != EPIPE)
		refuse(sink->name, cause, "write elsewhere", &sink->failure);
	sink->has_failed = true;
}

void destination_open(struct destination *sink, int fd, const char *name, const struct blocking_write *waiter)
{
	*sink = (struct destination){ .fd = fd, .name = name, .waiter = waiter };
	sink->text = alloc_check(open_memstream(&sink->bytes, &sink->size));
	if (fd != STDOUT_FILENO && fd >= 0 && ftruncate(fd, 0) < 0 &&
	    errno != EINVAL) /* A device or a pipe has no length. */
		destination_fail(sink, errno);
}

bool destination_discards(const struct destination *sink)
{
	struct stat own;
	struct stat null;

	return fstat(sink->fd, &own) == 0 && S_ISCHR(own.st_mode) && stat("/dev/null", &null) == 0 &&
	       own.st_rdev == null.st_rdev;
}

/* Beside `path`, under a name that no collector looks for, with the mode that the umask gives. NULL on failure. */
static FILE *create_draft(const char *path, char **draft, struct error *err)
{
	*draft = alloc_format("%s.%d.tmp", path, getpid());
	if (!recording_files_check_overwrite(path, err) || !recording_files_check_overwrite(*draft, err))
		return NULL;
	unlink(*draft);
	FILE *file = fopen(*draft, "wxe");

	if (!file)
		refuse_path(path, err);
	return file;
}

static void replace_file(struct destination *sink)
{
	char *draft = NULL;
	FILE *file = create_draft(sink->name, &draft, &sink->failure);
	bool is_written = file && fwrite(sink->bytes, sink->size, 1, file) == 1;

	sink->has_failed = !file;
	if (file && (fclose(file) != 0 || !is_written || rename(draft, sink->name) < 0)) {
		destination_fail(sink, errno);
		unlink(draft);
	}
	free(draft);
}

bool destination_flush(struct destination *sink)
{
	int cause = 0;

	fflush(sink->text);
	if (sink->size && !sink->has_failed && sink->fd == DESTINATION_REPLACE)
		replace_file(sink);
	else if (!sink->has_failed)
		cause = blocking_write_all(sink->waiter, sink->fd, sink->bytes, sink->size);
	if (cause)
		destination_fail(sink, cause);
	rewind(sink->text);
	return !sink->has_failed;
}

bool destination_close(struct destination *sink, struct error *err)
{
	destination_flush(sink);
	fclose(sink->text);
	free(sink->bytes);
	return !*sink->failure.message || error_set(err, "%s", sink->failure.message);
}

static int open_standard_output(struct error *err)
{
	char *path = realpath("/proc/self/fd/1", NULL);
	bool is_free = !path || eaccess(path, R_OK) < 0 || recording_files_check_overwrite(path, err);

	free(path);
	return is_free ? STDOUT_FILENO : -1;
}

int destination_open_file(const char *path, struct error *err)
{
	if (!path || strcmp(path, "-") == 0)
		return open_standard_output(err);
	bool is_closed_to_us = eaccess(path, W_OK) < 0 && errno != ENOENT;

	if (!is_closed_to_us && !recording_files_check_overwrite(path, err))
		return -1;
	int fd = is_closed_to_us ? -1 : open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);

	if (fd < 0)
		refuse_path(path, err);
	return fd;
}

int destination_open_replaceable(const char *path, struct error *err)
{
	struct stat status = { .st_mode = S_IFREG };
	char *draft = NULL;

	/* Whoever may write to the collector's folder must not steer a privileged pfmtop to another file. */
	if (path && lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) {
		error_set(err, "%s is a link, which would be replaced; name the file itself", path);
		return -1;
	}
	if (!path || !*path || strcmp(path, "-") == 0 || !S_ISREG(status.st_mode))
		return destination_open_file(path, err);
	FILE *trial = create_draft(path, &draft, err);
	int fd = trial ? DESTINATION_REPLACE : -1;

	if (trial) {
		fclose(trial);
		unlink(draft);
	}
	free(draft);
	return fd;
}
