/*
 * The memory mappings of one process, built from mmap records and /proc/PID/maps, and the translation of its addresses
 * to dsos. The kernel does not report munmap(), so a mapping stays until another replaces it. The maps belong to the
 * thread that has their dso cache.
 */
#pragma once

#include "src/base/range_map.h"
#include "src/symbols/dso_cache.h"
#include "src/symbols/unwind/recovery_cache.h"

enum mapping_kind {
	MAPPING_FILE,
	MAPPING_ANONYMOUS,
	MAPPING_GUARD,
	MAPPING_HEAP,
	MAPPING_STACK,
	MAPPING_VDSO,
	MAPPING_SPECIAL, /* Any other mapping that the kernel names in brackets. */
};

struct mapping {
	enum mapping_kind kind;
	struct mmap_info mmap;
	double seen_at; /* When the mapping was seen, in Unix seconds. */
	struct dso *dso; /* NULL until it is first needed. */
	pid_t tid; /* For a stack: its thread, or 0 for the main thread. */
	bool was_covered; /* It is a binary's code, and other executable memory has been mapped over some of it. */
	/* For executable memory of no binary: the dso whose code has been moved there, and its load bias; or NULL. */
	struct dso *moved_dso;
	uint64_t moved_bias;
	bool has_sought_moved_dso;
	char path[];
};

struct runtime_process;

struct maps {
	struct dso_cache *dso_cache;
	pid_t pid, tid; /* `tid` is the thread that was last seen alive, through which /proc is read. */
	int root_fd;
	struct range_map ranges; /* The mapping at each address. */
	struct vector mappings; /* Owns every mapping, including those that have been replaced. */
	struct range_map images; /* Maps the whole span of each dso, with its data and bss, to its code mapping. */
	bool images_are_current;
	struct recovery_cache recovered;
	struct runtime_process *runtimes; /* Set by runtime_process_open(); or NULL. */
	bool is_stale; /* Mappings may have gone unseen, so /proc must be read again. */
	uint64_t next_reading_ns;
	uint64_t heap_start, program_start; /* 0 while unknown. */
	ino_t program_inode; /* The inode of the main program, for the caller to set; or 0. */
};

void maps_open(struct maps *maps, struct dso_cache *dso_cache, pid_t pid, pid_t tid);
void maps_close(struct maps *maps);
/* Copies the parent's mappings to a child that was forked. */
void maps_inherit(struct maps *maps, const struct maps *parent);

void maps_add(struct maps *maps, const struct mmap_info *mmap, const char *path, double seen_at);
/* Adds the mappings in the text of /proc/PID/maps. */
void maps_add_text(struct maps *maps, const char *text, double seen_at);
/* Marks the anonymous mapping that holds a stack pointer as that thread's stack, if it has a guard page below it. */
void maps_note_stack(struct maps *maps, uint64_t stack_pointer, pid_t tid);

/* The mapping at an address, valid until the maps next change; NULL if none is known. */
struct mapping *maps_find(struct maps *maps, uint64_t address);
/* Like maps_find(), but rereads /proc, at most once a second, if the address is unknown or the maps are stale. */
struct mapping *maps_find_or_reload(struct maps *maps, uint64_t address);

/* An address of a process, translated to a dso. */
struct dso_address {
	struct dso *dso; /* NULL for memory that belongs to no file. */
	bool has_address;
	uint64_t address; /* A virtual address of the dso's file. */
};

/* Translates an address of code inside `mapping`, and loads the dso. */
struct dso_address maps_resolve_code(struct maps *maps, struct mapping *mapping, uint64_t address);
/* Translates an address of a dso's data, which may lie in its bss, beyond the mapping of the file. */
struct dso_address maps_resolve_data(struct maps *maps, uint64_t address);
