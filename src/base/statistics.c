#include "src/base/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/array.h"

enum {
	BISECTIONS = 50,
	MAX_DEGREES = 1000, /* With more, t changes by less than 0.3%. */
};

static const double usual_risk = 0.05;

/* The probability that |t| is below sqrt(degrees) * tan(angle), which for whole degrees is a finite series. */
static double t_within(double angle, size_t degrees)
{
	bool is_odd = degrees % 2;
	double cosine = cos(angle);
	double term = is_odd ? cosine : 1;
	double sum = 0;

	for (size_t power = is_odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

static double z_within(double z, size_t unused)
{
	return erf(z / M_SQRT2);
}

/* Where, between 0 and `high`, a rising function reaches `wanted`. */
static double invert(double (*function)(double, size_t), size_t parameter, double high, double wanted)
{
	double low = 0;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		*(function(middle, parameter) < wanted ? &low : &high) = middle;
	}
	return high;
}

double statistics_critical_t(double risk, size_t degrees_of_freedom)
{
	size_t degrees = degrees_of_freedom < MAX_DEGREES ? degrees_of_freedom : MAX_DEGREES;

	return degrees ? sqrt((double)degrees) * tan(invert(t_within, degrees, M_PI_2, 1 - risk)) : NAN;
}

double statistics_critical_z(double risk)
{
	const double beyond_any = 10;

	return invert(z_within, 0, beyond_any, 1 - risk);
}

/* Equal values have exactly that value as their mean. */
static double mean_of(const double *values, size_t count)
{
	double excess = 0;

	for (size_t i = 1; i < count; i++)
		excess += values[i] - values[0];
	return values[0] + excess / (double)count;
}

static double covariance(const double *a, const double *b, size_t count)
{
	double means[] = { mean_of(a, count), mean_of(b, count) };
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (a[i] - means[0]) * (b[i] - means[1]);
	return count > 1 ? sum / (double)(count - 1) : NAN;
}

static int compare_numbers(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

static double sort_for_median(double *values, size_t count)
{
	qsort(values, count, sizeof *values, compare_numbers);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct spread statistics_spread(const double *values, size_t count)
{
	double *sorted = alloc_copy(values, count * sizeof *values);
	struct spread spread = { mean_of(values, count), .median = sort_for_median(sorted, count),
		                 .stddev = sqrt(covariance(values, values, count)) };

	spread.min = sorted[0];
	spread.max = sorted[count - 1];
	spread.margin = statistics_critical_t(usual_risk, count - 1) * spread.stddev / sqrt((double)count);
	free(sorted);
	return spread;
}

size_t statistics_find_outliers(const double *values, size_t count, bool *is_outlier)
{
	/* In median deviations, of which 15 are ten standard deviations of a normal distribution. */
	const double far = 15;
	const double noticeable_share = 0.1;
	double *deviations = alloc_copy(values, count * sizeof *values);
	double median = sort_for_median(deviations, count);
	size_t outliers = 0;

	for (size_t i = 0; i < count; i++)
		deviations[i] = fabs(values[i] - median);
	double limit = median + fmax(far * sort_for_median(deviations, count), noticeable_share * median);

	for (size_t i = 0; i < count; i++)
		outliers += is_outlier[i] = values[i] > limit;
	free(deviations);
	return outliers;
}

struct change statistics_plain_change(double old, double new)
{
	return (struct change){ new == old ? 0 : (new - old) / fabs(old), NAN, NAN };
}

/* Sets the interval to the shares x for which a x^2 - 2 b x + c is not above 0. */
static void solve_interval(struct change *change, double a, double b, double c)
{
	double root = sqrt(fmax(b * b - a * c, 0));

	change->low = a > 0 ? (b - root) / a : -INFINITY;
	change->high = a > 0 ? (b + root) / a : INFINITY;
	/* If the old mean may be 0, the interval is open on the side of the change. */
	if (a <= 0 && c > 0 && change->share > 0)
		change->low = c / fabs(b + root);
	else if (a <= 0 && c > 0)
		change->high = -c / fabs(b - root);
}

struct change statistics_paired_change(const double *old, const double *new, size_t count, double step, double risk)
{
	double base = mean_of(old, count);
	struct change change = statistics_plain_change(base, mean_of(new, count));

	if (count < 2)
		return change;
	double *gains = alloc_zeroed(count, sizeof *gains);
	bool has_negative = false;
	bool is_all_zero = true;

	for (size_t i = 0; i < count; i++) {
		gains[i] = new[i] - old[i];
		has_negative |= old[i] < 0 || new[i] < 0;
		is_all_zero &= old[i] == 0 && new[i] == 0;
	}
	double gain = mean_of(gains, count);
	double weight = pow(statistics_critical_t(risk, count - 1), 2) / (double)count;
	double rounding = step * step / 6; /* The variance of the difference of two rounding errors. */

	/* A share x is plausible if a t-test cannot tell the mean of gain - x |old| from 0. */
	solve_interval(&change, base * base - weight * covariance(old, old, count),
	               copysign(1, base) * (gain * base - weight * covariance(gains, old, count)),
	               gain * gain - weight * (covariance(gains, gains, count) + rounding));
	free(gains);
	change.low = has_negative ? change.low : fmax(change.low, -1);
	return is_all_zero ? (struct change){ 0 } : change;
}

bool statistics_is_significant(struct change change)
{
	return change.low > 0 || change.high < 0;
}

double statistics_series_margin(const double *values, size_t count, double risk)
{
	const double most_correlation = 0.9;

	if (count < 2)
		return NAN;
	double n = (double)count;
	double mean = mean_of(values, count);
	double variance = covariance(values, values, count);
	double products = 0;

	for (size_t i = 1; i < count; i++)
		products += (values[i] - mean) * (values[i - 1] - mean);
	double seen = variance > 0 ? products / (variance * (n - 1)) : 0;
	/* A short series shows less correlation than it has, by about (1 + 4 r) / n. */
	double correlation = fmin(fmax(seen + (1 + 4 * seen) / n, 0), most_correlation);
	double independent = fmax(n * (1 - correlation) / (1 + correlation), 1);

	return statistics_critical_t(risk, (size_t)fmin(independent + 2, n - 1)) * sqrt(variance / independent);
}

double statistics_sampling_variance(const double amounts[2], const double sample_amounts[2])
{
	double samples[] = { amounts[0] / sample_amounts[0], amounts[1] / sample_amounts[1] };
	double common = (samples[0] + samples[1]) / (1 / sample_amounts[0] + 1 / sample_amounts[1]);
	double deviance = 0;

	for (size_t i = 0; i < 2; i++)
		deviance += samples[i] > 0 ? 2 * samples[i] * log(amounts[i] / common) : 0;
	/* The score test errs with few samples of unequal weight, and the likelihood ratio test with none on a side. */
	return fmax(common * (sample_amounts[0] + sample_amounts[1]),
	            deviance > 0 ? pow(amounts[1] - amounts[0], 2) / deviance : 0);
}
