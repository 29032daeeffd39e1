#include "src/store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "src/base/text.h"

void database_init(struct database *database, const char *path, bool is_writing)
{
	*database = (struct database){ .fd = -1, .is_writing = is_writing };
	text_copy_clean(database->name, sizeof database->name, path);
}

void database_disconnect(struct database *database)
{
	while (database->statements.count)
		sqlite3_finalize(database->statements.items[--database->statements.count].statement);
	sqlite3_close(database->handle);
	database->handle = NULL;
}

void database_close(struct database *database)
{
	database_disconnect(database);
	if (database->fd >= 0) /* Last, because closing any descriptor of a file drops SQLite's locks on it. */
		close(database->fd);
	free(database->statements.items);
	free(database->path);
}

bool database_ok(const struct database *database)
{
	return !*database->failure.message;
}

bool database_fail(struct database *database, int cause, const char *reason)
{
	const char *remedy = cause == EMFILE                      ? "raise ulimit -n"
	                     : !database->is_writing              ? "copy it to a local folder of your own"
	                     : cause == ENOSPC || cause == EDQUOT ? "free some space, or record on another disk"
	                     : cause == EFBIG                     ? "raise ulimit -f"
	                                      : "name a new file in a local folder that you may write to";

	return error_set(&database->failure, "cannot %s %s (%s); %s", database->is_writing ? "record in" : "read",
	                 database->name, cause ? strerror(cause) : reason, remedy);
}

bool database_refuse(struct database *database, const char *what)
{
	return error_set(&database->failure, "%s is %s; name a file that pfmtop --record has written", database->name,
	                 what);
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

bool database_check(struct database *database, int result)
{
	int cause = result == SQLITE_FULL ? ENOSPC : errno;
	char message[160];

	if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE || !database_ok(database))
		return database_ok(database);
	bool is_system_error = result == SQLITE_FULL || result == SQLITE_IOERR || result == SQLITE_CANTOPEN;

	if (result != SQLITE_FULL && sqlite3_system_errno(database->handle))
		cause = sqlite3_system_errno(database->handle);
	text_copy_clean(message, sizeof message, sqlite3_errmsg(database->handle));
	if (database->is_writing)
		return database_fail(database, is_system_error ? cause : 0, message);
	if (result == SQLITE_NOTADB)
		return database_refuse(database, "not a recording");
	if (is_system_error || result == SQLITE_BUSY || result == SQLITE_READONLY)
		return database_fail(database, is_system_error && cause == EMFILE ? EMFILE : 0, message);
	return database_expect(database, false, message);
}

void database_run(struct database *database, const char *sql)
{
	if (database_ok(database))
		database_check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

struct sqlite3_stmt **database_cached(struct database *database, const void *table, const void *clause)
{
	for (size_t i = 0; i < database->statements.count; i++)
		if (database->statements.items[i].table == table && database->statements.items[i].clause == clause)
			return &database->statements.items[i].statement;
	ARRAY_PUSH(&database->statements, (struct cached_statement){ table, clause, NULL });
	return &database->statements.items[database->statements.count - 1].statement;
}

sqlite3_stmt *database_prepare(struct database *database, const char *sql)
{
	sqlite3_stmt **cached = database_cached(database, NULL, sql);

	if (database_ok(database) && !*cached)
		database_check(database, sqlite3_prepare_v2(database->handle, sql, -1, cached, NULL));
	return database_ok(database) ? *cached : NULL;
}

double database_number(struct database *database, const char *sql, double argument)
{
	sqlite3_stmt *statement = database_prepare(database, sql);

	if (!statement)
		return 0;
	if (sqlite3_bind_parameter_count(statement))
		sqlite3_bind_double(statement, 1, argument);
	int result = sqlite3_step(statement);
	double number =
		database_check(database, result) && result == SQLITE_ROW ? sqlite3_column_double(statement, 0) : 0;

	sqlite3_reset(statement);
	return number;
}

bool database_has_writer(const struct database *database)
{
	return flock(database->fd, LOCK_SH | LOCK_NB) < 0 || flock(database->fd, LOCK_UN) < 0;
}

bool database_is_in_wal_mode(const struct database *database)
{
	const off_t write_version_offset = 18; /* In SQLite's file header. */
	const char wal_version = 2;
	char version = 0;

	return pread(database->fd, &version, 1, write_version_offset) == 1 && version == wal_version;
}

bool database_is_recording(const char *path)
{
	struct stat status;
	int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	bool is_recording = fd >= 0 && recording_files_is_database(fd);

	if (fd >= 0)
		close(fd);
	return is_recording;
}
