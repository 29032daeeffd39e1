/* A function's source lines or instructions, each with its samples. */
#pragma once

#include "src/model/code.h"
#include "ui/table/lens.h"

enum annotated_kind {
	ANNOTATED_FILE, /* Before its lines. */
	ANNOTATED_GAP,
	ANNOTATED_LINE,
	ANNOTATED_INSTRUCTION,
};

struct annotated_row {
	enum annotated_kind kind;
	const char *file; /* Or NULL. */
	uint32_t line;
	uint64_t address;
	const char *text; /* NULL for a line of a file that cannot be read. */
	struct weights self, total; /* The total includes what is called from there. */
};

/* Zeroed means empty. It is valid as long as its code. */
struct annotated {
	ARRAY(struct annotated_row) rows;
	struct weights whole;
};

/* With instructions, the lines come where the instructions turn to them, and carry no samples themselves. */
void annotated_build(struct annotated *annotated, const struct profile *profile, const struct lens *lens,
                     const struct code *code, bool with_instructions);
/* The row with the most samples of its own, or else with the most in all; with a file, only among those of that line.
 */
size_t annotated_hottest(const struct annotated *annotated, const struct lens *lens, const char *file, uint32_t line);
/* The real function whose code has most of a function's samples: itself, unless it is inlined. */
uint32_t annotated_host(const struct profile *profile, const struct lens *lens, uint32_t function);
/* The hottest row; but for one in a library's header, the program's own line that leads to the most samples. */
size_t annotated_hottest_own(const struct annotated *annotated, const struct lens *lens);
