/*
 * Finds the user's own function in the stacks of a profile: the innermost that is not the kernel's, the C library's or
 * a language runtime's. A wait is in one of those, but it is that function which the user knows and can change. In a
 * profile without waits, code whose source is in a library's header or package is not the user's either.
 */
#pragma once

#include "src/model/profile.h"

/* Set the profile, and zero the rest. */
struct own_code {
	const struct profile *profile;
	unsigned char (*owners)[2]; /* What is known of each symbol, near a stack's inner end and away from it. */
};

void own_code_free(struct own_code *code);

/*
 * The position of the user's own frame among a stack's frames, which go from the innermost out. For a stack without one
 * it is the innermost frame of a runtime, or else 0.
 */
size_t own_code_find(struct own_code *code, const struct frame *const *frames, size_t depth);
/* Whether a real function, away from the inner end of its stack, is the user's own. */
bool own_code_has(struct own_code *code, const struct frame *frame);
/* Whether a source file, which may be NULL, is where compilers and package managers keep libraries. */
bool own_code_is_library_file(const char *file);
/* The user's line for which a frame's code was inlined from a library; or the frame itself if there is none. */
const struct frame *own_code_line(const struct profile *profile, const struct frame *frame);
