#include "src/store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

enum {
	CHECKPOINT_PAGES = 256,
	RESERVE_BYTES = 64 << 10,
	LONGEST_VALUE = 1 << 20,
	/* A larger file is checked only where it is read. */
	LARGEST_CHECKED_AT_ONCE = 64 << 20,
	READER_PATIENCE_MS = 2000,
	WRITER_PATIENCE_MS = 600000, /* With somebody's own writes, as of an index. */
};

bool database_ok(const struct database *database)
{
	return !*database->failure.message;
}

static bool fail_to_write(struct database *database, int cause, const char *otherwise)
{
	return error_set(&database->failure, "cannot record in %s (%s); %s", database->name,
	                 cause ? strerror(cause) : otherwise,
	                 cause == ENOSPC || cause == EDQUOT ? "free some space, or record on another disk"
	                 : cause == EFBIG                   ? "raise ulimit -f"
	                 : cause == EMFILE                  ? "raise ulimit -n"
	                                   : "name a new file in a local folder that you may write to");
}

bool database_expect(struct database *database, bool condition, const char *what)
{
	if (!condition && database_ok(database))
		error_set(&database->failure, "the recording %s is damaged (%s); copy it again, %s", database->name,
		          what,
		          database->lacks_log ? "since it was being written, with: sqlite3 FILE \"VACUUM INTO 'COPY'\""
		                              : "together with its -wal file if it has one");
	return database_ok(database);
}

static bool refuse_as_foreign(struct database *database, const char *what)
{
	return error_set(&database->failure, "%s is %s; name a file that pfmtop --record has written", database->name,
	                 what);
}

static bool fail_to_read(struct database *database, int cause, const char *otherwise)
{
	return error_set(&database->failure, "cannot read %s (%s); %s", database->name,
	                 cause == EMFILE ? strerror(cause) : otherwise,
	                 cause == EMFILE ? "raise ulimit -n" : "copy it to a local folder of your own");
}

bool database_check(struct database *database, int result)
{
	int cause = result == SQLITE_FULL ? ENOSPC : errno;
	char message[160];

	if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE || !database_ok(database))
		return database_ok(database);
	bool is_the_system_s = result == SQLITE_FULL || result == SQLITE_IOERR || result == SQLITE_CANTOPEN;

	if (result != SQLITE_FULL && sqlite3_system_errno(database->handle))
		cause = sqlite3_system_errno(database->handle);
	text_copy_clean(message, sizeof message, sqlite3_errmsg(database->handle));
	if (database->is_writing)
		return fail_to_write(database, is_the_system_s ? cause : 0, message);
	if (result == SQLITE_NOTADB)
		return refuse_as_foreign(database, "not a recording");
	if (is_the_system_s || result == SQLITE_BUSY || result == SQLITE_READONLY)
		return fail_to_read(database, is_the_system_s ? cause : 0, message);
	return database_expect(database, false, message);
}

