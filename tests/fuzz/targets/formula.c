/* A metric's definition, and the formula in it, which is then worked out. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "events/sets/spec.h"
#include "src/base/alloc.h"
#include "tests/fuzz/fuzz.h"

static struct count evaluate(const struct formula *formula, struct count first)
{
	static const double numbers[] = { 3, 0, 1e300, 0.5 };
	struct count operands[EVENT_LIMIT] = { first };

	for (size_t i = 1; i < EVENT_LIMIT; i++)
		operands[i] = count_exact(numbers[i % COUNT_OF(numbers)], 1);
	struct count value = formula_evaluate(formula, operands, count_exact(2, 0));

	REQUIRE(!count_is_known(value) || isfinite(value.number));
	return value;
}

/* Brackets change nothing, and a minus sign changes only the sign. */
static void check_negation(const char *text, struct count value)
{
	char *negated = alloc_format("-(%s)", text);
	struct formula formula;
	struct error err;

	if (strlen(negated) < FORMULA_SIZE) {
		REQUIRE_OF(err.message, formula_parse(&formula, negated, &err));
		struct count opposite = evaluate(&formula, count_exact(7, 1));

		REQUIRE_OF(text, count_is_known(opposite) == count_is_known(value));
		REQUIRE_OF(text, !count_is_known(value) || opposite.number == -value.number);
	}
	free(negated);
}

static void check_formula(const char *text)
{
	struct formula formula;
	struct error err;

	if (!formula_parse(&formula, text, &err)) {
		fuzz_require_error(&err);
		REQUIRE_OF(err.message,
		           err.status == STATUS_USAGE && err.column >= 1 && err.column <= strlen(text) + 1);
		return;
	}
	REQUIRE_OF(text, formula.step_count >= 1 && formula.step_count <= strlen(text));
	for (const struct formula_operand *operand = formula.operands;
	     operand < formula.operands + formula.operand_count; operand++)
		REQUIRE_OF(text, *operand->name && operand->column >= 1 && operand->column <= strlen(text) &&
		                         strstr(text + operand->column - 1, operand->name));
	check_negation(text, evaluate(&formula, count_exact(7, 1)));
	if (formula.operand_count == 0)
		return;
	REQUIRE_OF(text, !count_is_known(evaluate(&formula, count_unknown(VALUE_DENIED, 1))));
	REQUIRE_OF(text, evaluate(&formula, (struct count){ 7, 1, 1, .state = VALUE_ESTIMATED }).state != VALUE_EXACT);
}

void fuzz_one(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct vector items = { 0 };
	struct formula formula;
	struct error err;

	check_formula(strchr(text, '=') ? strchr(text, '=') + 1 : text);
	if (spec_add_metric(&items, text, &(struct spec_origin){ 0 }, &err)) {
		const struct spec *item = items.items[0];

		fuzz_require_clean(item->name);
		fuzz_require_clean(item->title);
		REQUIRE_OF(text, formula_parse(&formula, item->formula, &err));
	} else {
		fuzz_require_error(&err);
		REQUIRE_OF(err.message, items.count == 0 && err.column <= strlen(text) + 1);
	}
	vector_free_items(&items);
	free(text);
}
