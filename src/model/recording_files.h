/*
 * Recognises the files of a recording, so that no report or config is ever written over one. A recording is an SQLite
 * database and up to three sidecars, which SQLite keeps beside it: FILE-wal, FILE-shm and FILE-journal.
 */
#pragma once

#include <sys/stat.h>

#include "src/base/error.h"

enum {
	RECORDING_APPLICATION_ID = 0x70666d74, /* "pfmt", in SQLite's header. */
};

enum sidecar {
	SIDECAR_WAL, /* The write-ahead log. */
	SIDECAR_SHM, /* The log's index. */
	SIDECAR_JOURNAL, /* The rollback journal. */
	SIDECAR_COUNT,
};

extern const char *const recording_files_suffixes[SIDECAR_COUNT];

/* These tell from an open file's first bytes whether it is a recording's database, or that sidecar. */
bool recording_files_is_database(int fd);
bool recording_files_is_sidecar(int fd, enum sidecar sidecar);
/* The sidecar suffix that the path ends in, or NULL. */
const char *recording_files_suffix(const char *path);
/* The path of a database's sidecar, for the caller to free. */
char *recording_files_sidecar_path(const char *database, enum sidecar sidecar);
/* What lstat() says of a database's sidecar; all zero if there is none. */
struct stat recording_files_stat_sidecar(const char *database, enum sidecar sidecar);

/* Whether `path`, or where its links lead, is this recording or has the name of one of its sidecars. Opens nothing. */
bool recording_files_include(const char *recording, const char *path);
/*
 * Fails if writing to the path could destroy a part of any recording. Do not pass a recording that this process has
 * open: closing a file drops SQLite's locks on it.
 */
bool recording_files_check_overwrite(const char *path, struct error *err);
