/*
 * The disassembly and the source text of one function of a profile, as the annotation view shows them. The analyser
 * thread builds it; once shared it is immutable, and any thread may hold a reference.
 */
#pragma once

#include "src/base/error.h"
#include "src/model/profile.h"

struct instruction {
	uint64_t address;
	const char *file; /* A string of the profile's pool, so it can be compared by pointer; or NULL. */
	uint32_t line;
	char *text;
};

struct source_line {
	const char *file;
	uint32_t line;
	char *text; /* NULL if the source file cannot be read. */
};

struct annotation {
	atomic_uint references;
	unsigned sampling_id;
	uint32_t symbol;
	bool is_unasked; /* No front end has asked for it: it is only for the recording. */
	struct string_pool *names; /* A reference to the profile's names. */
	ARRAY(struct instruction) instructions; /* Sorted by address. */
	ARRAY(struct source_line) lines; /* Grouped by file, with the function's own file first. */
	struct error remark; /* What is missing, and the remedy; or empty. */
};

struct annotation *annotation_create(const struct profile *profile, uint32_t symbol);
/*
 * Creates an annotation with only the line numbers that the profile has for the symbol, for when the binary is out of
 * reach, as in a replay. `remark` says why there is no more.
 */
struct annotation *annotation_outline(const struct profile *profile, uint32_t symbol, const char *remark);
/* Whether the profile has samples of the function in lines that the annotation lacks; and adding those, without text.
 */
bool annotation_lacks_sampled_lines(const struct annotation *annotation, const struct profile *profile);
void annotation_add_sampled_lines(struct annotation *annotation, const struct profile *profile);
/* Whether any line has its text. */
bool annotation_has_source(const struct annotation *annotation);
void annotation_drop_instructions(struct annotation *annotation);

struct annotation *annotation_retain(struct annotation *annotation);
void annotation_release(struct annotation *annotation);
