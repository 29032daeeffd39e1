/* Writes the detail rows of the entries about profiles: a profile as its changes, or a function's annotated code. */
#pragma once

#include "src/store/schema.h"

/* `last` is the profile that was written before this one, or NULL. */
void profile_writer_add(struct database *database, uint64_t entry, const struct profile *profile,
                        const struct profile *last);
void profile_writer_add_annotation(struct database *database, uint64_t entry, const struct annotation *code);
