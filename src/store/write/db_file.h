/*
 * The file that a recording is written to: its creation, transactions and checkpoints. It is in SQLite's write-ahead
 * mode, and the log is moved into the file about once a second, so that the file alone is nearly up to date. The module
 * also notices when others move, delete or overwrite the file or its sidecars. One thread at a time may use it.
 */
#pragma once

#include "src/store/database.h"

struct db_file {
	struct database database;
	const struct file_tuning *tuning;
	bool is_in_transaction;
	ino_t sidecar_inodes[SIDECAR_JOURNAL]; /* Of the -wal and -shm files that SQLite has open. */
	bool is_displaced; /* The paths that SQLite opened may lead to other files by now. */
	bool is_lost; /* The database's `path` no longer leads to the recording. */
	bool is_overwritten; /* The file itself has been overwritten, so not even `fd` leads to the recording. */

	bool log_is_ahead; /* Something is committed that only the -wal file has. */
	bool log_is_long; /* The -wal file is so long that a checkpoint is due at once. */
	uint64_t checkpoint_ns; /* When a checkpoint was last tried. */
	uint64_t blocked_since_ns; /* Since when an open query has kept checkpoints from finishing; or 0. */
	bool has_warned_of_query;
	off_t bytes; /* The file's length after the last checkpoint. */
	off_t reserved_bytes; /* The disk space that is allocated to it. */
};

/*
 * Creates a file that only its owner may read. `file` must not move. Close it even after a failure. A segment of a
 * flight recorder spares the disk: it has small pages and fewer checkpoints, and takes no space before a commit.
 */
bool db_file_create(struct db_file *file, const char *path, unsigned format, bool is_segment);
/* Moves the log that a killed writer has left into the file at `path`, unless a query is open on it. */
void db_file_complete(const char *path);
/* Leaves the file complete without its sidecars, unless a query is open on it. */
void db_file_close(struct db_file *file);
/* Deletes the file and its sidecars. db_file_close() must still be called. */
void db_file_delete(struct db_file *file);

/* These do nothing if a transaction is open already, or if none is. */
void db_file_begin(struct db_file *file);
void db_file_commit(struct db_file *file);
/* The file's length once all that has been written is in it. */
uint64_t db_file_bytes(struct db_file *file);
/* The length of the log while an open query keeps it from being moved into the file; otherwise 0. */
uint64_t db_file_held_log_bytes(const struct db_file *file);
/* The most that a segment and its sidecars take from its next commit until the one after. */
uint64_t db_file_bytes_after_commit(struct db_file *file);
/* Moves what is committed from the log into the file, as far as open queries allow. */
void db_file_checkpoint(struct db_file *file);
/*
 * Follows a move of the file, fails the database if the file is gone, and makes a checkpoint if one is due. May fill in
 * a notice for the user. Returns when to call it again. Also call it after each commit, but never within a transaction.
 */
uint64_t db_file_maintain(struct db_file *file, struct error *notice);
