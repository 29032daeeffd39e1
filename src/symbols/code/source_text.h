/* The parts of source files that a function comes from. */
#pragma once

#include "src/model/annotation.h"
#include "src/symbols/dso.h"

struct wanted_line {
	const char *file; /* One of the code's names. */
	uint32_t line;
	size_t file_rank; /* Set by source_text_read(). */
};

struct wanted_lines {
	ARRAY(struct wanted_line) lines;
};

/*
 * Adds to the code those lines with a few around them, file by file in the order in which files first appear. It
 * reorders `wanted`. The code's remark tells if the first file cannot be read, or is newer than the module.
 */
void source_text_read(struct wanted_lines *wanted, const struct dso *dso, struct annotation *annotation);
