/* The instructions and the source of one function of a profile. Immutable once shared. */
#pragma once

#include "src/base/error.h"
#include "src/model/profile.h"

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

struct annotation {
	atomic_uint references;
	unsigned sampling_id;
	uint32_t symbol;
	struct string_pool *names; /* Retained. */
	ARRAY(struct instruction) instructions; /* By address. */
	ARRAY(struct source_line) lines; /* File by file, the function's own first. */
	struct error remark; /* What is missing, and the remedy; or empty. */
};

struct annotation *annotation_create(const struct profile *profile, uint32_t symbol);
/* Where the binary is out of reach: only the numbers of the lines that the profile has, and why. */
struct annotation *annotation_outline(const struct profile *profile, uint32_t symbol, const char *remark);
struct annotation *annotation_retain(struct annotation *annotation);
void annotation_release(struct annotation *annotation);
