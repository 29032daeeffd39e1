/* An annotated listing, as in `perf annotate`: a function's source lines or instructions, each with its samples. */
#pragma once

#include "src/model/annotation.h"
#include "ui/table/profile/profile_query.h"

enum code_listing_kind {
	CODE_LISTING_FILE, /* A file's name, before its lines. */
	CODE_LISTING_GAP, /* Stands for lines that are left out. */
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

/* Zeroed means empty. Valid as long as its annotation; free() the rows. */
struct code_listing {
	ARRAY(struct code_listing_row) rows;
	struct weights sum;
};

/* Builds the listing. `with_instructions` puts a source line, without samples, before each run of its instructions. */
void code_listing_build(struct code_listing *listing, const struct profile *profile, const struct profile_query *query,
                        const struct annotation *code, bool with_instructions);
/*
 * The row with the highest self weight, with ties broken by the total. If `file` is given and that line has rows, only
 * those are considered.
 */
size_t code_listing_hottest(const struct code_listing *listing, const struct profile_query *query, const char *file,
                            uint32_t line);
/* The symbol whose machine code has most of a function's samples: the function itself, unless it is inlined. */
uint32_t code_listing_outer_function(const struct profile *profile, const struct profile_query *query,
                                     uint32_t function);
/* The hottest row. If that is in a library's header, the program's own line with the highest total instead. */
size_t code_listing_hottest_user_line(const struct code_listing *listing, const struct profile_query *query);
