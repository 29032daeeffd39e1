#include "src/store/database.h"

#include <endian.h>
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
	PAGE_BYTES = 4096,
	CHECKPOINT_PAGES = 256,
	RESERVE_BYTES = 64 << 10,
	LONGEST_VALUE = 1 << 20,
	/* A larger file is checked only where it is read. */
	LARGEST_CHECKED_AT_ONCE = 64 << 20,
	READER_PATIENCE_MS = 2000,
	WRITER_PATIENCE_MS = 600000, /* With somebody's own writes, as of an index. */
};

bool database_is_sound(const struct database *database)
{
	return !*database->failure.message;
}

static bool fail_to_write(struct database *database, int cause, const char *otherwise)
{
	return error_set(&database->failure, "cannot record in %s (%s); %s", database->name,
	                 cause ? strerror(cause) : otherwise,
	                 cause == ENOSPC || cause == EDQUOT ? "free some space, or record on another disk"
	                 : cause == EFBIG                   ? "raise ulimit -f"
	                                  : "name a new file in a local folder that you may write to");
}

bool database_expect(struct database *database, bool condition, const char *what)
{
	if (!condition && database_is_sound(database))
		error_set(&database->failure,
		          "the recording %s is damaged (%s); copy it again, together with its -wal file if it has one",
		          database->name, what);
	return database_is_sound(database);
}

static bool refuse_as_foreign(struct database *database, const char *what)
{
	return error_set(&database->failure, "%s is %s; name a file that pfmtop --record has written", database->name,
	                 what);
}

bool database_check(struct database *database, int result)
{
	int cause = result == SQLITE_FULL ? ENOSPC : errno;
	char message[160];

	if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE || !database_is_sound(database))
		return database_is_sound(database);
	bool is_the_system_s = result == SQLITE_FULL || result == SQLITE_IOERR || result == SQLITE_CANTOPEN;

	if (result != SQLITE_FULL && sqlite3_system_errno(database->handle))
		cause = sqlite3_system_errno(database->handle);
	text_copy_clean(message, sizeof message, sqlite3_errmsg(database->handle));
	if (database->is_writing)
		return fail_to_write(database, is_the_system_s ? cause : 0, message);
	if (result == SQLITE_NOTADB)
		return refuse_as_foreign(database, "not a recording");
	if (is_the_system_s || result == SQLITE_BUSY || result == SQLITE_READONLY)
		return error_set(&database->failure, "cannot read %s (%s); copy it to a local folder of your own",
		                 database->name, message);
	return database_expect(database, false, message);
}

