#include "src/store/write/folder_space.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "src/base/u64.h"

/* Whichever is more: its length, or its share of the disk. */
static uint64_t bytes_of(struct stat status)
{
	return max_u64((uint64_t)status.st_size, 512 * (uint64_t)status.st_blocks);
}

static bool is_still_there(const struct folder_space *space)
{
	struct stat own;
	struct stat named;

	return fstat(space->fd, &own) == 0 && stat(space->path, &named) == 0 && own.st_dev == named.st_dev &&
	       own.st_ino == named.st_ino;
}

static bool lock(struct folder_space *space, struct error *err)
{
	const char *path = space->path;
	int fd = -1;

	if (mkdir(path, 0700) == 0)
		space->is_created = true;
	else if (errno != EEXIST)
		return error_set(err, "cannot create the folder %s (%s); %s", path, strerror(errno),
		                 errno == ENOENT                      ? "create the one above it first"
		                 : errno == ENOSPC || errno == EDQUOT ? "free some space, or record on another disk"
		                                                      : "name one where you may write");
	if ((fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) {
		if (space->fd >= 0)
			close(space->fd);
		space->fd = fd;
		return true;
	}
	if (errno == ENOTDIR)
		error_set(err, "--keep records in a folder, and %s is a file; name a folder", path);
	else if (errno == EWOULDBLOCK)
		error_set(err, "another pfmtop is recording in %s; end that one, or name another folder", path);
	else
		error_set(err, "cannot record in %s (%s); %s", path, strerror(errno),
		          errno == EMFILE ? "raise ulimit -n" : "name a local folder of your own");
	if (fd >= 0)
		close(fd);
	return false;
}

/* A segment is still empty if its recorder was killed just after creating it. */
static bool is_segment(const char *path, struct stat *status)
{
	return lstat(path, status) == 0 && S_ISREG(status->st_mode) &&
	       (status->st_size == 0 || database_is_recording(path));
}

static bool add_if_segment(struct folder_space *space, const struct segment_name *name, struct error *err)
{
	char *path = folder_segment_path(space->path, name);
	struct stat status;
	bool is_hidden =
		lstat(path, &status) == 0 && S_ISREG(status.st_mode) && eaccess(path, R_OK) < 0 && errno == EACCES;

	if (is_hidden) {
		error_set(err,
		          "%s has another user's segments, which could not be kept to the bound; hand them over with "
		          "chown -R, or name another folder",
		          space->path);
	} else if (is_segment(path, &status)) {
		db_file_complete(path);
		lstat(path, &status);
		struct kept_segment segment = { *name, bytes_of(status) };

		for (enum sidecar sidecar = 0; sidecar < SIDECAR_COUNT; sidecar++)
			segment.bytes += bytes_of(recording_files_stat_sidecar(path, sidecar));
		ARRAY_PUSH(&space->segments, segment);
		space->bytes += segment.bytes;
	}
	free(path);
	return !is_hidden;
}

bool folder_space_claim(struct folder_space *space, struct error *err)
{
	const uint64_t folder_growth_bytes = 4096;
	struct segment_names names = { 0 };
	struct stat status;

	if (!is_still_there(space) && !lock(space, err))
		return false;
	if (fstat(space->fd, &status) < 0 || !folder_list(space->path, &names))
		return error_set(err, "cannot list %s (%s); %s", space->path, strerror(errno),
		                 errno == EMFILE ? "raise ulimit -n" : "name a local folder of your own");
	space->segments.count = 0;
	space->bytes = bytes_of(status) + folder_growth_bytes;
	bool is_ours = true;

	for (size_t i = 0; is_ours && i < names.all.count; i++)
		is_ours = add_if_segment(space, &names.all.items[i], err);
	space->last_name = names.all.count ? names.all.items[names.all.count - 1] : (struct segment_name){ 0 };
	free(names.all.items);
	return is_ours;
}

void folder_space_release(struct folder_space *space)
{
	if (space->fd >= 0)
		close(space->fd);
	free(space->segments.items);
}

/* The sidecars go first, so that a kill cannot leave one without its segment. */
static bool delete_segment(struct folder_space *space, size_t position, struct error *err)
{
	struct kept_segment *segment = &space->segments.items[position];
	char *path = folder_segment_path(space->path, &segment->name);
	bool is_ours = is_segment(path, &(struct stat){ 0 }); /* Somebody may have put another file in its place. */

	for (enum sidecar sidecar = 0; is_ours && sidecar < SIDECAR_COUNT; sidecar++) {
		char *sidecar_path = recording_files_sidecar_path(path, sidecar);

		unlink(sidecar_path);
		free(sidecar_path);
	}
	bool is_gone =
		!is_ours || unlink(path) == 0 || errno == ENOENT ||
		error_set(err, "cannot delete %s (%s), which --keep calls for; delete it, or name another folder", path,
	                  strerror(errno));

	free(path);
	if (!is_gone)
		return false;
	space->bytes -= segment->bytes;
	memmove(segment, segment + 1, (--space->segments.count - position) * sizeof *segment);
	return true;
}

bool folder_space_make_room(struct folder_space *space, uint64_t bytes, struct error *err)
{
	uint64_t bound = space->retention.bytes;

	while (space->segments.count && bound && space->bytes + bytes > bound)
		if (!delete_segment(space, 0, err))
			return false;
	return true;
}

/* Each segment is judged by its own time, since the clock may have been wrong for some. */
bool folder_space_expire(struct folder_space *space, double time, struct error *err)
{
	double oldest_time = time - (double)space->retention.ns / NS_PER_SECOND;

	for (size_t i = 0; space->retention.ns && i < space->segments.count;) {
		if (space->segments.items[i].name.time >= oldest_time)
			i++;
		else if (!delete_segment(space, i, err))
			return false;
	}
	return true;
}

bool folder_space_delete_last(struct folder_space *space, struct error *err)
{
	return delete_segment(space, space->segments.count - 1, err) && folder_space_claim(space, err);
}
