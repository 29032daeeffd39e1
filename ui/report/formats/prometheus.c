/* Prometheus' text format: all the series, as they stand. */
#include "src/base/clock.h"
#include "ui/report/format.h"
#include "ui/report/series.h"

static void write_family(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP pfmtop_%s %s\n# TYPE pfmtop_%s %s\n", name, help, name, type);
}

/* Names are clean, so they have no line ends. */
static void write_label(FILE *out, char before, const char *label, const char *value)
{
	fprintf(out, "%c%s=\"", before, label);
	for (; *value; value++) {
		if (*value == '\\' || *value == '"')
			fputc_unlocked('\\', out);
		fputc_unlocked(*value, out);
	}
	fputc_unlocked('"', out);
}

static void write_group(FILE *out, const char *family, const struct series_group *group)
{
	fprintf(out, "pfmtop_%s", family);
	write_label(out, '{', group->cgroup ? "name" : "cpu", group->name);
	if (group->cgroup)
		write_label(out, ',', "cgroup", group->cgroup);
}

static void write_value(FILE *out, double value)
{
	fprintf(out, "} %.15g\n", value);
}

static void write_times(FILE *out, const struct vector *groups, size_t slot, const char *family, const char *help)
{
	write_family(out, family, "counter", help);
	VECTOR_EACH (const struct series_group, group, groups) {
		if (!group->sums[slot].is_known)
			continue;
		write_group(out, family, group);
		write_value(out, group->sums[slot].number / NS_PER_SECOND);
	}
}

static void write_events(FILE *out, const struct series_set *set, const struct vector *groups)
{
	write_family(out, "events_total", "counter", "Events, scaled up where a counter was shared.");
	VECTOR_EACH (const struct series_group, group, groups) {
		for (size_t i = 0; i < set->events->count; i++) {
			const struct event *event = &set->events->events[i];

			if (!group->sums[SLOT_FIRST_EVENT + i].is_known)
				continue;
			write_group(out, "events_total", group);
			write_label(out, ',', "event", event->name);
			write_label(out, ',', "scope", event_scope_name(event->scope));
			if (*event->unit)
				write_label(out, ',', "unit", event->unit);
			write_value(out, group->sums[SLOT_FIRST_EVENT + i].number);
		}
	}
}

static void write_coverage(FILE *out, const struct series_set *set, const struct vector *groups)
{
	write_family(out, "uncounted_seconds_total", "counter",
	             "The part of the CPU time in which the event was not counted.");
	VECTOR_EACH (const struct series_group, group, groups) {
		for (size_t i = 0; i < set->events->count; i++) {
			write_group(out, "uncounted_seconds_total", group);
			write_label(out, ',', "event", set->events->events[i].name);
			write_value(out, group->sums[SLOT_FIRST_EVENT + i].uncounted_ns / NS_PER_SECOND);
		}
	}
	write_family(out, "incomplete_intervals_total", "counter",
	             "Intervals of a process in which not even its CPU time was exact, as when it exited unseen.");
	VECTOR_EACH (const struct series_group, group, groups) {
		write_group(out, "incomplete_intervals_total", group);
		write_value(out, (double)group->incomplete);
	}
	write_family(out, "coverage_ratio", "gauge",
	             "The share of all CPU time in the last interval in which the event was counted.");
	for (size_t i = 0; i < set->events->count; i++) {
		const struct series_sum *sum = &set->whole[SLOT_FIRST_EVENT + i];

		fputs("pfmtop_coverage_ratio", out);
		write_label(out, '{', "event", set->events->events[i].name);
		write_value(out, sum->uncounted_ns > 0 ? 1 - sum->uncounted_ns / set->whole[SLOT_CPU].number
		                                       : sum->is_known);
	}
}

static void write_tasks(FILE *out, const struct vector *groups)
{
	for (int of_threads = 0; of_threads < 2; of_threads++) {
		const char *family = of_threads ? "threads" : "processes";

		write_family(out, family, "gauge", of_threads ? "Living threads." : "Living processes.");
		VECTOR_EACH (const struct series_group, group, groups) {
			write_group(out, family, group);
			write_value(out, of_threads ? group->threads : group->processes);
		}
	}
}

static void write_single(FILE *out, const char *family, const char *type, double value, const char *help)
{
	write_family(out, family, type, help);
	fprintf(out, "pfmtop_%s %.15g\n", family, value);
}

static void write_own(FILE *out, const struct series_set *set, bool of_cpus)
{
	const struct snapshot *latest = set->latest;

	write_single(out, "last_interval_timestamp_seconds", "gauge", latest->time, "When the last interval ended.");
	write_single(out, "self_cpu_seconds_total", "counter", set->own_cpu_ns / NS_PER_SECOND,
	             "CPU time that pfmtop has used.");
	if (of_cpus)
		return;
	write_single(out, "estimated_target_cpu_seconds_total", "counter", set->target_cpu_ns / NS_PER_SECOND,
	             "An estimate of what counting has cost the watched threads.");
	write_single(out, "estimated_slowdown_ratio", "gauge", latest->overhead.worst_share,
	             "An estimate of the most that counting slowed any thread in the last interval.");
	write_single(out, "watched_threads", "gauge", latest->threads, "All living threads of the target.");
	write_single(out, "counted_threads", "gauge", latest->threads_counted, "Those that have counters.");
	write_single(out, "spared_threads", "gauge", latest->overhead.spared,
	             "Those that have none, to keep to the budget.");
	write_single(out, "groups", "gauge", (double)set->groups.count,
	             "Pairs of a name and a cgroup that have series.");
	write_single(out, "groups_limit", "gauge", (double)set->limit, "Beyond this many, processes count as other.");
}

static void write_series(FILE *out, const struct page *page, const struct series_set *set)
{
	struct vector groups = { 0 };
	struct series_group other = set->other;
	bool of_cpus = page->settings->of_cpus;

	/* Where nothing has been missed, a sum of nothing is a true 0. */
	for (size_t slot = 0; slot < SLOT_LIMIT; slot++)
		other.sums[slot].is_known |=
			other.processes == 0 && other.sums[slot].uncounted_ns == 0 && other.incomplete == 0;
	VECTOR_EACH (struct series_group, group, &set->groups)
		vector_push(&groups, group);
	if (!of_cpus)
		vector_push(&groups, &other);
	write_times(out, &groups, SLOT_CPU, "cpu_seconds_total", "Time running on a CPU.");
	if (!of_cpus) {
		write_times(out, &groups, SLOT_WAIT, "wait_seconds_total", "Time runnable but waiting for a CPU.");
		write_tasks(out, &groups);
	}
	write_events(out, set, &groups);
	write_coverage(out, set, &groups);
	write_own(out, set, of_cpus);
	vector_free(&groups);
}

const struct format prometheus_format = { "prometheus", .series = write_series };
