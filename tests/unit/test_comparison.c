/* The statistics of comparisons: against tables, and by simulating thousands of comparisons whose truth is known. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "tests/unit/unit.h"
#include "ui/table/comparison/function_diff.h"
#include "ui/table/comparison/gate.h"
#include "ui/table/comparison/run_series.h"

enum {
	TRIALS = 2000,
	EVENTS = 6,
};

/* One in twenty, and the two standard errors by which a simulation of TRIALS may exceed that. */
static const double most_false_share = 0.06;

#define assert_near(got, expected, tolerance) assert_true(fabs((got) - (expected)) <= (tolerance))

static double normal(void)
{
	return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

static double poisson(double mean)
{
	double count = -1;
	double time = 0;

	while (time < mean) {
		time -= log(1 - drand48());
		count++;
	}
	return count;
}

static void critical_values_are_those_of_the_tables(void **state)
{
	assert_near(statistics_critical_t(0.05, 1), 12.706, 0.001);
	assert_near(statistics_critical_t(0.05, 2), 4.303, 0.001);
	assert_near(statistics_critical_t(0.05, 9), 2.262, 0.001);
	assert_near(statistics_critical_t(0.01, 30), 2.750, 0.001);
	assert_near(statistics_critical_t(0.001, 5), 6.869, 0.001);
	assert_near(statistics_critical_t(0.05, 1000000), 1.962, 0.001);
	assert_near(statistics_critical_z(0.05), 1.960, 0.001);
	assert_near(statistics_critical_z(0.001), 3.291, 0.001);
}

static void a_spread_is_worked_out_as_by_hand(void **state)
{
	struct spread spread = statistics_spread((double[]){ 9, 2, 4, 4, 5, 4, 7, 5 }, 8);

	assert_true(spread.mean == 5 && spread.min == 2 && spread.median == 4.5 && spread.max == 9);
	assert_near(spread.stddev, sqrt(32.0 / 7), 1e-9);
	assert_near(spread.margin, 2.365 * sqrt(4.0 / 7), 0.001);
	assert_true(isnan(statistics_spread((double[]){ 3 }, 1).margin));
}

/* With a constant old value, Fieller's interval is that of the paired t-test. */
static void a_change_has_the_interval_of_the_t_test(void **state)
{
	const double old[] = { 100, 100, 100, 100 };
	const double negative[] = { -100, -100, -100, -100 };
	struct change change = statistics_paired_change(old, (double[]){ 108, 112, 108, 112 }, 4, 0, 0.05);

	assert_near(change.share, 0.1, 1e-12);
	assert_near(change.low, 0.1 - 3.182 * 0.02 / sqrt(3), 1e-4);
	assert_near(change.high, 0.1 + 3.182 * 0.02 / sqrt(3), 1e-4);
	change = statistics_paired_change(negative, (double[]){ -92, -88, -92, -88 }, 4, 0, 0.05);
	assert_near(change.low, 0.1 - 3.182 * 0.02 / sqrt(3), 1e-4);
}

static void zeros_and_few_equal_counts_prove_nothing_false(void **state)
{
	const double zeros[6] = { 0 };
	const double ones[] = { 1, 1, 1, 1, 1, 1 };
	const double some[] = { 50, 52, 48, 51, 49, 50 };
	struct change change = statistics_paired_change(zeros, zeros, 6, 1, 0.05);

	assert_true(change.share == 0 && !statistics_is_significant(change));
	change = statistics_paired_change(zeros, some, 6, 1, 0.05);
	assert_true(isinf(change.share) && isinf(change.low) && change.low > 0);
	change = statistics_paired_change(some, zeros, 6, 1, 0.05);
	assert_true(change.share == -1 && change.low == -1 && change.high < -0.9);
	change = statistics_paired_change((double[]){ 0, 0, 1, 0, 0, 0 }, some, 6, 1, 0.05);
	assert_true(change.low > 10 && change.low < change.share && isinf(change.high));
	assert_false(statistics_is_significant(statistics_paired_change(zeros, ones, 2, 1, 0.05)));
	assert_true(statistics_is_significant(statistics_paired_change(zeros, ones, 6, 1, 0.05)));
	assert_true(isnan(statistics_paired_change(ones, some, 1, 1, 0.05).low));
}

struct machine_model {
	double noise; /* The standard deviation of a run's time, as a share. */
	double drift; /* That of the machine's speed from one run to the next, which adds up. */
	double stall_chance; /* Of a run that takes several times as long. */
};

static const struct machine_model quiet = { 0.02, 0.001, 0 }, busy = { 0.2, 0.03, 0.05 };

static struct event_list *create_events(void)
{
	struct event_list *events = event_list_create();

	for (; events->count < EVENTS; events->count++) {
		events->events[events->count] = (struct event){ (unsigned)events->count + 1, .name = "event-0" };
		events->events[events->count].name[strlen("event-")] += (char)events->count;
	}
	return events;
}

/* Its events are noisy, rare, nearly constant, always 0, in step with the time, and skewed. */
static struct run_totals simulate_run(const struct machine_model *machine, double *speed, double work)
{
	*speed *= exp(machine->drift * normal());
	double cpu_ns = 1e8 * work * *speed * exp(machine->noise * normal());
	double numbers[EVENTS] = { poisson(30), poisson(0.3),      500 + (drand48() < 0.2),
		                   0,           round(3 * cpu_ns), round(1000 * exp(normal())) };
	struct run_totals totals = { cpu_ns * (1 + (drand48() < machine->stall_chance) * 5 * drand48()),
		                     .cpu = count_exact(cpu_ns, 1) };

	for (size_t i = 0; i < EVENTS; i++)
		totals.counts[i] = count_exact(numbers[i], 1);
	return totals;
}

struct simulated_shares {
	double any_different, wall_grown, wall_covered;
};

/* The last command does `work` times as much as the others. */
static struct simulated_shares simulate(const struct machine_model *machine, size_t commands, size_t rounds,
                                        double work)
{
	struct event_list *events = create_events();
	struct compared_figures figures;
	struct simulated_shares shares = { 0 };

	compared_figures_list(&figures, events, &(struct vector){ 0 });
	srand48(1);
	for (int trial = 0; trial < TRIALS; trial++) {
		struct run_series series = { &figures, .commands = commands };
		struct figure_comparison comparisons[COMPARED_LIMIT];
		struct run_totals totals[4];
		bool is_different = false;
		double speed = 1;

		while (series.rounds < rounds) {
			size_t first = (size_t)lrand48();

			for (size_t i = first; i < first + commands; i++)
				totals[i % commands] =
					simulate_run(machine, &speed, i % commands + 1 == commands ? work : 1);
			run_series_add(&series, totals);
		}
		for (size_t command = 1; command < commands; command++) {
			run_series_compare(&series, command, comparisons);
			for (size_t i = 0; i < figures.count; i++)
				is_different |= statistics_is_significant(comparisons[i].change);
		}
		struct change wall = comparisons[COMPARED_WALL].change;

		shares.any_different += (double)is_different / TRIALS;
		shares.wall_grown += (double)(wall.low > 0) / TRIALS;
		shares.wall_covered += (double)(wall.low <= work - 1 && work - 1 <= wall.high) / TRIALS;
		run_series_free(&series);
	}
	event_list_release(events);
	print_message(
		"%zu commands, %zu rounds, noise %g, work %g: any differs %.3f, wall has grown %.3f, covered %.3f\n",
		commands, rounds, machine->noise, work, shares.any_different, shares.wall_grown, shares.wall_covered);
	return shares;
}

static void equal_commands_differ_in_any_figure_once_in_twenty_at_most(void **state)
{
	assert_true(simulate(&quiet, 2, 3, 1).any_different <= most_false_share);
	assert_true(simulate(&quiet, 2, 10, 1).any_different <= most_false_share);
	assert_true(simulate(&quiet, 2, 30, 1).any_different <= most_false_share);
	assert_true(simulate(&busy, 2, 10, 1).any_different <= most_false_share);
	assert_true(simulate(&busy, 4, 10, 1).any_different <= most_false_share);
}

static void five_percent_are_found_on_a_quiet_machine(void **state)
{
	struct simulated_shares few = simulate(&quiet, 2, 10, 1.05);

	assert_true(few.wall_grown > 0.98 && few.wall_covered > 0.95);
	assert_true(simulate(&busy, 2, 10, 1.05).wall_covered > 0.95);
}

static void a_figure_that_one_run_lacks_is_unknown(void **state)
{
	struct event_list *events = create_events();
	struct compared_figures figures;
	struct run_series series = { &figures, .commands = 2 };
	struct figure_comparison rows[COMPARED_LIMIT];
	const struct figure_comparison *of_events = rows + 2;
	struct error verdict;

	events->events[3].figure = FIGURE_RSS;
	compared_figures_list(&figures, events, &(struct vector){ 0 });
	for (int round = 0; round < 5; round++) {
		struct run_totals totals[2] = { { .wall_ns = 1 }, { .wall_ns = 1 } };

		for (size_t i = 0; i < 4; i++) {
			totals[0].counts[i] = count_exact(100, 1);
			totals[1].counts[i] = count_exact(200, 1);
		}
		totals[1].counts[0] = round == 3 ? count_unknown(VALUE_NOT_COUNTED, 1) : totals[1].counts[0];
		totals[1].counts[1] = (struct count){ 200, 1, 1, .state = VALUE_ESTIMATED, .may_be_high = true };
		totals[1].counts[2] = (struct count){ 200, 1, 1, .state = VALUE_ESTIMATED };
		totals[0].counts[3].state = VALUE_NOT_COUNTED; /* A peak of at most 100. */
		run_series_add(&series, totals);
	}
	run_series_compare(&series, 1, rows);
	assert_false(count_is_known(of_events[0].new));
	assert_count(of_events[1].new, VALUE_ESTIMATED, 200);
	const enum gate_result expected[] = { GATE_UNJUDGED, GATE_FAILED, GATE_UNJUDGED, GATE_FAILED };

	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_int_equal(gate_check(&(struct gate){ .share = 0.5 }, &of_events[i], &verdict), expected[i]);
	assert_int_equal(gate_check(&(struct gate){ .share = 5 }, &of_events[3], &verdict), GATE_UNJUDGED);
	run_series_free(&series);
	event_list_release(events);
}

static enum gate_result check(const char *text, double share, double low, double high)
{
	struct figure_comparison comparison = { &(struct compared_figure){ .name = "x" }, .old = count_exact(1, 1),
		                                .new = count_exact(1 + share, 1), .change = { share, low, high } };
	struct gates gates = { 0 };
	struct error err;

	assert_true(gate_add(&gates, text, &err));
	return gate_check(gates.items, &comparison, &err);
}

static void a_gate_fails_only_beyond_the_noise(void **state)
{
	assert_int_equal(check("x=5", 0.08, 0.051, 0.1), GATE_FAILED);
	assert_int_equal(check(" x = 5 % ", 0.08, 0.049, 0.1), GATE_DOUBTFUL);
	assert_int_equal(check("x=5", 0.04, 0.03, 0.06), GATE_PASSED);
	assert_int_equal(check("x=5", -0.5, -0.6, -0.4), GATE_PASSED);
	assert_int_equal(check("cpu/event=1/=-5", -0.5, -0.6, -0.4), GATE_FAILED);
	assert_int_equal(check("x=-5", 0.5, 0.4, 0.6), GATE_PASSED);
	assert_int_equal(check("x=0", 0, 0, 0), GATE_PASSED);
	assert_int_equal(check("x=1000", INFINITY, INFINITY, INFINITY), GATE_FAILED);
	assert_int_equal(check("x=5", 0.5, NAN, NAN), GATE_UNJUDGED);
	for (const char *const *text = (const char *[]){ "x", "x=", "=5", "x=nan", "x=0x5", "x=5,5", NULL }; *text;
	     text++)
		assert_false(gate_add(&(struct gates){ 0 }, *text, &(struct error){ 0 }));
}

/* A service whose load wanders: each second's is close to the one before. */
static void simulate_service(struct recording_sums *sums, size_t seconds, double correlation, double load)
{
	double wander = normal();

	for (size_t second = 0; second < seconds; second++) {
		struct run_totals *part = &sums->parts[second * RECORDING_PARTS / seconds];
		struct count cpu = count_exact(5e8 * load * exp(0.2 * wander), 1);

		wander = correlation * wander + sqrt(1 - correlation * correlation) * normal();
		part->wall_ns += 1e9;
		part->cpu = count_add(part->cpu, cpu);
		sums->totals.wall_ns += 1e9;
		sums->totals.cpu = count_add(sums->totals.cpu, cpu);
	}
}

/* It allows nothing for the noise between runs, so that the test is of the series alone. */
static double share_of_different_rates(size_t seconds, double correlation, double load)
{
	struct event_list *events = event_list_create();
	struct recording_sums *sides = alloc_zeroed(DIFF_SIDES, sizeof *sides);
	struct diff_basis basis = { { &sides[0], &sides[1] }, true, 0, COMPARISON_RISK };
	struct figure_comparison rows[COMPARED_LIMIT];
	double share = 0;

	srand48(1);
	for (int trial = 0; trial < TRIALS; trial++) {
		memset(sides, 0, DIFF_SIDES * sizeof *sides);
		for (size_t side = 0; side < DIFF_SIDES; side++) {
			compared_figures_list(&sides[side].figures, events, &(struct vector){ 0 });
			simulate_service(&sides[side], seconds * (1 + side), correlation, side ? load : 1);
		}
		assert_int_equal(figure_diff_compare(&basis, rows, &(struct vector){ 0 }), 1);
		share += (double)statistics_is_significant(rows[0].change) / TRIALS;
	}
	print_message("%zu s, correlation %g, load %g: differs %.3f\n", seconds, correlation, load, share);
	free(sides);
	event_list_release(events);
	return share;
}

static void a_wandering_load_is_no_change(void **state)
{
	assert_true(share_of_different_rates(5, 0, 1) <= most_false_share);
	assert_true(share_of_different_rates(20, 0.7, 1) <= most_false_share);
	assert_true(share_of_different_rates(60, 0.9, 1) <= most_false_share);
	assert_true(share_of_different_rates(60, 0.5, 1.3) > 0.9);
}

/* Clears a side, and returns an empty profile of one second for it. */
static struct profile *add_profile(struct recording_sums *sums, const char *module, uint64_t frequency)
{
	struct profile *profile =
		profile_create(&(struct sampling){ 1, .event.is_clock = true, .frequency = frequency });

	ARRAY_PUSH(&profile->modules,
	           (struct profile_module){ string_pool_intern(profile->names, module), .remark = "" });
	profile->status.end_ns = NS_PER_SECOND;
	*sums = (struct recording_sums){ .totals.wall_ns = NS_PER_SECOND };
	return profile;
}

static void add_function(struct profile *profile, enum symbol_kind kind, const char *name, double samples)
{
	uint32_t index = (uint32_t)profile->symbols.count;

	ARRAY_PUSH(&profile->symbols, (struct symbol){ kind, string_pool_intern(profile->names, name), .module = 1 });
	ARRAY_PUSH(&profile->frames, (struct frame){ .symbol = index });
	ARRAY_PUSH(&profile->nodes, (struct call_node){ .frame = index });
	ARRAY_PUSH(&profile->stacks, (struct stack){ index, .weights = { samples, .total = samples } });
}

static void diff_profiles(struct function_diff *diff, struct recording_sums *sides, struct profile **profiles,
                          double noise)
{
	struct diff_basis basis = { { &sides[0], &sides[1] }, false, noise, COMPARISON_RISK };

	for (size_t side = 0; side < DIFF_SIDES; side++) {
		function_sums_take(&sides[side].functions, profiles[side], 0);
		function_sums_finish(&sides[side].functions, 0);
		profile_release(profiles[side]);
	}
	assert_true(function_diff_make(diff, &basis, &(struct error){ 0 }));
}

static void free_diff(struct function_diff *diff, struct recording_sums *sides)
{
	function_diff_free(diff);
	function_sums_free(&sides[DIFF_OLD].functions);
	function_sums_free(&sides[DIFF_NEW].functions);
}

static void functions_are_matched_across_builds_and_rates(void **state)
{
	struct recording_sums sides[DIFF_SIDES];
	struct profile *profiles[] = { add_profile(&sides[0], "app-1.0", 1000),
		                       add_profile(&sides[1], "app-1.1", 100) };
	struct function_diff diff;
	const struct {
		const char *name;
		double old_ms, new_ms;
		bool is_significant;
	} expected[] = { { "parse", 1000, 3000, true },
		         { "gone(int)", 300, 0, true },
		         { "[app-1.1]", 50, 70, false },
		         { "main", 10, 10, false } };

	add_function(profiles[0], SYMBOL_FUNCTION, "main", 10);
	add_function(profiles[0], SYMBOL_FUNCTION, "parse.constprop.0", 1000);
	add_function(profiles[0], SYMBOL_FUNCTION, "gone(int) [clone .isra.0]", 300);
	add_function(profiles[0], SYMBOL_UNNAMED, "app-1.0+0x1100", 50);
	add_function(profiles[1], SYMBOL_UNNAMED, "app-1.1+0x1180", 7);
	add_function(profiles[1], SYMBOL_FUNCTION, "parse", 290);
	add_function(profiles[1], SYMBOL_FUNCTION, "parse.cold", 10);
	add_function(profiles[1], SYMBOL_FUNCTION, "main", 1);
	diff_profiles(&diff, sides, profiles, DIFF_USUAL_NOISE);
	assert_int_equal(diff.rows.count, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		assert_string_equal(diff.rows.items[i].name, expected[i].name);
		assert_string_equal(diff.rows.items[i].module, "app-1.1");
		assert_true(diff.rows.items[i].amounts[DIFF_OLD].number == 1e6 * expected[i].old_ms);
		assert_true(diff.rows.items[i].amounts[DIFF_NEW].number == 1e6 * expected[i].new_ms);
		assert_int_equal(diff.rows.items[i].is_significant, expected[i].is_significant);
	}
	free_diff(&diff, sides);
}

static void chance_samples_make_no_function_differ(void **state)
{
	const int functions = 40;
	double share = 0;

	srand48(1);
	for (int trial = 0; trial < TRIALS; trial++) {
		struct recording_sums sides[DIFF_SIDES];
		struct profile *profiles[] = { add_profile(&sides[0], "app", 1000),
			                       add_profile(&sides[1], "app", 250) };
		struct function_diff diff;
		bool is_different = false;

		for (int i = 0; i < functions; i++) {
			char name[] = { 'f', (char)('a' + i / 10), (char)('0' + i % 10), '\0' };

			add_function(profiles[0], SYMBOL_FUNCTION, name, poisson(200.0 / (1 + i)));
			add_function(profiles[1], SYMBOL_FUNCTION, name, poisson(50.0 / (1 + i)));
		}
		diff_profiles(&diff, sides, profiles, 0);
		for (size_t i = 0; i < diff.rows.count; i++)
			is_different |= diff.rows.items[i].is_significant;
		share += (double)is_different / TRIALS;
		free_diff(&diff, sides);
	}
	print_message("any of %d functions differs %.3f\n", functions, share);
	assert_true(share <= most_false_share);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_are_those_of_the_tables),
		cmocka_unit_test(a_spread_is_worked_out_as_by_hand),
		cmocka_unit_test(a_change_has_the_interval_of_the_t_test),
		cmocka_unit_test(zeros_and_few_equal_counts_prove_nothing_false),
		cmocka_unit_test(equal_commands_differ_in_any_figure_once_in_twenty_at_most),
		cmocka_unit_test(five_percent_are_found_on_a_quiet_machine),
		cmocka_unit_test(a_figure_that_one_run_lacks_is_unknown),
		cmocka_unit_test(a_gate_fails_only_beyond_the_noise),
		cmocka_unit_test(a_wandering_load_is_no_change),
		cmocka_unit_test(functions_are_matched_across_builds_and_rates),
		cmocka_unit_test(chance_samples_make_no_function_differ),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
