#include "ui/table/comparison/run_series.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"

void run_series_add(struct run_series *series, const struct run_totals *totals)
{
	for (size_t command = 0; command < series->commands; command++)
		for (size_t figure = 0; figure < series->figures->count; figure++)
			ARRAY_PUSH(&series->values, compared_figures_value(series->figures, figure, &totals[command]));
	series->rounds++;
}

void run_series_free(struct run_series *series)
{
	free(series->values.items);
}

const struct count *run_series_run(const struct run_series *series, size_t round, size_t command)
{
	return &series->values.items[(round * series->commands + command) * series->figures->count];
}

/* A figure's number in each round, for the caller to free. */
static double *list_numbers(const struct run_series *series, size_t command, size_t figure)
{
	double *numbers = alloc_zeroed(series->rounds, sizeof *numbers);

	for (size_t round = 0; round < series->rounds; round++)
		numbers[round] = run_series_run(series, round, command)[figure].number;
	return numbers;
}

/* The mean is unknown if any run's figure is, since the runs that lack it may be the smallest. */
static struct count mean_of(const struct run_series *series, size_t command, size_t figure)
{
	struct count worst = count_exact(0, 0);
	double sum = 0;

	for (size_t round = 0; round < series->rounds; round++) {
		struct count value = run_series_run(series, round, command)[figure];

		if (!count_is_known(value))
			return count_unknown(VALUE_NOT_COUNTED, 0);
		worst = count_coverage(value) < count_coverage(worst) ? value : worst;
		sum += value.number;
	}
	worst.number = sum / (double)series->rounds;
	return worst;
}

struct figure_spread run_series_spread(const struct run_series *series, size_t command, size_t figure)
{
	double *numbers = list_numbers(series, command, figure);
	struct figure_spread spread = { &series->figures->items[figure], (unsigned)command + 1,
		                        (unsigned)series->rounds, mean_of(series, command, figure),
		                        statistics_spread(numbers, series->rounds) };

	free(numbers);
	return spread;
}

/* The error of a scaled count is noise like any other. That of a lower bound is not. */
static bool is_testable(struct count mean)
{
	return mean.state == VALUE_EXACT || (mean.state == VALUE_ESTIMATED && mean.may_be_high);
}

/* A figure that is the same in both runs of every round cannot be called different, and so takes none of the risk. */
static bool is_tested(const struct run_series *series, size_t command, size_t figure)
{
	bool differs = false;

	for (size_t round = 0; round < series->rounds && !differs; round++)
		differs = run_series_run(series, round, 0)[figure].number !=
		          run_series_run(series, round, command)[figure].number;
	return differs && is_testable(mean_of(series, 0, figure)) && is_testable(mean_of(series, command, figure));
}

/* The smallest amount by which a figure can differ. */
static double step_of(const struct compared_figure *figure)
{
	const double microsecond = 1000;
	const double page = 4096;

	if (figure->unit == UNIT_RATIO)
		return figure->event ? figure->event->scale : 0;
	return figure->unit == UNIT_TIME ? microsecond : figure->unit == UNIT_BYTES ? page : 1;
}

/* A peak that was too small to be seen still bounds the change to or from one that was seen. */
static struct change bound_by_peak(struct change change, bool knows_old)
{
	return (struct change){ NAN, knows_old ? -1 : change.low, knows_old ? change.high : INFINITY };
}

static struct figure_comparison compare_figure(const struct run_series *series, size_t command, size_t figure,
                                               double risk)
{
	struct figure_spread old = run_series_spread(series, 0, figure);
	struct figure_spread new = run_series_spread(series, command, figure);
	struct figure_comparison comparison = { old.figure,        new.command,       old.state,        new.state,
		                                old.spread.stddev, new.spread.stddev, { NAN, NAN, NAN } };
	double *numbers[] = { list_numbers(series, 0, figure), list_numbers(series, command, figure) };

	struct change change =
		statistics_paired_change(numbers[0], numbers[1], series->rounds, step_of(old.figure), risk);
	bool is_peak = old.figure->event && figure_is_level(old.figure->event->figure);

	if (is_testable(old.state) && is_testable(new.state))
		comparison.change = change;
	else if (is_peak && !isnan(change.low) && is_testable(old.state) != is_testable(new.state))
		comparison.change = bound_by_peak(change, is_testable(old.state));
	free(numbers[0]);
	free(numbers[1]);
	return comparison;
}

void run_series_compare(const struct run_series *series, size_t command,
                        struct figure_comparison comparisons[COMPARED_LIMIT])
{
	size_t tested = 0;

	for (size_t figure = 0; figure < series->figures->count; figure++)
		tested += figure == COMPARED_WALL || is_tested(series, command, figure);
	for (size_t figure = 0; figure < series->figures->count; figure++)
		comparisons[figure] =
			compare_figure(series, command, figure,
		                       compared_figures_risk(figure, tested, true) / (double)(series->commands - 1));
}

size_t run_series_outliers(const struct run_series *series, size_t command, bool *has_first)
{
	const size_t enough_rounds = 5;
	double *numbers = list_numbers(series, command, COMPARED_WALL);
	bool *is_outlier = alloc_zeroed(series->rounds, sizeof *is_outlier);
	size_t outliers =
		series->rounds < enough_rounds ? 0 : statistics_find_outliers(numbers, series->rounds, is_outlier);

	*has_first = is_outlier[0];
	free(is_outlier);
	free(numbers);
	return outliers;
}
