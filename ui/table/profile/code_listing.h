/* A function's source lines or instructions, each with its samples. */
#pragma once

#include "src/model/annotation.h"
#include "ui/table/profile/profile_query.h"

enum code_listing_kind {
	CODE_LISTING_FILE, /* Before its lines. */
	CODE_LISTING_GAP,
	CODE_LISTING_LINE,
	CODE_LISTING_INSTRUCTION,
};

struct code_listing_row {
	enum code_listing_kind kind;
	const char *file; /* Or NULL. */
	uint32_t line;
	uint64_t address;
	const char *text; /* NULL for a line of a file that cannot be read. */
	struct weights self, total; /* The total includes what is called from there. */
};

/* Zeroed means empty. It is valid as long as its code. */
struct code_listing {
	ARRAY(struct code_listing_row) rows;
	struct weights sum;
};

/* With instructions, the lines come where the instructions turn to them, and carry no samples themselves. */
void code_listing_build(struct code_listing *annotated, const struct profile *profile,
                        const struct profile_query *query, const struct annotation *code, bool with_instructions);
/* The row with the most samples of its own, or else with the most in all; with a file, only among those of that line.
 */
size_t code_listing_hottest(const struct code_listing *annotated, const struct profile_query *query, const char *file,
                            uint32_t line);
/* The real function whose code has most of a function's samples: itself, unless it is inlined. */
uint32_t code_listing_outer_function(const struct profile *profile, const struct profile_query *query,
                                     uint32_t function);
/* The hottest row; but for one in a library's header, the program's own line that leads to the most samples. */
size_t code_listing_hottest_user_line(const struct code_listing *annotated, const struct profile_query *query);
