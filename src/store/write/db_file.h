/* Keeps the named file of a recording up to date by itself, and follows what others do to it. Zeroed at first. */
#pragma once

#include "src/store/database.h"

struct db_file {
	uint64_t due_ns; /* When db_file_run() is to be called at the latest. */
	uint64_t checkpoint_ns; /* The last attempt. */
	uint64_t behind_since_ns; /* From when on a query has kept the file from catching up; or 0. */
	off_t bytes; /* The file's length after the last checkpoint. */
	bool has_told_of_query;
};

/*
 * Call after each commit, and never within a transaction. A file that is deleted or overwritten fails the database.
 * May fill in a notice for the user.
 */
void db_file_run(struct db_file *file, struct database *database, struct error *notice);
