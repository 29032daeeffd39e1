/*
 * What processes have open, from /proc/PID/fd and fdinfo. None of it waits for a file system. It needs the permission
 * to read the process, but not to trace it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "src/base/array.h"

/* What a descriptor refers to. */
struct open_file {
	uint64_t device, inode;
	mode_t type; /* The S_IFMT bits; 0 for an eventfd and its like. */
};

struct descriptor {
	pid_t pid;
	int fd;
};

struct descriptors {
	ARRAY(struct descriptor) all;
};

struct indexed_descriptor {
	uint64_t link_hash;
	struct descriptor descriptor;
};

/* All descriptors of the machine that refer to a pipe, a socket or a path, by a hash of their links' text. */
struct open_files_index {
	ARRAY(struct indexed_descriptor) entries;
};

bool open_files_identify(struct descriptor descriptor, struct open_file *file);
/* The link's text, such as a path or "pipe:[4711]". */
bool open_files_read_link(struct descriptor descriptor, char *text, size_t size);
bool open_files_is_writable(struct descriptor descriptor);
/* Whether a file lock is held through the descriptor. */
bool open_files_holds_lock(struct descriptor descriptor);
/* Adds the process's descriptors that refer to this inode. False if they may not be listed. */
bool open_files_list(pid_t pid, uint64_t inode, struct descriptors *found);

/* Reads the descriptors of every process that may be read, in place of the index's earlier ones. */
void open_files_scan(struct open_files_index *index);
/* Adds the descriptors whose link had this text at the scan, and has it still. */
void open_files_find(const struct open_files_index *index, const char *link, struct descriptors *found);