void database_run(struct database *database, const char *sql)
{
	if (database_is_sound(database))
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

	if (!database_is_sound(database) ||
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

/* Its size, or -1 if it is not there. */
static off_t size_of_companion(const char *path, const char *suffix)
{
	char *companion = alloc_format("%s%s", path, suffix);
	struct stat status;
	off_t size = lstat(companion, &status) == 0 ? status.st_size : -1;

	free(companion);
	return size;
}

/* SQLite would take over those that a file of this name has left, with their owner and their mode. */
static bool clear_companions(struct database *database, const char *path)
{
	static const char *const suffixes[] = { "-wal", "-journal", "-shm" };

	for (size_t i = 0; i < COUNT_OF(suffixes) && database_is_sound(database); i++) {
		char *companion = alloc_format("%s%s", path, suffixes[i]);
		off_t size = size_of_companion(path, suffixes[i]);

		if (size >= 0 && ((size > 0 && strcmp(suffixes[i], "-shm") != 0) || unlink(companion) < 0))
			error_set(&database->failure,
			          "%s%s is left from an earlier recording; move it with that one, or remove it",
			          database->name, suffixes[i]);
		free(companion);
	}
	return database_is_sound(database);
}

/* Left to SQLite, they could be made by an early query of root's, and be closed to us until it hands them over. */
static void create_companions(struct database *database)
{
	static const char *const suffixes[] = { "-wal", "-shm" };

	for (size_t i = 0; i < COUNT_OF(suffixes) && database_is_sound(database); i++) {
		char *companion = alloc_format("%s%s", database->path, suffixes[i]);
		int fd = open(companion, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (fd < 0)
			fail_to_write(database, errno, NULL);
		else
			close(fd);
		free(companion);
	}
}

static int note_log_size(void *context, sqlite3 *handle, const char *schema, int pages)
{
	((struct database *)context)->wants_checkpoint = pages >= CHECKPOINT_PAGES;
	return SQLITE_OK;
}

bool database_create(struct database *database, const char *path)
{
	name_file(database, path);
	database->is_writing = true;
	database->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (database->fd < 0 && errno == EEXIST)
		return error_set(&database->failure, "%s is there already; remove it, or record in a new file",
		                 database->name);
	if (database->fd < 0 || flock(database->fd, LOCK_EX) < 0 || !(database->path = realpath(path, NULL)))
		return fail_to_write(database, errno, NULL);
	if (!clear_companions(database, path) ||
	    !database_check(database, sqlite3_open_v2(database->path, &database->handle,
	                                              SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)))
		return false;
	char *settings = alloc_format("PRAGMA page_size = %d; PRAGMA cache_size = 100; PRAGMA synchronous = NORMAL;"
	                              "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
	                              PAGE_BYTES, DATABASE_APPLICATION_ID, DATABASE_FORMAT);

	sqlite3_busy_timeout(database->handle, WRITER_PATIENCE_MS);
	sqlite3_wal_hook(database->handle, note_log_size, database);
	database_run(database, settings);
	free(settings);
	create_companions(database);
	database_run(database, "PRAGMA journal_mode = WAL");
	return database_is_sound(database);
}

void database_begin(struct database *database)
{
	database_number(database, "BEGIN IMMEDIATE", 0);
}

/* Takes the room that the log's pages will need in the file, so that a full disk cannot leave it half updated. */
static void reserve_room(struct database *database)
{
	int64_t needed = (int64_t)database_number(database, "SELECT page_count FROM pragma_page_count", 0) * PAGE_BYTES;

	if (needed <= database->reserved_bytes)
		return;
	database->reserved_bytes = needed + RESERVE_BYTES;
	if (fallocate(database->fd, FALLOC_FL_KEEP_SIZE, 0, database->reserved_bytes) < 0 &&
	    (errno == ENOSPC || errno == EDQUOT))
		fail_to_write(database, errno, NULL);
}

void database_checkpoint(struct database *database)
{
	if (!database_is_sound(database))
		return;
	int result = sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);

	if (result != SQLITE_BUSY)
		database_check(database, result);
	database->wants_checkpoint = false;
	database->reserved_bytes = 0; /* It has cut the file to its length. */
}

void database_commit(struct database *database)
{
	reserve_room(database);
	database_number(database, "COMMIT", 0);
	if (database->wants_checkpoint)
		database_checkpoint(database);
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
	sqlite3_busy_timeout(database->handle, READER_PATIENCE_MS);
	return sqlite3_exec(database->handle, first_step, NULL, NULL, NULL);
}

/* A file that was cut short needs an index of its log beside it. Where none can be made, nobody is writing. */
static bool connect_for_reading(struct database *database)
{
	int result = connect_to(database, "", "PRAGMA cell_size_check = ON; PRAGMA application_id");

	if (result == SQLITE_CANTOPEN || result == SQLITE_READONLY || result == SQLITE_IOERR)
		result = connect_to(
			database, size_of_companion(database->path, "-wal") > 0 ? "?vfs=unix-none" : "?immutable=1",
			"PRAGMA locking_mode = EXCLUSIVE; PRAGMA cell_size_check = ON; PRAGMA application_id");
	return database_check(database, result);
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
	if (!connect_for_reading(database))
		return false;
	double format = database_number(database, "PRAGMA user_version", 0);

	if (database_number(database, "PRAGMA application_id", 0) != DATABASE_APPLICATION_ID)
		return database_is_sound(database) && refuse_as_foreign(database, "another program's SQLite database");
	if (format > DATABASE_FORMAT)
		return error_set(&database->failure,
		                 "%s has format %.0f, and this pfmtop reads up to %d; replay it with a newer pfmtop",
		                 database->name, format, DATABASE_FORMAT);
	if (database_expect(database, format >= 1, "it has no format version") &&
	    status.st_size <= LARGEST_CHECKED_AT_ONCE)
		database_check(database,
		               sqlite3_exec(database->handle, "PRAGMA quick_check(1)", note_fault, database, NULL));
	return database_is_sound(database);
}

bool database_has_writer(const struct database *database)
{
	return flock(database->fd, LOCK_SH | LOCK_NB) < 0 || flock(database->fd, LOCK_UN) < 0;
}

bool database_is_recording(const char *path)
{
	const off_t place_of_id = 68;
	struct stat status;
	uint32_t id = 0;
	int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return false;
	char magic[sizeof "SQLite format 3"] = "";
	bool is_one = read(fd, magic, sizeof magic - 1) > 0 && strcmp(magic, "SQLite format 3") == 0 &&
	              pread(fd, &id, sizeof id, place_of_id) > 0 && be32toh(id) == DATABASE_APPLICATION_ID;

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
	sqlite3_exec(database->handle, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
}

void database_close(struct database *database)
{
	forget_statements(database);
	if (database->is_writing && database->handle)
		fold_log_in(database);
	sqlite3_close(database->handle);
	if (database->fd >= 0) /* Last, because closing any descriptor of a file drops SQLite's locks on it. */
		close(database->fd);
	free(database->statements.items);
	free(database->path);
	database->handle = NULL;
}
