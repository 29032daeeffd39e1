#include "ui/table/comparison/figure_diff.h"

#include <linux/perf_event.h>
#include <math.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

/* Standard deviations from run to run, as shares: of what the program decides, and of what the rest of the machine
 * does. */
static const double steady_noise = 0.01, erratic_noise = 0.5;

double figure_diff_usual_noise(const struct diff_basis *basis)
{
	const double noise_of_waiting = 0.1;
	double waiting_share = 0;

	for (size_t side = 0; side < DIFF_SIDES; side++) {
		const struct recording_sums *sums = basis->sides[side];

		waiting_share =
			fmax(waiting_share, sums->wait.number / fmax(sums->wait.number + sums->totals.cpu.number, 1));
	}
	return round(100 * (DIFF_USUAL_NOISE + noise_of_waiting * waiting_share)) / 100;
}

double figure_diff_scale(const struct diff_basis *basis, size_t side)
{
	double own_ns = basis->sides[side]->totals.wall_ns;

	return basis->is_of_rates ? fmin(basis->sides[!side]->totals.wall_ns / own_ns, 1) : 1;
}

struct count figure_diff_scaled(struct count amount, double scale)
{
	const double nearly_whole = 0.99;

	if (amount.state == VALUE_EXACT && amount.number != 0 && scale < nearly_whole)
		amount = (struct count){ amount.number, 1, .state = VALUE_ESTIMATED, .may_be_high = true };
	return count_scale(amount, scale);
}

