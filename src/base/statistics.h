/* Means, spreads and confidence intervals of measurements. Pure arithmetic. NAN stands for what cannot be known. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct spread {
	double mean, min, median, max;
	double stddev; /* Of a single value. */
	double margin; /* Half the width of the mean's 95% confidence interval. */
};

/*
 * A change as a share of the old value, with its confidence interval. Any of the three is infinite if the old value
 * is, or may be, 0.
 */
struct change {
	double share, low, high;
};

/* The value of Student's t that is exceeded, in either direction, with the probability `risk`. */
double statistics_critical_t(double risk, size_t degrees_of_freedom);
/* Like statistics_critical_t(), for the normal distribution. */
double statistics_critical_z(double risk);

/* `count` is at least 1. */
struct spread statistics_spread(const double *values, size_t count);
/* Whether a value lies so far above the others that it was probably disturbed. Marks those, and returns how many. */
size_t statistics_find_outliers(const double *values, size_t count, bool *is_outlier);

/* The change from one value to another, without an interval. */
struct change statistics_plain_change(double old, double new);
/*
 * The change of the mean between values that were measured in pairs, with Fieller's interval, which misses the truth
 * with the probability `risk`. The values come in steps of `step`, so a few that agree do not prove a lack of noise.
 */
struct change statistics_paired_change(const double *old, const double *new, size_t count, double step, double risk);
/* Whether the interval leaves out 0. */
bool statistics_is_significant(struct change change);

/*
 * Half the width of the confidence interval for the mean of a series whose neighbours may be correlated, such as the
 * rates in successive parts of a recording. It needs two values.
 */
double statistics_series_margin(const double *values, size_t count, double risk);
/*
 * The variance that chance gives the difference of two amounts, if they are equal in truth and each is a Poisson count
 * of samples, of which one stands for the given amount.
 */
double statistics_sampling_variance(const double amounts[2], const double sample_amounts[2]);
