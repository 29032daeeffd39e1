/*
 * Opens binaries as soon as they are mapped, and keeps them open for a few seconds. Samples are analysed a moment after
 * they are taken, when a short program may have exited and its file may be deleted, or out of reach in another root.
 * The keeper has a thread of its own, since the collector must not touch a file system and the analyser may be behind.
 */
#pragma once

#include "src/symbols/mapped_file.h"

struct file_keeper;

/* The root directory of the process that has mapped a kept file. */
struct kept_root {
	bool is_foreign; /* It is not pfmtop's own. */
	int fd; /* For the caller to close; HOST_ROOT if it is not foreign, or is gone. */
};

/* The thread starts with the first file. */
struct file_keeper *file_keeper_create(void);
/* Does not wait: a thread that is stuck on a file system frees the keeper if it ever returns. */
void file_keeper_destroy(struct file_keeper *keeper);

/* For these two, `keeper` may be NULL. */

/* Asks to keep the file of an executable RECORD_MMAP, and ignores other records. It never blocks. For one thread. */
void file_keeper_add(struct file_keeper *keeper, const struct perf_record *record);
/* A new descriptor of a mapping's file, or -1 if that is not kept. Any thread may call it. */
int file_keeper_open(struct file_keeper *keeper, const struct mapped_file *file, struct stat *status,
                     struct kept_root *root);