static bool is_erratic(const struct event *event)
{
	const unsigned figures = FIGURE_BIT(FIGURE_WAIT_NS) | FIGURE_BIT(FIGURE_MAJOR_FAULTS) |
	                         FIGURE_BIT(FIGURE_SWITCHES) | FIGURE_BIT(FIGURE_MIGRATIONS) |
	                         FIGURE_BIT(FIGURE_IO_WAIT_NS) | FIGURE_BIT(FIGURE_READ_BYTES) |
	                         FIGURE_BIT(FIGURE_SWAP);
	uint64_t config = event->code.config;

	return FIGURE_BIT(event->figure) & figures || text_after(event->name, "sched:") ||
	       (event->code.type == PERF_TYPE_SOFTWARE &&
	        (config == PERF_COUNT_SW_PAGE_FAULTS_MAJ || config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	         config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

double figure_diff_noise(const struct diff_basis *basis, const struct event *event)
{
	if (!event)
		return basis->time_noise;
	uint32_t generic = (uint32_t)event->code.config; /* The upper half can select a type of core. */
	bool counts_work = event->code.type == PERF_TYPE_HARDWARE &&
	                   (generic == PERF_COUNT_HW_INSTRUCTIONS || generic == PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	bool is_of_kernel = event->figure || event->code.type == PERF_TYPE_SOFTWARE ||
	                    event->code.type == PERF_TYPE_TRACEPOINT || event->code.type == PERF_TYPE_BREAKPOINT;

	if (is_erratic(event))
		return erratic_noise;
	return !event->is_clock && (is_of_kernel || counts_work) ? steady_noise : basis->time_noise;
}

/* The amount that comes and goes by chance, however small the figure is. */
static double least_noise(const struct event *event)
{
	const double millisecond = 1e6;
	const double erratic_factor = 4;

	if (!event)
		return millisecond;
	if (figure_types[event->figure].kind == FIGURE_KIND_ROUNDED || event->figure == FIGURE_IO_WAIT_NS)
		return 10 * millisecond;
	enum unit unit = number_unit_of(event);
	double least = unit == UNIT_TIME    ? millisecond
	               : unit == UNIT_BYTES ? 256 << 10
	               : unit == UNIT_RATIO ? event->scale
	                                    : 3;

	return is_erratic(event) ? erratic_factor * least : least;
}

/* The standard deviation of an event's count, or with NULL of a time. */
static double deviation_of(const struct diff_basis *basis, const struct event *event, struct count count)
{
	const double tick_ns = 4e6;
	double number = fmax(count.number, least_noise(event));
	/* What a lower bound lacks is unknown, whereas scaling makes up for most of it. */
	double unseen = (1 - count_coverage(count)) * (count.may_be_high ? 0.1 : 1);
	/* The kernel splits the time into user and system time by the mode at each tick. */
	double sampled = event && figure_types[event->figure].kind == FIGURE_KIND_ROUNDED ? number * tick_ns : 0;

	return sqrt(pow(number * figure_diff_noise(basis, event), 2) + pow(number * unseen, 2) +
	            pow(least_noise(event), 2) + sampled);
}

/* How far a metric moves with the noise of each of its events, and of the time. */
static double deviation_of_metric(const struct diff_basis *basis, const struct recording_sums *side, size_t position,
                                  const struct run_totals *totals)
{
	const struct event_list *events = side->figures.events;
	double value = compared_figures_value(&side->figures, position, totals).number;
	double variance = 0;

	for (size_t i = 0; i < events->count + !basis->is_of_rates; i++) {
		struct run_totals moved = *totals;

		if (i < events->count)
			moved.counts[i].number += deviation_of(basis, &events->events[i], totals->counts[i]);
		else
			moved.wall_ns += deviation_of(basis, NULL, count_exact(totals->wall_ns, 0));
		variance += pow(compared_figures_value(&side->figures, position, &moved).number - value, 2);
	}
	return sqrt(variance);
}

/* By how much the wall times would differ just because one run had to wait longer for a CPU than the other. */
static double wall_disturbance_ns(const struct diff_basis *basis, size_t side)
{
	const struct recording_sums *own = basis->sides[side];
	const struct recording_sums *other = basis->sides[!side];
	double usual_ns = other->wait.number * own->totals.cpu.number / fmax(other->totals.cpu.number, 1);
	double runnable_threads = fmax((own->totals.cpu.number + own->wait.number) / own->totals.wall_ns, 1);

	return fmax(own->wait.number - usual_ns, 0) / runnable_threads;
}

static struct run_totals scaled_totals(const struct diff_basis *basis, size_t side)
{
	const struct event_list *events = basis->sides[side]->figures.events;
	struct run_totals totals = basis->sides[side]->totals;
	double scale = figure_diff_scale(basis, side);

	totals.wall_ns *= scale;
	totals.cpu = count_scale(totals.cpu, scale);
	for (size_t i = 0; i < events->count; i++)
		if (!figure_is_level(events->events[i].figure))
			totals.counts[i] = count_scale(totals.counts[i], scale);
	return totals;
}

/* The margin of a rate that the recording's own ups and downs call for. */
static double margin_of_parts(const struct diff_basis *basis, size_t side, size_t position, double risk)
{
	const struct recording_sums *sums = basis->sides[side];
	const struct compared_figure *figure = &sums->figures.items[position];
	double amounts[RECORDING_PARTS];

	for (size_t i = 0; i < RECORDING_PARTS; i++) {
		struct count value = compared_figures_value(&sums->figures, position, &sums->parts[i]);
		double weight = figure->metric ? sums->parts[i].wall_ns / sums->totals.wall_ns : 1;

		amounts[i] = count_is_known(value) ? value.number * weight : NAN;
	}
	return recording_sums_margin(sums, amounts, risk) * (figure->metric ? 1 : figure_diff_scale(basis, side));
}

/* One side's figure, with half the width of its confidence interval. */
struct estimate {
	struct count value;
	double margin;
	double least; /* What a 0 cannot be told from. */
};

static struct estimate estimate_of(const struct diff_basis *basis, size_t side, size_t position, double risk)
{
	const struct recording_sums *sums = basis->sides[side];
	const struct compared_figure *figure = &sums->figures.items[position];
	struct run_totals totals = scaled_totals(basis, side);
	struct count value = compared_figures_value(&sums->figures, position, &totals);
	bool is_level = figure->event && figure_is_level(figure->event->figure);
	double deviation = figure->metric ? deviation_of_metric(basis, sums, position, &totals)
	                                  : deviation_of(basis, figure->event, value);
	struct estimate estimate = { value, statistics_critical_z(risk) * deviation,
		                     figure->metric ? deviation : least_noise(figure->event) };

	if (basis->is_of_rates && !is_level)
		estimate.margin = sqrt(pow(estimate.margin, 2) + pow(margin_of_parts(basis, side, position, risk), 2));
	if (!figure->metric && !is_level)
		estimate.value = figure_diff_scaled(compared_figures_value(&sums->figures, position, &sums->totals),
		                                    figure_diff_scale(basis, side));
	return estimate;
}

/* Noise multiplies an amount, so the interval is symmetric in the ratio's logarithm. Only a metric can be negative. */
static struct change change_between(struct estimate old, struct estimate new)
{
	struct change change = statistics_plain_change(old.value.number, new.value.number);
	double sizes[] = { fmax(old.value.number, old.least), fmax(new.value.number, new.least) };

	if (isnan(old.margin + new.margin))
		return change;
	if (old.value.number == 0 && new.value.number == 0)
		return (struct change){ 0 };
	if (old.value.number < 0 || new.value.number < 0 || sizes[0] == 0 || sizes[1] == 0) {
		double gain = new.value.number - old.value.number;
		double margin = hypot(old.margin, new.margin);

		return (struct change){ change.share, (gain - margin) / fabs(old.value.number),
			                (gain + margin) / fabs(old.value.number) };
	}
	double factor = exp(hypot(old.margin / sizes[0], new.margin / sizes[1]));

	change.low = new.value.number / sizes[0] / factor - 1;
	change.high = sizes[1] / old.value.number * factor - 1;
	return change;
}

static struct figure_comparison compare_figure(const struct diff_basis *basis, size_t old_position, size_t position,
                                               double risk)
{
	struct estimate old = estimate_of(basis, DIFF_OLD, old_position, risk);
	struct estimate new = estimate_of(basis, DIFF_NEW, position, risk);
	struct figure_comparison comparison = {
		&basis->sides[DIFF_NEW]->figures.items[position], 0, old.value, new.value, NAN, NAN, { NAN, NAN, NAN }
	};

	if (!count_is_known(old.value) || !count_is_known(new.value))
		return comparison;
	comparison.change = change_between(old, new);
	if (position == COMPARED_WALL) {
		double calm_old = fmax(old.value.number - wall_disturbance_ns(basis, DIFF_OLD), old.least);
		double calm_new = fmax(new.value.number - wall_disturbance_ns(basis, DIFF_NEW), new.least);

		comparison.change.low = (1 + comparison.change.low) * fmin(calm_new / new.value.number, 1) - 1;
		comparison.change.high = (1 + comparison.change.high) * fmax(old.value.number / calm_old, 1) - 1;
	}
	return comparison;
}

static bool count_the_same(const struct compared_figures *old, const struct compared_figure *a,
                           const struct compared_figures *new, const struct compared_figure *b)
{
	if (!a->metric || !b->metric)
		return !a->metric == !b->metric && (!a->event || !b->event || a->event->scope == b->event->scope);
	if (strcmp(a->metric->text, b->metric->text) != 0 ||
	    a->metric->formula.operand_count != b->metric->formula.operand_count)
		return false;
	for (size_t i = 0; i < a->metric->formula.operand_count; i++)
		if (metric_operand(a->metric, old->events, i)->scope !=
		    metric_operand(b->metric, new->events, i)->scope)
			return false;
	return true;
}

static void note_lacking(const struct diff_basis *basis, size_t side, struct vector *notices)
{
	const struct compared_figures *own = &basis->sides[side]->figures;
	char names[400] = "";

	for (size_t i = 0; i < own->count; i++)
		if (compared_figures_find(&basis->sides[!side]->figures, own->items[i].name) < 0)
			text_append(names, sizeof names, "%s%s", *names ? ", " : "", own->items[i].name);
	if (*names)
		vector_push(notices, alloc_format("only %s has %s; to compare that, record both with the same events",
		                                  basis->sides[side]->path, names));
}

size_t figure_diff_compare(const struct diff_basis *basis, struct figure_comparison comparisons[COMPARED_LIMIT],
                           struct vector *notices)
{
	const struct compared_figures *old = &basis->sides[DIFF_OLD]->figures;
	const struct compared_figures *new = &basis->sides[DIFF_NEW]->figures;
	size_t positions[COMPARED_LIMIT][DIFF_SIDES];
	size_t count = 0;

	note_lacking(basis, DIFF_OLD, notices);
	note_lacking(basis, DIFF_NEW, notices);
	for (size_t i = basis->is_of_rates ? COMPARED_CPU : COMPARED_WALL; i < new->count; i++) {
		int found = compared_figures_find(old, new->items[i].name);

		if (found >= 0 && count_the_same(old, &old->items[found], new, &new->items[i])) {
			positions[count][DIFF_OLD] = (size_t)found;
			positions[count++][DIFF_NEW] = i;
		} else if (found >= 0) {
			vector_push(notices,
			            alloc_format("%s is left out, as one recording has it only for user mode, or by "
			                         "another formula; record both as one user, and in the same way",
			                         new->items[i].name));
		}
	}
	for (size_t i = 0; i < count; i++)
		comparisons[i] = compare_figure(basis, positions[i][DIFF_OLD], positions[i][DIFF_NEW],
		                                basis->risk / (double)count);
	return count;
}
