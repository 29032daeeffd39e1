/* Tells the files of a recording from all others, so that nothing is written over one. */
#pragma once

#include "src/base/error.h"

enum {
	RECORDING_APPLICATION_ID = 0x70666d74, /* "pfmt", in SQLite's header. */
};

/* Those that SQLite keeps beside a database. */
enum sidecar {
	SIDECAR_WAL,
	SIDECAR_SHM,
	SIDECAR_JOURNAL,
	SIDECAR_COUNT,
};

extern const char *const recording_files_suffixes[SIDECAR_COUNT];

/* By the first bytes of an open file. */
bool recording_files_is_database(int fd);
bool recording_files_is_sidecar(int fd, enum sidecar sidecar);
/* The companion's suffix with which the path ends, or NULL. */
const char *recording_files_suffix(const char *path);

/* Whether the path, or where its links lead, is this recording or the name of one of its companions. Opens nothing. */
bool recording_files_include(const char *recording, const char *path);
/*
 * False if writing to the path could destroy a part of any recording. Do not pass one that this process has open:
 * closing a file drops SQLite's locks on it.
 */
bool recording_files_check_overwrite(const char *path, struct error *err);
