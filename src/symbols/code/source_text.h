/*
 * Reads the lines of source files that an annotation shows. The paths come from the target's debug information, so a
 * file is read only if the owner of the debug information could read it.
 */
#pragma once

#include "src/model/annotation.h"
#include "src/symbols/dso.h"

struct wanted_line {
	const char *file; /* A string of the annotation's `names` pool. */
	uint32_t line;
	size_t file_rank; /* Set by source_text_read(). */
};

struct wanted_lines {
	ARRAY(struct wanted_line) lines;
	/* A binary of root's gets only files whose mode lets anyone read them: it may have come with a recording. */
	bool only_public;
};

/* Does nothing if `file` is NULL. */
void source_text_want(struct wanted_lines *wanted, const char *file, uint32_t line);
/*
 * Adds the wanted lines to the annotation, with a few around them, file by file in the order in which the files first
 * appear. It reorders `wanted`. The annotation's remark tells if the first file cannot be read, or is newer than the
 * dso.
 */
void source_text_read(struct wanted_lines *wanted, const struct dso *dso, struct annotation *annotation);
