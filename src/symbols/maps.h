/* One process's address space, as it is after the records so far. The kernel does not report what is unmapped. */
#pragma once

#include "src/base/range_map.h"
#include "src/symbols/dso_cache.h"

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
	struct mmap_info mmap;
	double seen_at; /* Unix seconds. */
	struct dso *dso; /* Once it is looked for. */
	pid_t tid; /* Whose stack it is, or 0 for the main thread's. */
	char path[];
};

struct maps {
	struct dso_cache *dso_cache;
	pid_t pid, tid; /* The latter of a thread that was last seen alive. */
	int root_fd;
	struct range_map ranges; /* Of mappings. */
	struct vector mappings; /* Owned; some are no longer in use. */
	struct range_map images; /* All that each binary takes, as its mapping of code. */
	bool images_are_current;
	bool is_stale; /* Mappings may have gone unseen. */
	uint64_t next_reading_ns;
	uint64_t heap_start, program_start; /* Or 0. */
	ino_t program_inode; /* For its user to set; or 0. */
};

void maps_open(struct maps *maps, struct dso_cache *dso_cache, pid_t pid, pid_t tid);
void maps_close(struct maps *maps);
/* For a child that was forked. */
void maps_inherit(struct maps *maps, const struct maps *parent);

void maps_add(struct maps *maps, const struct mmap_info *mmap, const char *path, double seen_at);
/* From the text of /proc/PID/maps. */
void maps_add_text(struct maps *maps, const char *text, double seen_at);
/* Makes the range that holds a stack pointer that thread's stack, if it has a stack's guard below it. */
void maps_note_stack(struct maps *maps, uint64_t stack_pointer, pid_t tid);

/* NULL if nothing is known to be there. Valid until the next change. */
struct mapping *maps_find(struct maps *maps, uint64_t address);
/* The same, but before giving up it looks in /proc, now and then. */
struct mapping *maps_find_or_reload(struct maps *maps, uint64_t address);

/* A place in a binary. */
struct dso_address {
	struct dso *dso; /* NULL for memory that is no file's. */
	bool has_address;
	uint64_t address; /* As in its file. */
};

/* For code in a mapping. The module is loaded. */
struct dso_address maps_resolve_code(struct maps *maps, struct mapping *mapping, uint64_t address);
/* The same for a binary's data, which may lie beyond its file. */
struct dso_address maps_resolve_data(struct maps *maps, uint64_t address);
