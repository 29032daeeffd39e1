#include "src/store/write/db_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/u64.h"

enum {
	RESERVE_BYTES = 64 << 10,
	WRITE_TIMEOUT_MS = 600000, /* For a user's own writes, such as a new index. */
	CLOSE_TIMEOUT_MS = 2000, /* For open queries. */
};

static const uint64_t idle_period_ns = 1500 * NS_PER_MS;
static const uint64_t blocked_warning_ns = 2 * NS_PER_SECOND;

struct file_tuning {
	int page_bytes, long_log_pages;
	uint64_t checkpoint_period_ns; /* A checkpoint waits for the disk. */
	const char *settings;
};

#define SETTINGS "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; "

/* The period is just under a second, to follow each interval of 1 s. */
static const struct file_tuning for_file = { 4096, 256, 900 * NS_PER_MS, SETTINGS "PRAGMA cache_size = 100" };
static const struct file_tuning for_segment = { 1024, 128, 10 * NS_PER_SECOND,
	                                        SETTINGS "PRAGMA cache_size = 40; PRAGMA cache_spill = OFF" };

/* Whether the file under the sidecar's name is the one that SQLite has open. */
static bool owns_sidecar(const struct db_file *file, enum sidecar sidecar)
{
	return file->sidecar_inodes[sidecar] &&
	       recording_files_stat_sidecar(file->database.path, sidecar).st_ino == file->sidecar_inodes[sidecar];
}

static bool owns_sidecars(const struct db_file *file)
{
	return owns_sidecar(file, SIDECAR_WAL) && owns_sidecar(file, SIDECAR_SHM);
}

/* Moves our sidecars to the database at `path`. Unlinks them if it is NULL or that fails; SQLite keeps them open. */
static void move_sidecars(const struct db_file *file, const char *path)
{
	for (enum sidecar i = 0; i < COUNT_OF(file->sidecar_inodes); i++) {
		char *from = recording_files_sidecar_path(file->database.path, i);
		char *to = path ? recording_files_sidecar_path(path, i) : NULL;

		if (owns_sidecar(file, i) && (!to || rename(from, to) < 0))
			unlink(from);
		free(from);
		free(to);
	}
}

/* Whether nothing is lost with a sidecar: it is empty, or only the index of a log. */
static bool is_dispensable(const char *path, enum sidecar sidecar, off_t size)
{
	int fd = size > 0 && sidecar == SIDECAR_SHM ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	bool is_index = fd >= 0 && recording_files_is_sidecar(fd, SIDECAR_SHM);

	if (fd >= 0)
		close(fd);
	return size == 0 || is_index;
}

/* SQLite would take over the sidecars that an earlier file of this name has left, with their owner and their mode. */
static bool remove_stale_sidecars(struct database *database)
{
	static const enum sidecar order[] = { SIDECAR_WAL, SIDECAR_JOURNAL, SIDECAR_SHM };

	for (size_t i = 0; i < COUNT_OF(order) && database_ok(database); i++) {
		char *path = recording_files_sidecar_path(database->path, order[i]);
		struct stat status = recording_files_stat_sidecar(database->path, order[i]);

		if (status.st_ino && (!is_dispensable(path, order[i], status.st_size) || unlink(path) < 0))
			error_set(&database->failure,
			          "%s%s is left from an earlier recording; move it with that one, or remove it",
			          database->name, recording_files_suffixes[order[i]]);
		free(path);
	}
	return database_ok(database);
}

/* If this were left to SQLite, an early query by root could create the sidecars, and lock us out for a moment. */
static void create_sidecars(struct db_file *file)
{
	for (enum sidecar i = 0; i < COUNT_OF(file->sidecar_inodes) && database_ok(&file->database); i++) {
		char *path = recording_files_sidecar_path(file->database.path, i);

		if (mknod(path, S_IFREG | 0600, 0) < 0)
			database_fail(&file->database, errno, NULL);
		file->sidecar_inodes[i] = recording_files_stat_sidecar(file->database.path, i).st_ino;
		free(path);
	}
}

static int after_commit(void *context, sqlite3 *handle, const char *schema, int log_pages)
{
	struct db_file *file = context;

	file->log_is_ahead = true;
	file->log_is_long = log_pages >= file->tuning->long_log_pages;
	return SQLITE_OK;
}

static bool connect_to_file(struct db_file *file)
{
	struct database *database = &file->database;

	if (!database_check(database, sqlite3_open_v2(database->path, &database->handle,
	                                              SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)))
		return false;
	sqlite3_busy_timeout(database->handle, WRITE_TIMEOUT_MS);
	sqlite3_wal_hook(database->handle, after_commit, file);
	return true;
}

