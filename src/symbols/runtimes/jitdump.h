/*
 * Reads jit-PID.dump, in which a runtime logs the code that it generates, with the time, the name and the source lines.
 * Linux describes the format in tools/perf/Documentation/jitdump-specification.txt. A runtime announces the file by
 * mapping it. Since an address is used for one function after another, the log is replayed in step with the samples.
 * It belongs to one thread. Zeroed means closed.
 */
#pragma once

#include <sys/types.h>

#include "src/base/array.h"
#include "src/base/error.h"
#include "src/base/range_map.h"
#include "src/base/string_pool.h"
#include "src/base/vector.h"

struct jitdump_line {
	uint64_t address;
	const char *file;
	uint32_t line;
	uint32_t position; /* In its record. Of the lines at one address, the last one counts. */
};

/* A record of lines, which comes before the record that loads their code. */
struct jitdump_held {
	uint64_t address, count;
	char *bytes; /* Its entries, and then a NUL. */
	size_t size;
};

struct jitdump {
	ino_t inode; /* 0 until a process has announced a file. */
	int fd; /* Valid with `texts`. */
	struct string_pool *texts; /* Holds the names and paths. NULL if the file is not being read. */
	uint64_t size, offset; /* The size at the last update, and the position of the next record. */
	uint64_t needed_size; /* The size at which a record that was cut short will be whole. */
	uint64_t next_ns; /* The time of that record, if it has been seen; otherwise 0. */
	bool has_times; /* The records' times are on the samples' clock. */
	bool is_from_v8;
	uint64_t kept_bytes; /* Roughly the memory that has been taken. */
	uint32_t last_text_id;
	struct range_map by_address;
	struct vector codes; /* Owns the values of `by_address`. */
	ARRAY(struct jitdump_line) lines;
	struct jitdump_held held;
	struct error remark; /* Why the file is not read; or empty. */
};

/* What is known of an address. The strings are valid until the dump is next advanced. */
struct jitdump_place {
	const char *name; /* NULL if no code covers it. */
	const char *file; /* NULL if it has no line. */
	uint32_t line;
};

/* Whether a mapped file of this name is a jitdump. */
bool jitdump_is_name(const char *name);
/* Begins to read the file that a process has mapped, in place of any other. Sets the remark if it cannot. */
void jitdump_open(struct jitdump *dump, int root_fd, const char *path, ino_t inode);
void jitdump_close(struct jitdump *dump);

/* Finds out how far the file has grown. */
void jitdump_update(struct jitdump *dump);
/* Applies the records up to a time of CLOCK_MONOTONIC. Returns whether there were any. */
bool jitdump_advance(struct jitdump *dump, uint64_t until_ns);
/* Whether the file goes on beyond the time to which it was advanced, so that nothing up to then is still to come. */
bool jitdump_is_ahead(const struct jitdump *dump);

struct jitdump_place jitdump_find(const struct jitdump *dump, uint64_t address);
