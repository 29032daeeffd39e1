#include <string.h>

#include "events/plan/metric.h"
#include "tests/unit/unit.h"
#include "ui/table/number.h"

/* Its events get `a` and `b`, in the order of their first use. */
static struct count evaluate(const char *text, struct count a, struct count b)
{
	static struct formula formula;
	struct error err;

	assert_true(formula_parse(&formula, text, &err));
	return formula_evaluate(&formula, (struct count[]){ a, b }, count_exact(0.5, 0));
}

static void arithmetic_has_the_usual_precedence(void **state)
{
	static const struct {
		const char *text;
		double answer;
	} cases[] = {
		{ "a + b * 2", 20 },        { "(a + b) * 2", 32 },  { "a - b - 1", 7 },     { "a / b / 3", 1 },
		{ "-a + b", -8 },           { "a * -b", -48 },      { "1-a", -11 },         { "1e3*a", 12000 },
		{ "a * 2.5e-1", 3 },        { "a / INTERVAL", 24 }, { "min(a, b)", 4 },     { "MAX (a, b, 99)", 99 },
		{ "{a/x=1,y/}+{ b }", 16 }, { "\ta\t/ a ", 1 },     { "a-b.c:d_e / 2", 6 }, { "9p:a + .5", 12.5 },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		assert_count(evaluate(cases[i].text, count_exact(12, 1), count_exact(4, 1)), VALUE_EXACT,
		             cases[i].answer);
}

static void unknown_in_is_unknown_out(void **state)
{
	static const char *const texts[] = { "a + b", "a * b", "a + 0 * b", "min(a, b)", "max(a, -b)", "a / b", NULL };

	for (const char *const *text = texts; *text; text++)
		assert_int_equal(evaluate(*text, count_exact(1, 1), count_unknown(VALUE_DENIED, 1)).state,
		                 VALUE_DENIED);
}

static void division_by_zero_and_overflow_are_unknown(void **state)
{
	static const char *const texts[] = { "a / b",       "0 * a + b / b",  "min(a / b, 1)",
		                             "1 / (a / b)", "a * 1e308 * 10", NULL };

	for (const char *const *text = texts; *text; text++)
		assert_false(count_is_known(evaluate(*text, count_exact(1, 1), count_exact(0, 1))));
}

static void a_result_is_as_weak_as_its_weakest_event(void **state)
{
	struct count half_seen = count_add(count_exact(10, 1), count_unknown(VALUE_NOT_COUNTED, 1));
	struct count ratio = evaluate("100 * a / b", count_exact(5, 2), half_seen);

	assert_count(ratio, VALUE_ESTIMATED, 50);
	assert_true(ratio.may_be_high);
	assert_int_equal(1000 * count_coverage(ratio), 500);
}

static void an_error_points_at_its_column(void **state)
{
	static const struct {
		const char *text;
		size_t column;
	} cases[] = {
		{ "", 1 },    { "a +", 4 },   { "a +* b", 4 }, { "(a", 3 },      { "a)", 2 },
		{ "a b", 3 }, { "a % b", 3 }, { "min(a)", 6 }, { "min a", 5 },   { "1+sqrt(a)", 3 },
		{ "{a", 3 },  { "{}", 2 },    { "1e999", 1 },  { "a / 1,5", 6 }, { "a \xc3\x97 b", 3 },
	};
	static struct formula formula;
	struct error err;

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		assert_false(formula_parse(&formula, cases[i].text, &err));
		assert_int_equal(err.column, cases[i].column);
		assert_non_null(strstr(err.message, "; "));
	}
}

static void the_longest_and_deepest_formulas_work_and_longer_ones_are_refused(void **state)
{
	static struct formula formula;
	char text[FORMULA_SIZE + 1] = "";
	struct error err;

	for (size_t i = 0; i < FORMULA_SIZE - 1; i++)
		text[i] = i % 2 ? '+' : '1';
	assert_count(evaluate(text, count_exact(0, 0), count_exact(0, 0)), VALUE_EXACT, FORMULA_SIZE / 2.0);
	memset(text, '-', FORMULA_SIZE - 2);
	assert_count(evaluate(text, count_exact(0, 0), count_exact(0, 0)), VALUE_EXACT, 1);
	text[FORMULA_SIZE - 1] = '1';
	assert_false(formula_parse(&formula, text, &err));
	assert_non_null(strstr(err.message, "too long"));
}

static struct count total(const char *text, uint64_t task_since_ns)
{
	static struct event_list events = { .count = 2, .events = { { .id = 1 }, { .id = 2 } } };
	static struct metric metric = { .event_ids = { 2, 1 } };
	struct snapshot snapshot = { .events = &events,
		                     .end_ns = 9000000000,
		                     .counted_since_ns = { 1000000000, 5000000000 } };
	struct figure figures[] = { [SLOT_CPU].total = count_exact(1, 1),
		                    [SLOT_FIRST_EVENT].total = count_exact(10, 1),
		                    { .total = count_exact(40, 1) } };
	struct row *row = row_create(&(struct task){ .since_ns = task_since_ns }, figures, SLOT_FIRST_EVENT + 2);
	struct error err;

	assert_true(formula_parse(&metric.formula, text, &err));
	struct count value = metric_value(&metric, &snapshot, row, row, PERIOD_TOTAL);

	row_release(row);
	return value;
}

static void totals_mix_only_if_they_began_together(void **state)
{
	assert_false(count_is_known(total("later / earlier", 1000000000)));
	assert_count(total("later / earlier", 7000000000), VALUE_EXACT, 4);
	assert_count(total("later / interval", 1000000000), VALUE_ESTIMATED, 10);
	assert_count(total("later / interval", 7000000000), VALUE_EXACT, 20);
}

static void no_result_is_shown_as_zero_or_without_its_sign(void **state)
{
	static const struct {
		double number;
		const char *text;
	} cases[] = { { 0, "0.00" },       { 0.5, "0.50" },     { 0.0123, "0.012" },
		      { 2e-7, "2.0e-07" }, { -1234, "-1.23k" }, { 1e300, "1.0e+300" } };
	char text[NUMBER_SIZE];

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		number_format(text, cases[i].number, UNIT_RATIO);
		assert_string_equal(text, cases[i].text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_has_the_usual_precedence),
		cmocka_unit_test(unknown_in_is_unknown_out),
		cmocka_unit_test(division_by_zero_and_overflow_are_unknown),
		cmocka_unit_test(a_result_is_as_weak_as_its_weakest_event),
		cmocka_unit_test(an_error_points_at_its_column),
		cmocka_unit_test(the_longest_and_deepest_formulas_work_and_longer_ones_are_refused),
		cmocka_unit_test(totals_mix_only_if_they_began_together),
		cmocka_unit_test(no_result_is_shown_as_zero_or_without_its_sign),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
