/* Parses and evaluates a metric's formula: + - * / ( ), numbers, min, max, events, and `interval` for wall seconds. */
#pragma once

#include "src/base/error.h"
#include "src/model/count.h"
#include "src/model/event.h"

enum {
	FORMULA_SIZE = 512
};

struct formula_operand {
	char name[EVENT_NAME_SIZE];
	size_t column; /* Where the formula first uses it, from 1. */
};

struct formula_step {
	char kind; /* The operator's character, or one of the STEP_ constants in formula.c. */
	double number; /* A constant, or an operand's position. */
	unsigned short start, length; /* Where the text has an operand, with any braces. */
};

struct formula {
	struct formula_operand operands[EVENT_LIMIT]; /* Each event once. */
	size_t operand_count;
	struct formula_step steps[FORMULA_SIZE]; /* In reverse Polish order. */
	size_t step_count;
};

/* An error has STATUS_USAGE, and the column at which the text goes wrong. */
bool formula_parse(struct formula *formula, const char *text, struct error *err);
/*
 * Copies a formula with some of its operands replaced, in brackets. `replace` leaves its empty text alone for an
 * operand that stays. An error has the column of the operand.
 */
bool formula_replace(const char *text,
                     bool (*replace)(const void *context, const char *name, char replacement[FORMULA_SIZE],
                                     struct error *err),
                     const void *context, char result[FORMULA_SIZE], struct error *err);
bool formula_uses_interval(const struct formula *formula);
/* The result is unknown if an operand is, or on division by zero. It is an estimate if an operand is. */
struct count formula_evaluate(const struct formula *formula, const struct count *operands, struct count seconds);
