#include "src/store/read/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/store/schema.h"

/* The reader of each format, old or present. A format that only adds tables and columns needs no new reader. */
static const struct reader_ops *const readers[] = {
	[1] = &sql_reader,
	[2] = &sql_reader,
};

_Static_assert(COUNT_OF(readers) == SCHEMA_FORMAT + 1, "the format that is written must be the newest that is read");

enum {
	MAX_VALUE_BYTES = 1 << 20,
	MAX_CHECKED_BYTES = 8 << 20, /* A larger file is checked only where it is read. */
	READ_TIMEOUT_MS = 2000,
};

#define SETTINGS "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY; PRAGMA application_id"

/* A view of format 1 has a keyword of SQLite 3.35, for which older versions reject the whole file. */
static bool has_unknown_keyword(sqlite3 *handle)
{
	return sqlite3_libversion_number() < 3035000 &&
	       sqlite3_exec(handle, "SELECT 1 FROM sqlite_master LIMIT 0", NULL, NULL, NULL) == SQLITE_CORRUPT &&
	       strstr(sqlite3_errmsg(handle), "MATERIALIZED");
}

/* `parameters` are those of an SQLite URI. Returns SQLite's result. */
static int try_to_connect(struct database *database, const char *parameters, const char *first_sql)
{
	sqlite3_str *uri = sqlite3_str_new(NULL);

	sqlite3_str_appendall(uri, "file:");
	for (const char *c = database->path; *c; c++)
		sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*c);
	sqlite3_str_appendall(uri, parameters);
	char *text = alloc_check(sqlite3_str_finish(uri));

	database_disconnect(database);
	int result = sqlite3_open_v2(text, &database->handle,
	                             SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);

	sqlite3_free(text);
	if (result != SQLITE_OK)
		return result;
	/* The file may be anybody's, so none of its views or functions may run. */
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
	/* With this setting, SQLite opens a file that is shorter than its header says. */
	sqlite3_db_config(database->handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, database->lacks_log, NULL);
	sqlite3_busy_timeout(database->handle, READ_TIMEOUT_MS);
	result = sqlite3_exec(database->handle, first_sql, NULL, NULL, NULL);
	if (result == SQLITE_OK && has_unknown_keyword(database->handle)) /* The same setting skips such a view. */
		sqlite3_db_config(database->handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
	return result;
}

static bool connect_to_file(struct database *database, bool is_segment)
{
	bool has_writer = database_has_writer(database);
	bool has_log = recording_files_stat_sidecar(database->path, SIDECAR_WAL).st_size > 0;

	database->lacks_log = database_is_in_wal_mode(database) && !has_writer && !has_log;
	/* Otherwise SQLite would create sidecars, for which a flight recorder has made no room. */
	int result = try_to_connect(database, is_segment && database->lacks_log ? "?immutable=1" : "", SETTINGS);

	/* A file in write-ahead mode needs a -shm file. Where none can be created, nobody is writing either. */
	if ((result == SQLITE_CANTOPEN || result == SQLITE_READONLY || result == SQLITE_IOERR) &&
	    sqlite3_system_errno(database->handle) != EMFILE)
		result = try_to_connect(database, has_log ? "?vfs=unix-none" : "?immutable=1",
		                        "PRAGMA locking_mode = EXCLUSIVE;" SETTINGS);
	return database_check(database, result);
}

static int take_quick_check(void *database, int count, char **values, char **names)
{
	database_expect(database, strcmp(values[0], "ok") == 0, "its pages do not fit together");
	return 0;
}