void database_run(struct database *database, const char *sql)
{
	if (database_ok(database))
		database_check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

struct sqlite3_stmt **database_slot(struct database *database, const void *owner, const void *purpose)
{
	for (size_t i = 0; i < database->statements.count; i++)
		if (database->statements.items[i].owner == owner && database->statements.items[i].purpose == purpose)
			return &database->statements.items[i].statement;
	ARRAY_PUSH(&database->statements, (struct prepared){ owner, purpose, NULL });
	return &database->statements.items[database->statements.count - 1].statement;
}

double database_number(struct database *database, const char *sql, double argument)
{
	sqlite3_stmt **slot = database_slot(database, NULL, sql);

	if (!database_ok(database) ||
	    (!*slot && !database_check(database, sqlite3_prepare_v2(database->handle, sql, -1, slot, NULL))))
		return 0;
	if (sqlite3_bind_parameter_count(*slot))
		sqlite3_bind_double(*slot, 1, argument);
	int result = sqlite3_step(*slot);
	double number = database_check(database, result) && result == SQLITE_ROW ? sqlite3_column_double(*slot, 0) : 0;

	sqlite3_reset(*slot);
	return number;
}

static void forget_statements(struct database *database)
{
	while (database->statements.count)
		sqlite3_finalize(database->statements.items[--database->statements.count].statement);
}

static void name_file(struct database *database, const char *path)
{
	*database = (struct database){ .fd = -1 };
	text_copy_clean(database->name, sizeof database->name, path);
}

static char *companion_path(const char *path, enum sidecar sidecar)
{
	return alloc_format("%s%s", path, recording_files_suffixes[sidecar]);
}

/* Zeroed if it is not there. */
static struct stat status_of_companion(const struct database *database, enum sidecar sidecar)
{
	char *path = companion_path(database->path, sidecar);
	struct stat status;
	bool is_there = lstat(path, &status) == 0;

	free(path);
	return is_there ? status : (struct stat){ 0 };
}

bool database_has_sidecar(const struct database *database, enum sidecar sidecar)
{
	return database->sidecar_inodes[sidecar] &&
	       status_of_companion(database, sidecar).st_ino == database->sidecar_inodes[sidecar];
}

/* Whether nothing is lost with it: it is empty, or only the index of a log. */
static bool is_dispensable(const char *path, enum sidecar sidecar, off_t size)
{
	int fd = size > 0 && sidecar == SIDECAR_SHM ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	bool is_index = fd >= 0 && recording_files_is_sidecar(fd, SIDECAR_SHM);

	if (fd >= 0)
		close(fd);
	return size == 0 || is_index;
}

/* SQLite would take over those that a file of this name has left, with their owner and their mode. */
static bool clear_companions(struct database *database)
{
	static const enum sidecar order[] = { SIDECAR_WAL, SIDECAR_JOURNAL, SIDECAR_SHM };

	for (size_t i = 0; i < COUNT_OF(order) && database_ok(database); i++) {
		char *path = companion_path(database->path, order[i]);
		struct stat status = status_of_companion(database, order[i]);

		if (status.st_ino && (!is_dispensable(path, order[i], status.st_size) || unlink(path) < 0))
			error_set(&database->failure,
			          "%s%s is left from an earlier recording; move it with that one, or remove it",
			          database->name, recording_files_suffixes[order[i]]);
		free(path);
	}
	return database_ok(database);
}

/* Left to SQLite, they could be made by an early query of root's, and be closed to us until it hands them over. */
static void create_companions(struct database *database)
{
	for (enum sidecar i = 0; i < COUNT_OF(database->sidecar_inodes) && database_ok(database); i++) {
		char *path = companion_path(database->path, i);

		if (mknod(path, S_IFREG | 0600, 0) < 0)
			fail_to_write(database, errno, NULL);
		database->sidecar_inodes[i] = status_of_companion(database, i).st_ino;
		free(path);
	}
}

void database_remove_sidecars(struct database *database)
{
	for (enum sidecar i = 0; i < COUNT_OF(database->sidecar_inodes); i++) {
		char *path = companion_path(database->path, i);

		if (database_has_sidecar(database, i))
			unlink(path);
		free(path);
	}
}

static int note_log_size(void *context, sqlite3 *handle, const char *schema, int pages)
{
	struct database *database = context;

	database->keeps_log = true;
	database->wants_checkpoint = pages >= CHECKPOINT_PAGES;
	return SQLITE_OK;
}

static bool connect_for_writing(struct database *database)
{
	if (!database_check(database, sqlite3_open_v2(database->path, &database->handle,
	                                              SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)))
		return false;
	sqlite3_busy_timeout(database->handle, WRITER_PATIENCE_MS);
	sqlite3_wal_hook(database->handle, note_log_size, database);
	return true;
}

#define WRITER_SETTINGS "PRAGMA cache_size = 100; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY"

bool database_create(struct database *database, const char *path)
{
	name_file(database, path);
	database->is_writing = true;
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
		return fail_to_write(database, errno, NULL);
	if (!clear_companions(database) || !connect_for_writing(database))
		return false;
	char *settings = alloc_format("PRAGMA page_size = %d;" WRITER_SETTINGS ";"
	                              "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
	                              DATABASE_PAGE_BYTES, RECORDING_APPLICATION_ID, SCHEMA_FORMAT);

	database_run(database, settings);
	free(settings);
	create_companions(database);
	database_run(database, "PRAGMA journal_mode = WAL");
	return database_ok(database);
}

/* Keeps SQLite from deleting the companions by their old names. */
static void disconnect_displaced(struct database *database)
{
	forget_statements(database);
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_close(database->handle);
	database->handle = NULL;
}

void database_reconnect(struct database *database)
{
	sqlite3_busy_timeout(database->handle, 0);
	int result = sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);

	sqlite3_busy_timeout(database->handle, WRITER_PATIENCE_MS);
	if (result == SQLITE_BUSY || !database_check(database, result))
		return;
	if (!database_has_sidecar(database, SIDECAR_WAL) || !database_has_sidecar(database, SIDECAR_SHM))
		database_remove_sidecars(database);
	disconnect_displaced(database);
	database->is_displaced = database->keeps_log = false;
	if (connect_for_writing(database))
		database_run(database, WRITER_SETTINGS "; PRAGMA user_version"); /* Reading opens the companions. */
	for (enum sidecar i = 0; i < COUNT_OF(database->sidecar_inodes); i++)
		database->sidecar_inodes[i] = status_of_companion(database, i).st_ino;
}

