/*
 * The modules of one process, which are its program and its libraries: which of them a typed name means, where they
 * are mapped, and what other code they may yet run. The maps' `program_inode` must have been set.
 */
#pragma once

#include "src/symbols/maps.h"

/*
 * Sets the maps' `program_inode`. That is the process's executable, unless it is a dynamic linker that was given the
 * program as an argument.
 */
void modules_find_program(struct maps *maps);
/*
 * Adds the dsos with code, the program first. With a `length` other than 0, only those that the start of `typed` names,
 * by a path or as name_match_is_module() has it.
 */
void modules_list(struct maps *maps, const char *typed, size_t length, struct vector *dsos);
/* NULL if the program is not the first of the dsos. */
struct dso *modules_program(const struct maps *maps, const struct vector *dsos);

/*
 * Translates a virtual address of a listed dso's code to the address in the process and the offset in the file. False
 * if it is not mapped.
 */
bool modules_locate(const struct maps *maps, const struct dso *dso, uint64_t address, uint64_t *in_process,
                    uint64_t *in_file);
/* What to add to the addresses of a listed dso to get those of the process. */
bool modules_bias(const struct maps *maps, const struct dso *dso, uint64_t *bias);

/* These two go by the functions that the modules import, and are true in any doubt. */
bool modules_program_may_start_others(struct maps *maps);
/* Whether the process may load a library or start a program. The C library's own plug-ins are not counted. */
bool modules_may_gain_code(struct maps *maps);
/* The language, such as "Python", whose interpreter or virtual machine is among the modules; or NULL. */
const char *modules_language(const struct maps *maps);
