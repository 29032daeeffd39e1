/* The instructions and the source of one function of a profile. Immutable once shared. */
#pragma once

#include "src/base/array.h"
#include "src/base/error.h"
#include "src/base/names.h"

struct instruction {
	uint64_t address;
	const char *file; /* As the profile's frames have it; or NULL. */
	uint32_t line;
	char *text;
};

struct source_line {
	const char *file;
	uint32_t line;
	char *text; /* NULL if the file cannot be read. */
};

struct code {
	unsigned sampling_id;
	uint32_t symbol;
	struct names *names; /* Retained. */
	ARRAY(struct instruction) instructions; /* By address. */
	ARRAY(struct source_line) lines; /* File by file, the function's own first. */
	struct error remark; /* What is missing, and the remedy; or empty. */
};

void code_free(struct code *code);
