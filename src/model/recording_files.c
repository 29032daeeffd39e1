#include "src/model/recording_files.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"

enum {
	MAX_LINKS = 40,
	APPLICATION_ID_OFFSET = 68,
	WAL_INDEX_VERSION = 3007000,
};

const char *const recording_files_suffixes[SIDECAR_COUNT] = { "-wal", "-shm", "-journal" };

static uint32_t word_at(int fd, off_t offset)
{
	uint32_t word = 0;

	return pread(fd, &word, sizeof word, offset) == sizeof word ? word : 0;
}

bool recording_files_is_database(int fd)
{
	char magic[sizeof "SQLite format 3"] = "";

	return pread(fd, magic, sizeof magic - 1, 0) > 0 && strcmp(magic, "SQLite format 3") == 0 &&
	       be32toh(word_at(fd, APPLICATION_ID_OFFSET)) == RECORDING_APPLICATION_ID;
}

/* SQLite's magic numbers. The last bit of a log's number gives the byte order of its checksums. */
bool recording_files_is_sidecar(int fd, enum sidecar sidecar)
{
	uint32_t word = word_at(fd, 0);

	return sidecar == SIDECAR_WAL   ? (be32toh(word) & ~1U) == 0x377f0682
	       : sidecar == SIDECAR_SHM ? word == WAL_INDEX_VERSION
	                                : be32toh(word) == 0xd9d505f9;
}

const char *recording_files_suffix(const char *path)
{
	const char *dash = strrchr(path, '-');

	for (size_t i = 0; dash && i < SIDECAR_COUNT; i++)
		if (strcmp(dash, recording_files_suffixes[i]) == 0)
			return dash;
	return NULL;
}

char *recording_files_sidecar_path(const char *database, enum sidecar sidecar)
{
	return alloc_format("%s%s", database, recording_files_suffixes[sidecar]);
}

struct stat recording_files_stat_sidecar(const char *database, enum sidecar sidecar)
{
	char *path = recording_files_sidecar_path(database, sidecar);
	struct stat status;
	bool exists = lstat(path, &status) == 0;

	free(path);
	return exists ? status : (struct stat){ 0 };
}

/*
 * If the path has the name of a sidecar, the path of its database, for the caller to free; otherwise NULL. Links are
 * followed one by one, since writing through a dangling link would create the sidecar.
 */
static char *database_beside(const char *path)
{
	char *name = alloc_string(path);
	char target[PATH_MAX];

	for (int links = 0; !recording_files_suffix(name); links++) {
		ssize_t length = links < MAX_LINKS ? readlink(name, target, sizeof target) : -1;
		int folder_length = length > 0 && *target != '/' ? (int)(basename(name) - name) : 0;
		char *next = length > 0 ? alloc_format("%.*s%.*s", folder_length, name, (int)length, target) : NULL;

		free(name);
		if (!next)
			return NULL;
		name = next;
	}
	name[recording_files_suffix(name) - name] = '\0';
	return name;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat statuses[2];

	return stat(a, &statuses[0]) == 0 && stat(b, &statuses[1]) == 0 && statuses[0].st_dev == statuses[1].st_dev &&
	       statuses[0].st_ino == statuses[1].st_ino;
}

bool recording_files_include(const char *recording, const char *path)
{
	char *database = database_beside(path);
	bool is_included = is_same_file(recording, path) || (database && is_same_file(recording, database));

	free(database);
	return is_included;
}

/* Fails if `file` is part of a recording. It is `path` itself, or the database that `path` would be a sidecar of. */
static bool check_file(const char *file, const char *path, struct error *err)
{
	struct stat status;

	if (stat(file, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
		return true;
	int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return errno == ENOENT ||
		       error_set(err, "cannot tell whether %s is a recording (%s); %s", file, strerror(errno),
		                 errno == EMFILE ? "raise ulimit -n" : "name another file");
	bool is_database = recording_files_is_database(fd);
	bool is_sidecar = false;

	for (enum sidecar sidecar = 0; file == path && sidecar < SIDECAR_COUNT; sidecar++)
		is_sidecar |= recording_files_is_sidecar(fd, sidecar);
	close(fd);
	if (is_database && file != path)
		return error_set(err, "%s belongs to the recording %s; name another file", path, file);
	return (!is_database && !is_sidecar) ||
	       error_set(err, "%s is %s, which writing there would destroy; name another file", path,
	                 is_database ? "a recording" : "part of a recording or of another database");
}

bool recording_files_check_overwrite(const char *path, struct error *err)
{
	char *database = database_beside(path);
	bool is_safe = (!database || check_file(database, path, err)) && check_file(path, path, err);

	free(database);
	return is_safe;
}