bool db_file_create(struct db_file *file, const char *path, unsigned format, bool is_segment)
{
	struct database *database = &file->database;

	*file = (struct db_file){ .tuning = is_segment ? &for_segment : &for_file };
	database_init(database, path, true);
	database->format = format;
	if (recording_files_suffix(path))
		return error_usage(
			&database->failure,
			"SQLite would take %s for a part of another database; give a name that does not end in %s",
			database->name, recording_files_suffix(path));
	database->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (database->fd < 0 && errno == EEXIST)
		return error_set(&database->failure, "%s is there already; remove it, or record in a new file",
		                 database->name);
	if (database->fd < 0 || flock(database->fd, LOCK_EX) < 0 || !(database->path = realpath(path, NULL)))
		return database_fail(database, errno, NULL);
	if (!remove_stale_sidecars(database) || !connect_to_file(file))
		return false;
	char *settings =
		alloc_format("PRAGMA page_size = %d; %s;"
	                     "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %u; COMMIT",
	                     file->tuning->page_bytes, file->tuning->settings, RECORDING_APPLICATION_ID, format);

	database_run(database, settings);
	free(settings);
	create_sidecars(file);
	database_run(database, "PRAGMA journal_mode = WAL");
	return database_ok(database);
}

void db_file_begin(struct db_file *file)
{
	if (!file->is_in_transaction)
		database_number(&file->database, "BEGIN IMMEDIATE", 0);
	file->is_in_transaction = true;
}

uint64_t db_file_bytes(struct db_file *file)
{
	return (uint64_t)(database_number(&file->database, "PRAGMA page_count", 0) * file->tuning->page_bytes);
}

uint64_t db_file_held_log_bytes(const struct db_file *file)
{
	return file->blocked_since_ns ? (uint64_t)recording_files_stat_sidecar(file->database.path, SIDECAR_WAL).st_size
	                              : 0;
}

/* Each page that has changed is still in SQLite's cache, where it takes more room than it will in the log. */
uint64_t db_file_bytes_after_commit(struct db_file *file)
{
	const uint64_t index_step_bytes = 32
	                                  << 10; /* The -shm file has such a step for every 4,000 pages in the log. */
	const uint64_t rounding_bytes = 16 << 10;
	const struct database *database = &file->database;
	int cached_bytes = 0;

	if (!database_ok(database))
		return 0;
	sqlite3_db_status(database->handle, SQLITE_DBSTATUS_CACHE_USED, &cached_bytes, &(int){ 0 }, false);
	uint64_t log_bytes =
		(uint64_t)recording_files_stat_sidecar(database->path, SIDECAR_WAL).st_size + (uint64_t)cached_bytes;

	return db_file_bytes(file) + RESERVE_BYTES + log_bytes + log_bytes / 100 + index_step_bytes + rounding_bytes;
}

/* First allocates the space that the checkpoint will need, so that a full disk cannot leave the file half updated. */
void db_file_commit(struct db_file *file)
{
	if (!file->is_in_transaction)
		return;
	off_t needed = (off_t)db_file_bytes(file);

	file->is_in_transaction = false;
	if (needed > file->reserved_bytes) {
		file->reserved_bytes = needed + RESERVE_BYTES;
		if (fallocate(file->database.fd, FALLOC_FL_KEEP_SIZE, 0, file->reserved_bytes) < 0 &&
		    (errno == ENOSPC || errno == EDQUOT))
			database_fail(&file->database, errno, NULL);
	}
	database_number(&file->database, "COMMIT", 0);
}

void db_file_checkpoint(struct db_file *file)
{
	struct database *database = &file->database;
	int logged = 0;
	int moved = 0;

	if (!database_ok(database))
		return;
	int result = sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_PASSIVE, &logged, &moved);

	if (result != SQLITE_BUSY && database_check(database, result))
		file->log_is_ahead = moved < logged;
	file->log_is_long = false;
	file->reserved_bytes = 0; /* SQLite has truncated the file to its length. */
}

