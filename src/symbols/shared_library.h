/*
 * Loads the libraries that only a few jobs need. The portable build has a version of its own in portable/, which looks
 * among the libraries that are linked in. Any thread.
 */
#pragma once

#include "src/base/error.h"

struct shared_library {
	const char *file;
	const char *package; /* What to install to get it. */
};

/* A function of the library, which stays loaded from then on. NULL, with the cause and the remedy, if there is none. */
void *shared_library_function(const struct shared_library *library, const char *name, struct error *why);
