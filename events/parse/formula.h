/* Arithmetic on counts: + - * / ( ), numbers, min, max, events, and `interval` for the wall seconds. */
#pragma once

#include "src/base/error.h"
#include "src/model/count.h"
#include "src/model/event.h"

enum {
	FORMULA_SIZE = 512
};

struct formula_operand {
	char name[EVENT_NAME_SIZE];
	size_t column; /* Of its first use, from 1. */
};

struct formula_step {
	char kind; /* An operator's own character, or one of those in formula.c. */
	double number; /* A constant, or an operand's position. */
};

struct formula {
	struct formula_operand operands[EVENT_LIMIT]; /* Each event once. */
	size_t operand_count;
	struct formula_step steps[FORMULA_SIZE]; /* In reverse Polish order. */
	size_t step_count;
};

/* An error has its column set, and has the status of a wrong command line. */
bool formula_parse(struct formula *formula, const char *text, struct error *err);
/* Unknown if anything in it is, or if it divides by zero. An estimate if anything in it is. */
struct count formula_evaluate(const struct formula *formula, const struct count *operands, struct count seconds);
