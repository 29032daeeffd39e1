/* Prometheus' text exposition format: every series with its present value. */
#include "src/base/clock.h"
#include "ui/report/format.h"
#include "ui/report/prometheus_series.h"

static void write_family(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP pfmtop_%s %s\n# TYPE pfmtop_%s %s\n", name, help, name, type);
}

/* The names of tasks, cgroups and events have been cleaned, so there is no newline to escape. */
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

/* Where the series go, and the groups that have any. */
struct exposition {
	FILE *out;
	const struct series_set *set;
	struct vector groups;
};

static void write_group(const struct exposition *to, const char *family, const struct series_group *group)
{
	fprintf(to->out, "pfmtop_%s", family);
	write_label(to->out, '{', to->set->grouping->name_label, group->key.name);
	if (group->key.detail)
		write_label(to->out, ',', to->set->grouping->detail_label, group->key.detail);
}

static void write_value(FILE *out, double value)
{
	fprintf(out, "} %.15g\n", value);
}

static void write_times(const struct exposition *to, size_t slot, const char *family, const char *help)
{
	write_family(to->out, family, "counter", help);
	VECTOR_EACH (const struct series_group, group, &to->groups) {
		if (!group->sums[slot].is_known)
			continue;
		write_group(to, family, group);
		write_value(to->out, group->sums[slot].number / NS_PER_SECOND);
	}
}

static void write_events(const struct exposition *to, bool are_levels)
{
	const char *family = are_levels ? "level" : "events_total";

	if (are_levels)
		write_family(to->out, family, "gauge",
		             "Sizes at the end of the last interval, such as resident memory.");
	else
		write_family(to->out, family, "counter", "Events, scaled up where a counter was shared.");
	VECTOR_EACH (const struct series_group, group, &to->groups) {
		for (size_t i = 0; i < to->set->events->count; i++) {
			const struct event *event = &to->set->events->events[i];

			if (!group->sums[SLOT_FIRST_EVENT + i].is_known || figure_is_level(event->figure) != are_levels)
				continue;
			write_group(to, family, group);
			write_label(to->out, ',', "event", event->name);
			write_label(to->out, ',', "scope", event_scope_name(event->scope));
			if (*event->unit)
				write_label(to->out, ',', "unit", event->unit);
			write_value(to->out, group->sums[SLOT_FIRST_EVENT + i].number);
		}
	}
}

static void write_coverage(const struct exposition *to)
{
	write_family(to->out, "uncounted_seconds_total", "counter",
	             "The part of the CPU time in which the event was not counted.");
	VECTOR_EACH (const struct series_group, group, &to->groups) {
		for (size_t i = 0; i < to->set->events->count; i++) {
			write_group(to, "uncounted_seconds_total", group);
			write_label(to->out, ',', "event", to->set->events->events[i].name);
			write_value(to->out, group->sums[SLOT_FIRST_EVENT + i].uncounted_ns / NS_PER_SECOND);
		}
	}
	write_family(to->out, "incomplete_intervals_total", "counter",
	             "Intervals of a process in which not even its CPU time was exact, as when it exited unseen.");
	VECTOR_EACH (const struct series_group, group, &to->groups) {
		write_group(to, "incomplete_intervals_total", group);
		write_value(to->out, (double)group->incomplete);
	}
	write_family(to->out, "coverage_ratio", "gauge",
	             "The share of all CPU time in the last interval in which the event was counted.");
	for (size_t i = 0; i < to->set->events->count; i++) {
		const struct series_sum *sum = &to->set->latest_sums[SLOT_FIRST_EVENT + i];

		fputs("pfmtop_coverage_ratio", to->out);
		write_label(to->out, '{', "event", to->set->events->events[i].name);
		write_value(to->out, sum->uncounted_ns > 0
		                             ? 1 - sum->uncounted_ns / to->set->latest_sums[SLOT_CPU].number
		                             : sum->is_known);
	}
}

static void write_tasks(const struct exposition *to)
{
	for (int of_threads = 0; of_threads < 2; of_threads++) {
		const char *family = of_threads ? "threads" : "processes";

		write_family(to->out, family, "gauge", of_threads ? "Living threads." : "Living processes.");
		VECTOR_EACH (const struct series_group, group, &to->groups) {
			write_group(to, family, group);
			write_value(to->out, of_threads ? group->threads : group->processes);
		}
	}
}

static void write_single(FILE *out, const char *family, const char *type, double value, const char *help)
{
	write_family(out, family, type, help);
	fprintf(out, "pfmtop_%s %.15g\n", family, value);
}

static void write_own(FILE *out, const struct series_set *set)
{
	const struct snapshot *latest = set->latest;

	write_single(out, "last_interval_timestamp_seconds", "gauge", latest->time, "When the last interval ended.");
	write_single(out, "self_cpu_seconds_total", "counter", set->own_cpu_ns / NS_PER_SECOND,
	             "CPU time that pfmtop has used.");
	if (set->of_cpus)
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

static void write_series(struct printer *printer, const struct series_set *set)
{
	struct exposition to = { printer->out, .set = set };
	struct series_group other = set->other;

	/* While "other" has had no process and has missed nothing, its sums are a true 0. */
	for (size_t slot = 0; slot < SLOT_LIMIT; slot++)
		other.sums[slot].is_known |=
			other.processes == 0 && other.sums[slot].uncounted_ns == 0 && other.incomplete == 0;
	VECTOR_EACH (struct series_group, group, &set->groups)
		vector_push(&to.groups, group);
	if (!set->of_cpus)
		vector_push(&to.groups, &other);
	write_times(&to, SLOT_CPU, "cpu_seconds_total", "Time running on a CPU.");
	if (!set->of_cpus) {
		write_times(&to, SLOT_WAIT, "wait_seconds_total", "Time runnable but waiting for a CPU.");
		write_tasks(&to);
	}
	write_events(&to, false);
	if (event_list_figures(set->events, FIGURE_KIND_LEVEL))
		write_events(&to, true);
	write_coverage(&to);
	write_own(to.out, set);
	vector_free(&to.groups);
}

const struct format prometheus_format = { "prometheus", .series = write_series, .suffix = ".prom" };
