#include "src/model/strip.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"

static const double narrowest_column_seconds = 0.01;

struct strip_piece strip_piece_of(const struct snapshot *snapshot)
{
	double seconds = snapshot_seconds(snapshot);
	struct count cpu = count_exact(0, 0);

	VECTOR_EACH (const struct row, row, &snapshot->processes)
		if (row->task.kind != ROW_ALL_CPUS)
			cpu = count_add(cpu, row->figures[SLOT_CPU].interval);
	return (struct strip_piece){ snapshot->time - seconds, snapshot->time, snapshot->time,
		                     count_is_known(cpu) && seconds > 0 ? 100 * cpu.number / NS_PER_SECOND / seconds
		                                                        : NAN };
}

static bool is_higher(double percent, double than)
{
	return percent > than || (isnan(than) && !isnan(percent));
}

void strip_extend_piece(struct strip_piece *piece, const struct strip_piece *next)
{
	piece->end_time = next->end_time;
	if (is_higher(next->peak_cpu_percent, piece->peak_cpu_percent)) {
		piece->peak_time = next->peak_time;
		piece->peak_cpu_percent = next->peak_cpu_percent;
	}
}

static struct strip_column join(struct strip_column a, struct strip_column b)
{
	bool takes_b = b.seconds > 0 && (a.seconds == 0 || is_higher(b.peak_cpu_percent, a.peak_cpu_percent));
	struct strip_column joined = takes_b ? b : a;

	joined.seconds = a.seconds + b.seconds;
	return joined;
}

static void widen_columns(struct strip *strip)
{
	for (size_t i = 0; i < STRIP_COLUMNS / 2; i++)
		strip->columns[i] = join(strip->columns[2 * i], strip->columns[2 * i + 1]);
	memset(strip->columns + STRIP_COLUMNS / 2, 0, sizeof strip->columns / 2);
	strip->column_seconds *= 2;
}

static size_t column_at(const struct strip *strip, double time)
{
	return (size_t)fmin(fmax((time - strip->first_time) / strip->column_seconds, 0), STRIP_COLUMNS);
}

/* How much of a column lies between two moments. */
static double overlap(const struct strip *strip, size_t column, double begin_time, double end_time)
{
	double begin = (double)column * strip->column_seconds;

	return fmin(end_time - strip->first_time, begin + strip->column_seconds) -
	       fmax(begin_time - strip->first_time, begin);
}

void strip_add_piece(struct strip *strip, const struct strip_piece *piece)
{
	if (!isfinite(piece->end_time - piece->begin_time))
		return;
	if (strip->first_time == 0)
		strip->first_time = piece->begin_time;
	strip->column_seconds = fmax(strip->column_seconds, narrowest_column_seconds);
	strip->last_time = fmax(strip->last_time, piece->end_time);
	while (column_at(strip, piece->end_time) == STRIP_COLUMNS)
		widen_columns(strip);
	for (size_t i = column_at(strip, piece->begin_time); i <= column_at(strip, piece->end_time); i++) {
		double seconds = overlap(strip, i, piece->begin_time, piece->end_time);

		if (seconds > 0)
			strip->columns[i] = join(strip->columns[i], (struct strip_column){ seconds, piece->peak_time,
			                                                                   piece->peak_cpu_percent });
	}
}

static int by_falling_score(const void *a, const void *b)
{
	const struct logged_finding *first = a;
	const struct logged_finding *second = b;

	return first->score != second->score ? ORDER(second->score, first->score) : ORDER(second->id, first->id);
}

static int by_id(const void *a, const void *b)
{
	const struct logged_finding *first = a;
	const struct logged_finding *second = b;

	return ORDER(first->id, second->id);
}

static void drop_mildest_findings(struct strip *strip)
{
	qsort(strip->findings.items, strip->findings.count, sizeof *strip->findings.items, by_falling_score);
	strip->findings.count -= STRIP_FINDINGS / 4;
	strip->findings_left_out += STRIP_FINDINGS / 4;
	qsort(strip->findings.items, strip->findings.count, sizeof *strip->findings.items, by_id);
}

void strip_add_finding(struct strip *strip, const struct logged_finding *finding)
{
	size_t place = array_upper_bound(strip->findings.items, strip->findings.count, sizeof *finding, finding->id);

	if (place > 0 && strip->findings.items[place - 1].id == finding->id) {
		strip->findings.items[place - 1] = *finding;
		return;
	}
	ARRAY_PUSH(&strip->findings, *finding);
	memmove(strip->findings.items + place + 1, strip->findings.items + place,
	        (strip->findings.count - place - 1) * sizeof *finding);
	strip->findings.items[place] = *finding;
	if (strip->findings.count > STRIP_FINDINGS)
		drop_mildest_findings(strip);
}

void strip_forget_findings(struct strip *strip, double time)
{
	size_t kept = 0;

	for (size_t i = 0; i < strip->findings.count; i++)
		if (strip->findings.items[i].end_time >= time && kept++ != i)
			strip->findings.items[kept - 1] = strip->findings.items[i];
	strip->findings.count = kept;
}

void strip_clear_columns(struct strip *strip)
{
	strip->first_time = strip->last_time = strip->column_seconds = 0;
	memset(strip->columns, 0, sizeof strip->columns);
}

void strip_free(struct strip *strip)
{
	free(strip->findings.items);
	memset(strip, 0, sizeof *strip);
}

struct strip_column strip_between(const struct strip *strip, double begin_time, double end_time)
{
	struct strip_column sum = { 0, NAN, NAN };

	if (strip->column_seconds == 0)
		return sum;
	for (size_t i = column_at(strip, begin_time); i <= column_at(strip, end_time) && i < STRIP_COLUMNS; i++) {
		struct strip_column part = strip->columns[i];

		part.seconds *= fmax(overlap(strip, i, begin_time, end_time), 0) / strip->column_seconds;
		sum = join(sum, part);
	}
	return sum;
}

double strip_missing_seconds(const struct strip *strip, double begin_time, double end_time)
{
	double half = strip->column_seconds / 2;
	double missing = 0;

	for (size_t i = half > 0 ? column_at(strip, begin_time + half) : 0;
	     half > 0 && i < column_at(strip, end_time + half); i++)
		missing += fmax(overlap(strip, i, strip->first_time, strip->last_time), 0) - strip->columns[i].seconds;
	return missing;
}
