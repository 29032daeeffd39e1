#include "events/parse/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"

enum {
	STEP_NUMBER = '#',
	STEP_OPERAND = '$',
	STEP_INTERVAL = 't',
	STEP_NEGATE = '~',
	STEP_MIN = '<',
	STEP_MAX = '>',
};

struct formula_parser {
	struct formula *formula;
	const char *text, *at;
	struct error *err;
};

static bool parse_sum(struct formula_parser *parser);

static char peek(struct formula_parser *parser)
{
	parser->at += strspn(parser->at, TEXT_SPACE);
	return *parser->at;
}

static bool take(struct formula_parser *parser, char c)
{
	bool found = peek(parser) == c;

	parser->at += found;
	return found;
}

static bool point_here(struct formula_parser *parser)
{
	parser->err->column = (size_t)(parser->at - parser->text) + 1;
	return false;
}

static bool expected(struct formula_parser *parser, const char *what)
{
	const char *next = parser->at;

	if (*next) {
		text_next(&next);
		error_usage(parser->err, "'%.*s' does not belong here; write %s", (int)(next - parser->at), parser->at,
		            what);
	} else {
		error_usage(parser->err, "the formula ends too soon; add %s", what);
	}
	return point_here(parser);
}

/* `steps` cannot overflow, because each step takes at least one character of the text. */
static bool emit(struct formula_parser *parser, char kind, double number)
{
	parser->formula->steps[parser->formula->step_count++] = (struct formula_step){ kind, .number = number };
	return true;
}

/* `written` is how many characters of the text the operand takes. */
static bool emit_operand(struct formula_parser *parser, const char *name, size_t length, size_t written)
{
	struct formula *formula = parser->formula;
	struct formula_operand operand = { .column = (size_t)(parser->at - parser->text) + 1 };
	size_t position = 0;

	if (length >= sizeof operand.name) {
		error_usage(parser->err, "this name is too long; use at most %d characters", EVENT_NAME_SIZE - 1);
		return point_here(parser);
	}
	memcpy(operand.name, name, length);
	while (position < formula->operand_count && strcmp(formula->operands[position].name, operand.name) != 0)
		position++;
	if (position == EVENT_LIMIT) {
		error_usage(parser->err, "too many events; count at most %d at a time", EVENT_LIMIT);
		return point_here(parser);
	}
	if (position == formula->operand_count)
		formula->operands[formula->operand_count++] = operand;
	formula->steps[formula->step_count++] =
		(struct formula_step){ STEP_OPERAND, (double)position, (unsigned short)(operand.column - 1),
		                       (unsigned short)written };
	return true;
}

static bool parse_braced(struct formula_parser *parser)
{
	size_t length = strcspn(parser->at, "}");
	char *name = text_trimmed(parser->at + 1, length - 1);
	bool is_closed = parser->at[length] && *name;
	bool parsed = is_closed && emit_operand(parser, name, strlen(name), length + 1);

	free(name);
	parser->at += length;
	return is_closed ? parsed && take(parser, '}') : expected(parser, "an event and then '}'");
}

static bool parse_call(struct formula_parser *parser, char kind)
{
	if (!take(parser, '('))
		return expected(parser, "'(', as in min(a, b)");
	if (!parse_sum(parser))
		return false;
	if (peek(parser) != ',')
		return expected(parser, "',' and another value");
	while (take(parser, ','))
		if (!parse_sum(parser) || !emit(parser, kind, 0))
			return false;
	return take(parser, ')') || expected(parser, "an operator or ')'");
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("_.:-", c));
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && text_after(text, word);
}

static bool parse_name(struct formula_parser *parser)
{
	const char *name = parser->at;
	size_t length = 0;

	while (is_in_name(name[length]))
		length++;
	bool is_min = is_word(name, length, "min");

	if (is_min || is_word(name, length, "max")) {
		parser->at += length;
		return parse_call(parser, is_min ? STEP_MIN : STEP_MAX);
	}
	if (name[length + strspn(name + length, TEXT_SPACE)] == '(') {
		error_usage(parser->err, "there is no function '%.*s'; use min or max, or put an operator before '('",
		            (int)length, name);
		return point_here(parser);
	}
	bool parsed = is_word(name, length, "interval") ? emit(parser, STEP_INTERVAL, 0)
	                                                : emit_operand(parser, name, length, length);

	parser->at += length;
	return parsed;
}

