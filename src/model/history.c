#include "src/model/history.h"

static size_t bytes_of_snapshot(const struct snapshot *snapshot)
{
	return sizeof *snapshot + snapshot->machine.cpu_busy.capacity + snapshot->fresh_bytes;
}

static void drop_oldest_calls(struct history *history)
{
	struct call_stats *oldest = vector_shift(&history->call_stats);

	history->bytes -= calls_stats_bytes(oldest);
	calls_release_stats(oldest);
}

static void drop_oldest_snapshot(struct history *history)
{
	struct snapshot *oldest = vector_shift(&history->snapshots);

	history->bytes -= bytes_of_snapshot(oldest);
	snapshot_release(oldest);
}

static void drop_oldest_interval(struct history *history)
{
	const struct vector *stats = &history->call_stats;

	drop_oldest_snapshot(history);
	history->has_dropped_intervals = true;
	uint64_t oldest_ns = ((const struct snapshot *)history->snapshots.items[0])->end_ns;

	profile_history_forget_before(&history->profiles, oldest_ns);
	while (stats->count > 1 && ((const struct call_stats *)stats->items[1])->end_ns <= oldest_ns)
		drop_oldest_calls(history);
}

void history_forget_before(struct history *history, uint64_t moment_ns)
{
	while (history->snapshots.count > 1 &&
	       ((const struct snapshot *)history->snapshots.items[1])->end_ns <= moment_ns)
		drop_oldest_interval(history);
}

static void keep_to_bounds(struct history *history)
{
	while (history->snapshots.count > HISTORY_LENGTH ||
	       (history->snapshots.count > 1 && history->bytes + history->profiles.bytes > HISTORY_BYTES))
		drop_oldest_interval(history);
}

void history_push(struct history *history, struct snapshot *snapshot)
{
	vector_push(&history->snapshots, snapshot_retain(snapshot));
	history->bytes += bytes_of_snapshot(snapshot);
	keep_to_bounds(history);
}

void history_push_profile(struct history *history, struct profile *profile)
{
	profile_history_add(&history->profiles, profile);
	keep_to_bounds(history);
}

void history_push_calls(struct history *history, struct call_stats *stats)
{
	vector_push(&history->call_stats, calls_retain_stats(stats));
	history->bytes += calls_stats_bytes(stats);
	keep_to_bounds(history);
}

void history_clear(struct history *history)
{
	while (history->snapshots.count)
		drop_oldest_snapshot(history);
	while (history->call_stats.count)
		drop_oldest_calls(history);
	vector_free(&history->snapshots);
	vector_free(&history->call_stats);
	profile_history_clear(&history->profiles);
}

struct snapshot *history_at(const struct history *history, size_t age)
{
	size_t count = history->snapshots.count;

	return age < count ? history->snapshots.items[count - 1 - age] : NULL;
}

size_t history_age(const struct history *history, uint64_t moment_ns)
{
	size_t least = 0;

	for (size_t most = history->snapshots.count; least < most;) {
		size_t middle = (least + most) / 2;

		if (history_at(history, middle)->end_ns > moment_ns)
			least = middle + 1;
		else
			most = middle;
	}
	return least;
}

double history_gap_seconds(const struct snapshot *earlier, const struct snapshot *later)
{
	const double least_between_runs = 0.02; /* A restart can be quick. */
	double seconds = later->time - snapshot_seconds(later) - earlier->time;

	return seconds >= (later->totals_begin_ns == earlier->totals_begin_ns ? LEAST_GAP_SECONDS : least_between_runs)
	               ? seconds
	               : 0;
}

bool history_leads_on(const struct history *history, size_t age)
{
	return age > 0 && history_at(history, age) &&
	       history_gap_seconds(history_at(history, age), history_at(history, age - 1)) == 0;
}

static uint64_t settled_ns(const struct history *history, const struct snapshot *snapshot)
{
	size_t age = history_age(history, snapshot->end_ns);

	return snapshot_settled_ns(snapshot, age ? history_at(history, age - 1) : NULL);
}

struct profile *history_profile(const struct history *history, const struct snapshot *snapshot)
{
	return profile_history_at(&history->profiles, settled_ns(history, snapshot));
}

struct call_stats *history_calls(const struct history *history, const struct snapshot *snapshot)
{
	for (size_t i = history->call_stats.count; i-- > 0;) {
		struct call_stats *stats = history->call_stats.items[i];

		if (stats->end_ns <= settled_ns(history, snapshot))
			return calls_retain_stats(stats);
	}
	return NULL;
}

struct profile_range history_samples(const struct history *history, const struct snapshot *snapshot)
{
	const struct snapshot *before = history_at(history, history_age(history, snapshot->begin_ns));

	return profile_history_range(&history->profiles,
	                             before ? snapshot_settled_ns(before, snapshot) : snapshot->begin_ns,
	                             settled_ns(history, snapshot));
}
