/* The SQLite file of a recording. The first failure stays, and nothing is read or written after it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "src/base/array.h"
#include "src/model/recording_files.h"

enum {
	DATABASE_PAGE_BYTES = 4096,
	SCHEMA_FORMAT = 1,
};

struct sqlite3_stmt;

struct prepared {
	const void *owner, *purpose;
	struct sqlite3_stmt *statement;
};

struct database {
	struct sqlite3 *handle;
	char name[256]; /* For messages. */
	char *path;
	struct error failure; /* Or empty. */
	uint32_t sum; /* Of the rows that have gone by; see relation.h. */
	ARRAY(struct prepared) statements;

	int fd; /* Of the same file. A writer holds a lock on it. */

	bool lacks_log; /* It was being written, and has come without its log, so its last pages may not agree. */

	/* Only for writing. */
	bool is_writing;
	bool wants_checkpoint; /* The log has grown long. */
	bool keeps_log; /* Something is committed that only FILE-wal has. */
	int64_t reserved_bytes;
	ino_t sidecar_inodes[SIDECAR_JOURNAL]; /* The inodes of the two that SQLite has open. */
	bool is_displaced; /* The names that SQLite has for its files may be those of other files by now. */
	bool is_lost; /* `path` no longer leads to the recording. */
	bool is_overwritten; /* Nor does `fd`. */
};

/* A new file that only its owner may read. The database must not move. Close it even after a failure. */
bool database_create(struct database *database, const char *path);
/* Never changes the file. Likewise. */
bool database_open(struct database *database, const char *path);
/* A file that was written is left whole in itself, unless it has a reader. */
void database_close(struct database *database);

/* By its first bytes. It must not be open in this process. */
bool database_is_recording(const char *path);
bool database_has_writer(const struct database *database);
/* Whether the file is in write-ahead mode, as it is until its writer closes it. */
bool database_is_unclosed(const struct database *database);
bool database_ok(const struct database *database);
/* Notes the failure that SQLite's result stands for, if any. */
bool database_check(struct database *database, int result);
/* Notes damage unless the condition holds. */
bool database_expect(struct database *database, bool condition, const char *what);

void database_run(struct database *database, const char *sql);
/* The first column of the first row, or 0. The text must be a constant; ?1 is `argument`. */
double database_number(struct database *database, const char *sql, double argument);
/* Where a statement is kept from use to use; NULL at first. */
struct sqlite3_stmt **database_slot(struct database *database, const void *owner, const void *purpose);

void database_begin(struct database *database);
void database_commit(struct database *database);
/* Moves what is committed from FILE-wal to FILE, as far as readers allow. */
void database_checkpoint(struct database *database);

/* Removes the companions that SQLite has open, and no others. */
void database_remove_sidecars(struct database *database);
/* Whether the file beside the database with this suffix is the one that SQLite has open. */
bool database_has_sidecar(const struct database *database, enum sidecar sidecar);
/* Opens a displaced database anew under `path`, unless a reader holds its log. */
void database_reconnect(struct database *database);
