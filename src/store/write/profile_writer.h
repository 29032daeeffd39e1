/* Writes the rows under an entry of a profile, or of code. */
#pragma once

#include "src/store/schema.h"

/* As what has changed since `last`, the profile that was written before it; that may be NULL. */
void profile_writer_add(struct database *database, uint64_t entry, const struct profile *profile,
                        const struct profile *last);
void profile_writer_add_annotation(struct database *database, uint64_t entry, const struct annotation *code);
