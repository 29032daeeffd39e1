/* One process's address space, as it is after the records so far. The kernel does not report what is unmapped. */
#pragma once

#include "src/base/ranges.h"
#include "src/symbols/library.h"

enum mapping_kind {
	MAPPING_FILE,
	MAPPING_ANONYMOUS,
	MAPPING_GUARD,
	MAPPING_HEAP,
	MAPPING_STACK,
	MAPPING_VDSO,
	MAPPING_SPECIAL, /* Any other that the kernel names in brackets. */
};

struct mapping {
	enum mapping_kind kind;
	struct mapped mapped;
	double seen_at; /* Unix seconds. */
	struct module *module; /* Once it is looked for. */
	pid_t tid; /* Whose stack it is, or 0 for the main thread's. */
	char path[];
};

struct space {
	struct library *library;
	pid_t pid, tid; /* The latter of a thread that was last seen alive. */
	int root_fd;
	struct ranges ranges; /* Of mappings. */
	struct vector mappings; /* Owned; some are no longer in use. */
	struct ranges images; /* All that each binary takes, as its mapping of code. */
	bool images_are_current;
	bool is_stale; /* Mappings may have gone unseen. */
	uint64_t next_reading_ns;
	uint64_t heap_start, program_start; /* Or 0. */
	ino_t program_inode; /* For its user to set; or 0. */
};

void space_open(struct space *space, struct library *library, pid_t pid, pid_t tid);
void space_close(struct space *space);
/* For a child that was forked. */
void space_inherit(struct space *space, const struct space *parent);

void space_add(struct space *space, const struct mapped *mapped, const char *path, double seen_at);
/* From the text of /proc/PID/maps. */
void space_add_all(struct space *space, const char *maps, double seen_at);
/* Makes the range that holds a stack pointer that thread's stack, if it has a stack's guard below it. */
void space_note_stack(struct space *space, uint64_t stack_pointer, pid_t tid);

/* NULL if nothing is known to be there. Valid until the next change. */
struct mapping *space_find(struct space *space, uint64_t address);
/* The same, but before giving up it looks in /proc, now and then. */
struct mapping *space_search(struct space *space, uint64_t address);

/* A place in a binary. */
struct spot {
	struct module *module; /* NULL for memory that is no file's. */
	bool has_address;
	uint64_t address; /* As in its file. */
};

/* For code in a mapping. The module is loaded. */
struct spot space_code_spot(struct space *space, struct mapping *mapping, uint64_t address);
/* The same for a binary's data, which may lie beyond its file. */
struct spot space_data_spot(struct space *space, uint64_t address);