void database_begin(struct database *database)
{
	database_number(database, "BEGIN IMMEDIATE", 0);
}

/* Takes the room that the log's pages will need in the file, so that a full disk cannot leave it half updated. */
static void reserve_room(struct database *database)
{
	int64_t needed =
		(int64_t)database_number(database, "SELECT page_count FROM pragma_page_count", 0) * DATABASE_PAGE_BYTES;

	if (needed <= database->reserved_bytes)
		return;
	database->reserved_bytes = needed + RESERVE_BYTES;
	if (fallocate(database->fd, FALLOC_FL_KEEP_SIZE, 0, database->reserved_bytes) < 0 &&
	    (errno == ENOSPC || errno == EDQUOT))
		fail_to_write(database, errno, NULL);
}

void database_checkpoint(struct database *database)
{
	int logged = 0;
	int moved = 0;

	if (!database_ok(database))
		return;
	int result = sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_PASSIVE, &logged, &moved);

	if (result != SQLITE_BUSY && database_check(database, result))
		database->keeps_log = moved < logged;
	database->wants_checkpoint = false;
	database->reserved_bytes = 0; /* It has cut the file to its length. */
}

void database_commit(struct database *database)
{
	reserve_room(database);
	database_number(database, "COMMIT", 0);
}

static int connect_to(struct database *database, const char *parameters, const char *first_step)
{
	sqlite3_str *uri = sqlite3_str_new(NULL);

	sqlite3_str_appendall(uri, "file:");
	for (const char *c = database->path; *c; c++)
		sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*c);
	sqlite3_str_appendall(uri, parameters);
	char *text = alloc_check(sqlite3_str_finish(uri));

	sqlite3_close(database->handle);
	int result = sqlite3_open_v2(text, &database->handle,
	                             SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);

	sqlite3_free(text);
	if (result != SQLITE_OK)
		return result;
	/* The file may be anybody's. */
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
	/* With this, SQLite opens a file that is shorter than its header says. */
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, database->lacks_log, NULL);
	sqlite3_busy_timeout(database->handle, READER_PATIENCE_MS);
	return sqlite3_exec(database->handle, first_step, NULL, NULL, NULL);
}

#define READER_SETTINGS "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY; PRAGMA application_id"

/* A file that was cut short needs an index of its log beside it. Where none can be made, nobody is writing. */
static bool connect_for_reading(struct database *database)
{
	int result = connect_to(database, "", READER_SETTINGS);

	if ((result == SQLITE_CANTOPEN || result == SQLITE_READONLY || result == SQLITE_IOERR) &&
	    sqlite3_system_errno(database->handle) != EMFILE)
		result = connect_to(database,
		                    status_of_companion(database, SIDECAR_WAL).st_size > 0 ? "?vfs=unix-none"
		                                                                           : "?immutable=1",
		                    "PRAGMA locking_mode = EXCLUSIVE;" READER_SETTINGS);
	return database_check(database, result);
}

