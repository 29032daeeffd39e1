#include "src/store/write/db_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"

/* A checkpoint waits for the disk, so there is about one a second: just under, to follow each interval of that length.
 */
static const uint64_t checkpoint_period_ns = 900 * NS_PER_MS;
static const uint64_t idle_period_ns = 1500 * NS_PER_MS;
static const uint64_t longest_lag_ns = 2 * NS_PER_SECOND;

static void lose(struct database *database, const char *fate)
{
	error_set(&database->failure, "the recording %s was %s, so it has ended; start pfmtop again to record more",
	          database->name, fate);
	database->is_lost = database->is_displaced = true;
}

/* Only SQLite's VACUUM would shorten it without harm, and that lowers the count of pages too. */
static bool is_overwritten(const struct db_file *file, struct database *database, off_t bytes)
{
	return !recording_files_is_database(database->fd) || !database_is_unclosed(database) ||
	       (bytes < file->bytes &&
	        (double)bytes < database_number(database, "PRAGMA page_count", 0) * DATABASE_PAGE_BYTES);
}

static bool has_left(const char *path, const struct stat *own)
{
	struct stat named;

	return lstat(path, &named) < 0 ? errno == ENOENT || errno == ENOTDIR
	                               : named.st_dev != own->st_dev || named.st_ino != own->st_ino;
}

/* Whether SQLite would apply a log to the file that is not the file's own. */
static bool has_foreign_log(const struct database *database, const char *path)
{
	char *log = alloc_format("%s%s", path, recording_files_suffixes[SIDECAR_WAL]);
	struct stat status;
	bool is_foreign = lstat(log, &status) == 0 && status.st_size > 0 &&
	                  status.st_ino != database->sidecar_inodes[SIDECAR_WAL];

	free(log);
	return is_foreign;
}

static void move_companions(const struct database *database, const char *path)
{
	for (enum sidecar i = 0; i < COUNT_OF(database->sidecar_inodes); i++) {
		char *from = alloc_format("%s%s", database->path, recording_files_suffixes[i]);
		char *to = alloc_format("%s%s", path, recording_files_suffixes[i]);

		if (database_has_sidecar(database, i) && rename(from, to) < 0)
			unlink(from); /* It stays open, and a checkpoint follows. */
		free(from);
		free(to);
	}
}

static void follow_move(struct database *database, const struct stat *own, struct error *notice)
{
	char *link = alloc_format("/proc/self/fd/%d", database->fd);
	char *path = realpath(link, NULL);

	if (!path || has_left(path, own)) {
		lose(database, access(database->path, F_OK) == 0 ? "replaced by another file"
		                                                 : "deleted, or moved to another file system");
	} else if (has_foreign_log(database, path)) {
		lose(database, "moved beside another one's -wal file, which must be taken away before it is opened");
	} else {
		error_set(notice, "%s was moved; the recording goes on in %s", database->name, path);
		move_companions(database, path);
		free(database->path);
		database->path = alloc_string(path);
		database->is_displaced = true;
		text_copy_clean(database->name, sizeof database->name, path);
	}
	free(path);
	free(link);
}

static void check_files(const struct db_file *file, struct database *database, struct error *notice)
{
	struct stat own;

	if (fstat(database->fd, &own) < 0)
		return;
	database->is_overwritten = is_overwritten(file, database, own.st_size);
	if (database->is_overwritten)
		lose(database, "overwritten");
	else if (has_left(database->path, &own))
		follow_move(database, &own, notice);
	else if (access(database->path, F_OK) == 0)
		database->is_displaced |=
			!database_has_sidecar(database, SIDECAR_WAL) || !database_has_sidecar(database, SIDECAR_SHM);
	if (database->is_displaced && database_ok(database))
		database_reconnect(database);
}

static void catch_up(struct db_file *file, struct database *database, struct error *notice)
{
	struct stat own;

	file->checkpoint_ns = clock_now();
	database_checkpoint(database);
	file->bytes = fstat(database->fd, &own) == 0 ? own.st_size : 0;
	if (!database->keeps_log || !file->behind_since_ns)
		file->behind_since_ns = database->keeps_log ? file->checkpoint_ns : 0;
	if (!file->behind_since_ns || file->checkpoint_ns - file->behind_since_ns < longest_lag_ns ||
	    file->has_told_of_query || *notice->message)
		return;
	file->has_told_of_query = true;
	error_set(
		notice,
		"while a query is open, SQLite keeps the newer part of the recording in %s-wal; end the query, or copy "
		"both files",
		database->name);
}

void db_file_run(struct db_file *file, struct database *database, struct error *notice)
{
	if (!database->is_lost)
		check_files(file, database, notice);
	if (database->wants_checkpoint ||
	    (database->keeps_log && clock_now() >= file->checkpoint_ns + checkpoint_period_ns))
		catch_up(file, database, notice);
	file->due_ns = database->keeps_log ? file->checkpoint_ns + checkpoint_period_ns : clock_now() + idle_period_ns;
}
