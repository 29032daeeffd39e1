/* The modules of all processes. A file is read once, however many map it. Start with library_create(). */
#pragma once

#include "src/kernel/trace.h"
#include "src/symbols/module.h"

/* A file as a process has mapped it. */
struct mapped_file {
	struct mapped mapped;
	const char *path;
	double seen_at; /* Unix seconds. */
	pid_t tid; /* Of a thread of that process. */
	int root_fd;
};

struct library {
	struct vector modules; /* Owned; a module's id is its position plus 1. */
	uint64_t dwarf_budget;
};

struct library library_create(void);
void library_free(struct library *library);
/* Empties it unless most of its room is left. Call it while nothing refers to a module. */
void library_make_room(struct library *library);
/* Whether it holds half the modules that it can. */
bool library_is_crowded(const struct library *library);

/* Never NULL: if the very file that was mapped cannot be had, a module that only has a name and a remark. */
struct module *library_find(struct library *library, const struct mapped_file *file);
/* The kernel's code in every process. Ours is the same as any other 64-bit program's. */
struct module *library_vdso(struct library *library);
/* A module without a file, by its name. */
struct module *library_stand_in(struct library *library, const char *name, const char *remark);