bool database_is_unclosed(const struct database *database)
{
	const off_t place_of_mode = 18;
	const char write_ahead_mode = 2;
	char mode = 0;

	return pread(database->fd, &mode, 1, place_of_mode) == 1 && mode == write_ahead_mode;
}

static int note_fault(void *context, int count, char **values, char **names)
{
	database_expect(context, strcmp(values[0], "ok") == 0, "its pages do not fit together");
	return 0;
}

bool database_open(struct database *database, const char *path)
{
	struct stat status;

	name_file(database, path);
	if (stat(path, &status) < 0 || eaccess(path, R_OK) < 0 ||
	    (S_ISREG(status.st_mode) && !(database->path = realpath(path, NULL))))
		return error_set(&database->failure, "cannot read %s (%s); %s", database->name, strerror(errno),
		                 errno == EACCES
		                         ? "a recording is private to its owner, who can hand it over with chown"
		                         : "check the path");
	if (!S_ISREG(status.st_mode) || status.st_size == 0)
		return refuse_as_foreign(database, S_ISREG(status.st_mode) ? "empty" : "not a regular file");
	database->fd = open(database->path, O_RDONLY | O_CLOEXEC);
	if (database->fd < 0)
		return fail_to_read(database, errno, strerror(errno));
	database->lacks_log = database_is_unclosed(database) && !database_has_writer(database) &&
	                      status_of_companion(database, SIDECAR_WAL).st_size == 0;
	if (!connect_for_reading(database))
		return false;
	double format = database_number(database, "PRAGMA user_version", 0);

	if (database_number(database, "PRAGMA application_id", 0) != RECORDING_APPLICATION_ID)
		return database_ok(database) && refuse_as_foreign(database, "another program's SQLite database");
	if (format > SCHEMA_FORMAT)
		return error_set(&database->failure,
		                 "%s has format %.0f, and this pfmtop reads up to %d; replay it with a newer pfmtop",
		                 database->name, format, SCHEMA_FORMAT);
	if (database_expect(database, format >= 1, "it has no format version") &&
	    status.st_size <= LARGEST_CHECKED_AT_ONCE && !database->lacks_log)
		database_check(database,
		               sqlite3_exec(database->handle, "PRAGMA quick_check(1)", note_fault, database, NULL));
	return database_ok(database);
}

bool database_has_writer(const struct database *database)
{
	return flock(database->fd, LOCK_SH | LOCK_NB) < 0 || flock(database->fd, LOCK_UN) < 0;
}

bool database_is_recording(const char *path)
{
	struct stat status;
	int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	bool is_one = fd >= 0 && recording_files_is_database(fd);

	if (fd >= 0)
		close(fd);
	return is_one;
}

static void fold_log_in(struct database *database)
{
	int logged = 0;
	int moved = 0;

	sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
	sqlite3_busy_timeout(database->handle, READER_PATIENCE_MS);
	sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_FULL, &logged, &moved);
	database->keeps_log = moved < logged;
	sqlite3_busy_timeout(database->handle, 0);
	sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
	if (!database->is_displaced)
		sqlite3_exec(database->handle, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
}

void database_close(struct database *database)
{
	forget_statements(database);
	if (database->is_writing && database->handle && !database->is_overwritten)
		fold_log_in(database);
	/* Beside another file of this name, the log would be applied to that one. */
	if (database->is_lost)
		database_remove_sidecars(database);
	if (database->is_displaced)
		disconnect_displaced(database);
	sqlite3_close(database->handle);
	if (database->fd >= 0) /* Last, because closing any descriptor of a file drops SQLite's locks on it. */
		close(database->fd);
	free(database->statements.items);
	free(database->path);
	database->handle = NULL;
}