/* Checkpoints and truncates the log, without waiting for open queries. Returns SQLite's result. */
static int empty_log(struct db_file *file)
{
	sqlite3_busy_timeout(file->database.handle, 0);
	return sqlite3_wal_checkpoint_v2(file->database.handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

/* Keeps SQLite from deleting the sidecars by their old names when the connection closes. */
static void disarm_close(struct db_file *file)
{
	sqlite3_db_config(file->database.handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

/* Opens a displaced file again under its present path. While a query holds its log, that has to wait. */
static void reconnect(struct db_file *file)
{
	struct database *database = &file->database;
	int result = empty_log(file);

	sqlite3_busy_timeout(database->handle, WRITE_TIMEOUT_MS);
	if (result == SQLITE_BUSY || !database_check(database, result))
		return;
	if (!owns_sidecars(file))
		move_sidecars(file, NULL);
	disarm_close(file);
	database_disconnect(database);
	file->is_displaced = file->log_is_ahead = false;
	if (connect_to_file(file))
		database_run(database, file->tuning->settings);
	database_run(database, "PRAGMA user_version"); /* Reading opens the sidecars. */
	for (enum sidecar i = 0; i < COUNT_OF(file->sidecar_inodes); i++)
		file->sidecar_inodes[i] = recording_files_stat_sidecar(database->path, i).st_ino;
}

static void give_up(struct db_file *file, const char *what_happened)
{
	error_set(&file->database.failure,
	          "the recording %s was %s, so it has ended; start pfmtop again to record more", file->database.name,
	          what_happened);
	file->is_lost = file->is_displaced = true;
}

/* Whether the path has stopped naming the file whose status is `own`. */
static bool has_left(const char *path, const struct stat *own)
{
	struct stat named;

	return lstat(path, &named) < 0 ? errno == ENOENT || errno == ENOTDIR
	                               : named.st_dev != own->st_dev || named.st_ino != own->st_ino;
}

static void follow_move(struct db_file *file, const struct stat *own, struct error *notice)
{
	struct database *database = &file->database;
	char *link = alloc_format("/proc/self/fd/%d", database->fd);
	char *path = realpath(link, NULL);
	struct stat log = path ? recording_files_stat_sidecar(path, SIDECAR_WAL) : (struct stat){ 0 };

	if (!path || has_left(path, own)) {
		give_up(file, access(database->path, F_OK) == 0 ? "replaced by another file"
		                                                : "deleted, or moved to another file system");
	} else if (log.st_size > 0 && log.st_ino != file->sidecar_inodes[SIDECAR_WAL]) {
		give_up(file, "moved beside another one's -wal file, which must be taken away before it is opened");
	} else {
		error_set(notice, "%s was moved; the recording goes on in %s", database->name, path);
		move_sidecars(file, path);
		free(database->path);
		database->path = alloc_string(path);
		file->is_displaced = true;
		text_copy_clean(database->name, sizeof database->name, path);
	}
	free(path);
	free(link);
}

static void check_files(struct db_file *file, struct error *notice)
{
	struct database *database = &file->database;
	struct stat own;

	if (fstat(database->fd, &own) < 0)
		return;
	/* Only SQLite's VACUUM shortens the file without harm, and that lowers the count of pages too. */
	file->is_overwritten = !recording_files_is_database(database->fd) || !database_is_in_wal_mode(database) ||
	                       (own.st_size < file->bytes && own.st_size < (off_t)db_file_bytes(file));
	if (file->is_overwritten)
		give_up(file, "overwritten");
	else if (has_left(database->path, &own))
		follow_move(file, &own, notice);
	else if (access(database->path, F_OK) == 0)
		file->is_displaced |= !owns_sidecars(file);
	if (file->is_displaced && database_ok(database))
		reconnect(file);
}

static void checkpoint_or_warn(struct db_file *file, struct error *notice)
{
	struct stat own;

	file->checkpoint_ns = clock_now();
	db_file_checkpoint(file);
	file->bytes = fstat(file->database.fd, &own) == 0 ? own.st_size : 0;
	if (!file->log_is_ahead || !file->blocked_since_ns)
		file->blocked_since_ns = file->log_is_ahead ? file->checkpoint_ns : 0;
	if (!file->blocked_since_ns || file->checkpoint_ns - file->blocked_since_ns < blocked_warning_ns ||
	    file->has_warned_of_query || *notice->message)
		return;
	file->has_warned_of_query = true;
	error_set(notice,
	          "while a query is open, SQLite keeps the newer part of the recording in %s-wal; "
	          "end the query, or copy both files",
	          file->database.name);
}

uint64_t db_file_maintain(struct db_file *file, struct error *notice)
{
	if (!file->is_lost)
		check_files(file, notice);
	if (file->log_is_long ||
	    (file->log_is_ahead && clock_now() >= file->checkpoint_ns + file->tuning->checkpoint_period_ns))
		checkpoint_or_warn(file, notice);
	return min_u64(file->log_is_ahead ? file->checkpoint_ns + file->tuning->checkpoint_period_ns : UINT64_MAX,
	               clock_now() + idle_period_ns);
}

static void leave_wal_mode(struct db_file *file)
{
	sqlite3 *handle = file->database.handle;
	int logged = 0;
	int moved = 0;

	sqlite3_exec(handle, "ROLLBACK", NULL, NULL, NULL);
	sqlite3_busy_timeout(handle, CLOSE_TIMEOUT_MS);
	sqlite3_wal_checkpoint_v2(handle, NULL, SQLITE_CHECKPOINT_FULL, &logged, &moved);
	file->log_is_ahead = moved < logged;
	empty_log(file);
	if (!file->is_displaced)
		sqlite3_exec(handle, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
}

void db_file_delete(struct db_file *file)
{
	file->is_lost = file->is_displaced = file->database.path && unlink(file->database.path) == 0;
}

void db_file_close(struct db_file *file)
{
	if (file->database.handle && !file->is_overwritten)
		leave_wal_mode(file);
	if (file->is_lost) /* SQLite would apply the log to the next file of this name. */
		move_sidecars(file, NULL);
	if (file->database.handle && file->is_displaced)
		disarm_close(file);
	database_close(&file->database);
}

void db_file_complete(const char *path)
{
	sqlite3 *handle = NULL;

	if (recording_files_stat_sidecar(path, SIDECAR_WAL).st_ino &&
	    sqlite3_open_v2(path, &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK)
		sqlite3_exec(handle, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
	sqlite3_close(handle);
}
