/* The SQLite file of a recording. The first failure stays, and nothing is read or written after it. */
#pragma once

#include <stdint.h>

#include "src/base/array.h"
#include "src/base/error.h"

enum {
	DATABASE_APPLICATION_ID = 0x70666d74, /* "pfmt" */
	DATABASE_FORMAT = 1,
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

	/* Only for writing. */
	bool is_writing, wants_checkpoint;
	bool keeps_log; /* After closing: a reader has kept a part of it in FILE-wal. */
	int64_t reserved_bytes;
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
bool database_is_sound(const struct database *database);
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
