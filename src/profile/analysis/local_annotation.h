/*
 * Annotates a function of a recorded profile from this machine's files, if their build id is the recorded one. A
 * recording may come from anybody, so it only says which binary to look at: the source files are those that the binary
 * itself names. Both functions read the binary anew, on the calling thread.
 */
#pragma once

#include "src/model/annotation.h"

/* For the caller to release. If no file fits, it has only the profile's line numbers, and its remark says why. */
struct annotation *local_annotation_make(const struct profile *profile, uint32_t symbol);
/*
 * Takes over the annotation that a recording has, and returns it with every line that `profile` has samples in. If it
 * lacks source text or instructions that the local files have, returns an annotation from those instead.
 */
struct annotation *local_annotation_complete(struct annotation *recorded, const struct profile *profile);