static bool parse_value(struct formula_parser *parser)
{
	if (take(parser, '-'))
		return parse_value(parser) && emit(parser, STEP_NEGATE, 0);
	if (take(parser, '('))
		return parse_sum(parser) && (take(parser, ')') || expected(parser, "an operator or ')'"));
	if (peek(parser) == '{')
		return parse_braced(parser);
	char *end = NULL;
	double number = strtod(parser->at, &end);

	/* A name can begin with a digit, too. */
	if ((isdigit((unsigned char)*parser->at) || *parser->at == '.') && (!is_in_name(*end) || *end == '-')) {
		if (!isfinite(number)) {
			error_usage(parser->err, "this number is too big; stay below 1e308");
			return point_here(parser);
		}
		parser->at = end;
		return emit(parser, STEP_NUMBER, number);
	}
	if (is_in_name(*parser->at))
		return parse_name(parser);
	return expected(parser, *parser->at == '/' ? "an event with slashes in braces, as in {msr/tsc/}"
	                                           : "a number, an event or '('");
}

static bool parse_chain(struct formula_parser *parser, const char *operators,
                        bool (*parse_part)(struct formula_parser *))
{
	if (!parse_part(parser))
		return false;
	for (char sign; (sign = peek(parser)) && strchr(operators, sign);)
		if (!take(parser, sign) || !parse_part(parser) || !emit(parser, sign, 0))
			return false;
	return true;
}

static bool parse_product(struct formula_parser *parser)
{
	return parse_chain(parser, "*/", parse_value);
}

static bool parse_sum(struct formula_parser *parser)
{
	return parse_chain(parser, "+-", parse_product);
}

bool formula_parse(struct formula *formula, const char *text, struct error *err)
{
	struct formula_parser parser = { formula, text, text, err };

	formula->operand_count = formula->step_count = 0;
	if (strlen(text) >= FORMULA_SIZE) {
		parser.at += FORMULA_SIZE - 1;
		error_usage(err, "the formula is too long; use at most %d characters", FORMULA_SIZE - 1);
		return point_here(&parser);
	}
	return parse_sum(&parser) &&
	       (!peek(&parser) || expected(&parser, "one of + - * /, or put the whole event in braces"));
}

bool formula_replace(const char *text,
                     bool (*replace)(const void *context, const char *name, char replacement[FORMULA_SIZE],
                                     struct error *err),
                     const void *context, char result[FORMULA_SIZE], struct error *err)
{
	struct formula formula;
	char replaced[2 * FORMULA_SIZE] = "";
	size_t copied = 0;

	if (!formula_parse(&formula, text, err))
		return false;
	for (const struct formula_step *step = formula.steps; step < formula.steps + formula.step_count; step++) {
		char replacement[FORMULA_SIZE] = "";

		if (step->kind != STEP_OPERAND)
			continue;
		bool is_valid = replace(context, formula.operands[(size_t)step->number].name, replacement, err);

		if (is_valid && *replacement) {
			text_append(replaced, sizeof replaced, "%.*s(%s)", (int)(step->start - copied), text + copied,
			            replacement);
			copied = (size_t)step->start + step->length;
		}
		if (is_valid && strlen(replaced) + strlen(text + copied) >= FORMULA_SIZE)
			is_valid = error_usage(
				err, "with its metrics written out, the formula is too long; keep it to %d characters",
				FORMULA_SIZE - 1);
		if (!is_valid) {
			err->column = (size_t)step->start + 1;
			return false;
		}
	}
	text_append(replaced, sizeof replaced, "%s", text + copied);
	memcpy(result, replaced, FORMULA_SIZE);
	return true;
}

bool formula_uses_interval(const struct formula *formula)
{
	for (size_t i = 0; i < formula->step_count; i++)
		if (formula->steps[i].kind == STEP_INTERVAL)
			return true;
	return false;
}

static double operate(char kind, double a, double b)
{
	switch (kind) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b == 0 ? NAN : a / b;
	default:
		return kind == STEP_MIN ? fmin(a, b) : fmax(a, b);
	}
}

struct count formula_evaluate(const struct formula *formula, const struct count *operands, struct count seconds)
{
	struct count stack[FORMULA_SIZE / 2 + 1];
	struct count top = { 0 };
	size_t depth = 0;

	for (const struct formula_step *step = formula->steps; step < formula->steps + formula->step_count; step++) {
		if (step->kind == STEP_NEGATE) {
			top = count_derive(-top.number, top, top);
		} else if (step->kind == STEP_NUMBER || step->kind == STEP_OPERAND || step->kind == STEP_INTERVAL) {
			stack[depth++] = top;
			top = step->kind == STEP_OPERAND    ? operands[(size_t)step->number]
			      : step->kind == STEP_INTERVAL ? seconds
			                                    : count_exact(step->number, 0);
		} else if (depth > 0) {
			depth--;
			top = count_derive(operate(step->kind, stack[depth].number, top.number), stack[depth], top);
		}
	}
	return top;
}
