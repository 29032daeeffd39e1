/*
 * Finds the version of an indirect function (an IFUNC), such as memcpy, that a process has chosen for its CPU. The
 * symbol of such a function is only a resolver, whose answer the dynamic linker puts in the global offset tables. They
 * are read without stopping the process, which can block, so the collector thread must not call this.
 */
#pragma once

#include "src/symbols/maps.h"

struct chosen_version {
	struct dso *dso;
	uint64_t address; /* In the dso's file. */
	const char *twin; /* The mangled name of another function for which the same code was chosen; or NULL. */
	/* After a failure: the process is still starting, and will have chosen before it runs any constructor. */
	bool is_pending;
};

bool chosen_version_find(struct maps *maps, struct dso *dso, const struct elf_symbol *resolver,
                         struct chosen_version *chosen, struct error *why);
