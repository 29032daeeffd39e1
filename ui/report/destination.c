#include "ui/report/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/model/recording_files.h"

static bool refuse(const char *name, int cause, const char *default_remedy, struct error *err)
{
	return error_set(err, "cannot write to %s (%s); %s", name, strerror(cause),
	                 cause == ENOSPC || cause == EDQUOT ? "free some space or write elsewhere"
	                 : cause == EMFILE                  ? "raise ulimit -n"
	                 : cause == EFBIG                   ? "raise ulimit -f"
	                                                    : default_remedy);
}

static bool refuse_path(const char *path, struct error *err)
{
	return refuse(path, errno, "name a file in a folder that you may write to", err);
}

void destination_fail(struct destination *destination, int cause)
{
	if (!destination->has_failed && cause != EPIPE)
		refuse(destination->name, cause, "write elsewhere", &destination->failure);
	destination->has_failed = true;
}

void destination_open(struct destination *destination, int fd, const char *name, const struct blocking_write *blocking)
{
	*destination = (struct destination){ .fd = fd, .name = name, .blocking = blocking };
	destination->text = alloc_check(open_memstream(&destination->bytes, &destination->size));
	if (fd != STDOUT_FILENO && fd >= 0 && ftruncate(fd, 0) < 0 &&
	    errno != EINVAL) /* A device or a pipe has no length. */
		destination_fail(destination, errno);
}

bool destination_discards(const struct destination *destination)
{
	struct stat own;
	struct stat null;

	return fstat(destination->fd, &own) == 0 && S_ISCHR(own.st_mode) && stat("/dev/null", &null) == 0 &&
	       own.st_rdev == null.st_rdev;
}

/* Creates a file beside `path`, under a name that node_exporter ignores and with the umask's mode. NULL on failure. */
static FILE *create_temporary(const char *path, char **temporary, struct error *err)
{
	*temporary = alloc_format("%s.%d.tmp", path, getpid());
	if (!recording_files_check_overwrite(path, err) || !recording_files_check_overwrite(*temporary, err))
		return NULL;
	unlink(*temporary);
	FILE *file = fopen(*temporary, "wxe");

	if (!file)
		refuse_path(path, err);
	return file;
}

static void replace_file(struct destination *destination)
{
	char *temporary = NULL;
	FILE *file = create_temporary(destination->name, &temporary, &destination->failure);
	bool is_written = file && fwrite(destination->bytes, destination->size, 1, file) == 1;

	destination->has_failed = !file;
	if (file && (fclose(file) != 0 || !is_written || rename(temporary, destination->name) < 0)) {
		destination_fail(destination, errno);
		unlink(temporary);
	}
	free(temporary);
}

bool destination_flush(struct destination *destination)
{
	int cause = 0;

	fflush(destination->text);
	if (destination->size && !destination->has_failed && destination->fd == DESTINATION_REPLACE)
		replace_file(destination);
	else if (!destination->has_failed)
		cause = blocking_write_all(destination->blocking, destination->fd, destination->bytes,
		                           destination->size);
	if (cause)
		destination_fail(destination, cause);
	rewind(destination->text);
	return !destination->has_failed;
}

bool destination_close(struct destination *destination, struct error *err)
{
	destination_flush(destination);
	fclose(destination->text);
	free(destination->bytes);
	return !*destination->failure.message || error_set(err, "%s", destination->failure.message);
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

int destination_create_file(const char *path, struct error *err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		refuse_path(path, err);
	return fd;
}

int destination_open_replaceable(const char *path, struct error *err)
{
	struct stat status = { .st_mode = S_IFREG };
	char *temporary = NULL;

	/* Whoever may write to node_exporter's folder must not steer a privileged pfmtop to another file. */
	if (path && lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) {
		error_set(err, "%s is a link, which would be replaced; name the file itself", path);
		return -1;
	}
	if (!path || !*path || strcmp(path, "-") == 0 || !S_ISREG(status.st_mode))
		return destination_open_file(path, err);
	FILE *trial = create_temporary(path, &temporary, err);
	int fd = trial ? DESTINATION_REPLACE : -1;

	if (trial) {
		fclose(trial);
		unlink(temporary);
	}
	free(temporary);
	return fd;
}