/* Checks that the file is a recording in a known format, and sets the database's `format`. */
static bool open_database(struct recording *recording, const char *path, bool is_segment)
{
	struct database *database = &recording->database;
	struct stat status;

	database_init(database, path, false);
	if (stat(path, &status) < 0 || eaccess(path, R_OK) < 0 ||
	    (S_ISREG(status.st_mode) && !(database->path = realpath(path, NULL))))
		return error_set(&database->failure, "cannot read %s (%s); %s", database->name, strerror(errno),
		                 errno == EACCES
		                         ? "a recording is private to its owner, who can hand it over with chown"
		                         : "check the path");
	recording->is_empty = S_ISREG(status.st_mode) && status.st_size == 0;
	if (!S_ISREG(status.st_mode) || status.st_size == 0)
		return database_refuse(database, S_ISREG(status.st_mode) ? "empty" : "not a regular file");
	database->fd = open(database->path, O_RDONLY | O_CLOEXEC);
	if (database->fd < 0)
		return database_fail(database, errno, NULL);
	if (!connect_to_file(database, is_segment))
		return false;
	double format = database_number(database, "PRAGMA user_version", 0);

	if (database_number(database, "PRAGMA application_id", 0) != RECORDING_APPLICATION_ID)
		return database_ok(database) && database_refuse(database, "another program's SQLite database");
	database->format = format >= 0 && format < 1e9 ? (unsigned)format : 0;
	if (format > SCHEMA_FORMAT)
		return error_set(&database->failure,
		                 "%s has format %.0f, and this pfmtop reads up to %d; replay it with a newer pfmtop",
		                 database->name, format, SCHEMA_FORMAT);
	if (!database_expect(database, format >= 1, "it has no format version"))
		return false;
	if (is_segment && database_number(database, "SELECT count(*) FROM sqlite_master", 0) == 0 &&
	    database_ok(database)) {
		recording->is_empty = true;
		return database_refuse(database, "empty");
	}
	if (pack_is_in_file(database)) {
		pack_enable(database);
		sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, 2 * MAX_PACK_BYTES);
	}
	return status.st_size > MAX_CHECKED_BYTES || database->lacks_log || is_segment ||
	       database_check(database, sqlite3_exec(database->handle, "PRAGMA quick_check(1)", take_quick_check,
	                                             database, NULL));
}

static void begin(struct recording *recording, struct recording *whole)
{
	*recording = (struct recording){ .whole = whole, .outcome = { ENDED_BY_REQUEST, -1, .is_unknown = true } };
}

static void open_file(struct recording *recording, const char *path, bool is_segment)
{
	if (!open_database(recording, path, is_segment))
		return;
	recording->reader = readers[recording->database.format];
	recording->reader->open(recording);
	recording->is_empty = database_ok(&recording->database) && !recording->extent.intervals;
}

bool recording_open_segment(struct recording *recording, const char *path, struct recording *folder)
{
	begin(recording, folder ? folder : recording);
	open_file(recording, path, true);
	return database_ok(&recording->database) && !recording->is_empty;
}

static void open_folder(struct recording *recording, const char *path)
{
	database_init(&recording->database, path, false);
	recording->database.path = alloc_string(path);
	recording->is_folder = true;
	recording->reader = &folder_reader;
	recording->reader->open(recording);
}

bool recording_open(struct recording *recording, const char *path, struct error *err)
{
	struct database *database = &recording->database;
	struct stat status;

	begin(recording, recording);
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		open_folder(recording, path);
	else
		open_file(recording, path, false);
	*err = database->failure;
	if (!database_ok(database) || recording->extent.intervals)
		return database_ok(database);
	return error_set(err, "%s has no interval%s", database->name,
	                 recording->extent.has_end ? ", as its run ended at once; record for longer"
	                 : recording->extent.is_finished
	                         ? ", as it was cut short; if it is a copy, copy its -wal file too"
	                         : " yet; wait for the first");
}

void recording_forget_failure(struct recording *recording)
{
	*recording->database.failure.message = '\0';
	recording->database.checksum = 0;
}

void recording_clear_failure(struct recording *recording)
{
	if (!*recording->first_failure.message)
		recording->first_failure = recording->database.failure;
	recording_forget_failure(recording);
}

void recording_close(struct recording *recording)
{
	if (recording->reader)
		recording->reader->close(recording);
	vector_free_items(&recording->metrics);
	vector_free_items(&recording->known.events);
	vector_free_items(&recording->known.copies);
	key_map_free(&recording->callers);
	pack_disable(&recording->database);
	database_close(&recording->database);
}
