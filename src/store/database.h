/*
 * The SQLite connection to a recording, as both its writer and its reader use it. One thread at a time may use it.
 *
 * Errors are sticky: the first one is kept in `failure`, and every later read or write does nothing. A caller can
 * therefore run many statements and check database_ok() once.
 */
#pragma once

#include <stdint.h>

#include "src/base/array.h"
#include "src/model/recording_files.h"

struct sqlite3_stmt;

struct cached_statement {
	const void *table, *clause; /* The cache's key: the addresses of the constants that the SQL was made from. */
	struct sqlite3_stmt *statement;
};

struct database {
	struct sqlite3 *handle;
	int fd; /* A second descriptor of the file. The writer holds flock() on it for as long as it lives. */
	char name[256]; /* The path as the user gave it, for messages. */
	char *path; /* The absolute path. */
	unsigned format; /* The file's format number. */
	bool is_writing;
	bool lacks_log; /* The file was copied in mid-run without its -wal file, so its last pages may be torn. */
	struct error failure; /* Empty while all is well. */
	uint32_t checksum; /* The sum of the checksums of the latest detail rows; see sql_table_take_checksum(). */
	uint64_t rows_written;
	ARRAY(struct cached_statement) statements;
	struct packs *packs; /* NULL unless the detail rows are in packs; pack.h sets it up and frees it. */
	const struct renumbering *renumbering; /* What is written goes through it; or NULL. */
};

/* Sets the struct up without opening anything. From here on it must not move, and must be closed. */
void database_init(struct database *database, const char *path, bool is_writing);
/* Closes only the SQLite connection. */
void database_disconnect(struct database *database);
void database_close(struct database *database);

bool database_ok(const struct database *database);
/* Records the failure that an SQLite result code stands for, if any. Returns database_ok(). */
bool database_check(struct database *database, int result);
/* Unless the condition holds, records that the file is damaged in the way that `what` says. Returns database_ok(). */
bool database_expect(struct database *database, bool condition, const char *what);
/* Records a failure to read or write, with a remedy. `cause` is an errno, or 0 to give `reason`. Returns false. */
bool database_fail(struct database *database, int cause, const char *reason);
/* Records that the file is `what` instead of a recording. Returns false. */
bool database_refuse(struct database *database, const char *what);

void database_run(struct database *database, const char *sql);
/* The cached statement for a string constant. NULL on failure. */
struct sqlite3_stmt *database_prepare(struct database *database, const char *sql);
/* The first column of the first row, or 0. `sql` must be a string constant; its ?1 is `argument`. */
double database_number(struct database *database, const char *sql, double argument);
/* The cache's place for a prepared statement, which holds NULL at first. Valid until the next call. */
struct sqlite3_stmt **database_cached(struct database *database, const void *table, const void *clause);

/* Whether a pfmtop is still recording in the file. */
bool database_has_writer(const struct database *database);
/* Whether the file is in write-ahead mode, as it is until its writer closes it. */
bool database_is_in_wal_mode(const struct database *database);
/* Whether a file's first bytes are those of a recording. The file must not be open in this process. */
bool database_is_recording(const char *path);
