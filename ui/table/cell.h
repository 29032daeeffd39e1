/*
 * The value in one cell of a table, before any format is chosen for it. A number carries its state, so that "unknown"
 * and "estimated" reach every format. A cell can also be a list or an object of other cells, as in JSON.
 */
#pragma once

#include "src/base/array.h"
#include "ui/table/number.h"

enum cell_kind {
	CELL_ABSENT, /* This kind of row has no such field: JSON leaves it out. */
	CELL_NULL, /* The field does not apply to this row: JSON has null. */
	CELL_NUMBER, /* JSON has null, and people see "-", unless the count is known. */
	CELL_TEXT,
	CELL_UNKNOWN, /* Text that is not known: JSON has null, and people see "-". */
	CELL_FLAG,
	CELL_LIST,
	CELL_OBJECT,
};

enum {
	DECIMALS_ALL = -1,
	CELL_TEXT_SIZE = 4352, /* Holds a command line. */
};

/* Whoever is given a cell must pass it to cell_free() or cell_add(). Zeroed means absent. */
struct cell {
	enum cell_kind kind;
	const char *name; /* Its key in an object; borrowed. */
	struct count count; /* A flag is 0 or 1. */
	enum unit unit; /* How people see the number. */
	int decimals; /* How many decimals JSON and CSV get, or DECIMALS_ALL. */
	bool is_change; /* People see the number with its sign. */
	bool is_high; /* The number is worth a look, so the screen highlights it. */
	bool is_numeral; /* The text is a decimal number that a double might round, and JSON has it as a number. */
	const char *text; /* Any bytes: the formats make them safe. */
	char *owned_text;
	ARRAY(struct cell) parts;
};

struct cell cell_count(struct count count);
struct cell cell_number(double exact);
struct cell cell_flag(bool is_set);
/* Borrows the text. NULL gives CELL_NULL. */
struct cell cell_text(const char *text);
struct cell cell_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* These return the cell if the condition holds. Otherwise they free it, and return CELL_ABSENT or CELL_NULL. */
struct cell cell_if(bool is_present, struct cell cell);
struct cell cell_or_null(bool applies, struct cell cell);
void cell_free(struct cell *cell);

/* Hands `part` over to a list, or under `name` to an object. An absent part is dropped. */
void cell_add(struct cell *parent, const char *name, struct cell part);
/* The part of an object that has this name, or NULL. `object` may be NULL. */
const struct cell *cell_find(const struct cell *object, const char *name);

/* The cell as people read it, without control characters; empty if it is absent or null. Frees the cell. */
void cell_to_text(struct cell cell, char *text, size_t size);
/* Orders numbers by size, and texts without regard to case. Cells without a value come last in either direction. */
int cell_compare(const struct cell *a, const struct cell *b, bool ascending);
