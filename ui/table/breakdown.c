#include "ui/table/breakdown.h"

#include <string.h>

#include "src/base/text.h"

/* At level 1, a verdict and what becomes of the slots. At level 2, the cause. */
static const struct {
	const char *verdict, *fate;
} words[SHARE_COUNT] = {
	[SHARE_RETIRING] = { "No stall stands out", "do useful work" },
	[SHARE_BAD_SPECULATION] = { "Bad speculation", "go to work that is thrown away" },
	[SHARE_FRONTEND] = { "Front-end bound", "wait for instructions" },
	[SHARE_BACKEND] = { "Back-end bound", "wait for data or an execution unit" },
	[SHARE_SMT] = { "Bound by SMT", "go to the core's other hardware thread" },
	[SHARE_MEMORY] = { .fate = "for memory" },
	[SHARE_CORE] = { .fate = "for units or earlier results" },
	[SHARE_FETCH_LATENCY] = { .fate = "because fetches miss or are redirected" },
	[SHARE_FETCH_BANDWIDTH] = { .fate = "because decoding is too slow" },
	[SHARE_MISPREDICTS] = { .fate = "after mispredicted branches" },
	[SHARE_MACHINE_CLEARS] = { .fate = "after flushes of the pipeline" },
	[SHARE_HEAVY] = { .fate = "for complex instructions" },
	[SHARE_LIGHT] = { .fate = "for simple instructions" },
};

bool breakdown_applies(const struct vector *metrics, const struct event_list *events)
{
	unsigned found = 0;

	for (size_t i = 0; metrics && events && i < metrics->count; i++)
		found += metric_share(metrics->items[i]) <= SHARE_BACKEND && metric_applies(metrics->items[i], events);
	return found == SHARE_BACKEND + 1;
}

static void set_share(struct breakdown *breakdown, const struct metric *metric, struct count percent)
{
	breakdown->percents[metric_share(metric)] = percent;
	breakdown->is_hybrid |= strstr(metric->text, TOPDOWN_E_CORE_PREFIX) != NULL;
	breakdown->is_of_user_mode |= strstr(metric->title, ":u") != NULL;
}

struct breakdown breakdown_of_row(const struct vector *metrics, const struct snapshot *snapshot,
                                  const struct row *process, const struct row *row, enum period period)
{
	struct breakdown breakdown = { 0 };

	VECTOR_EACH (const struct metric, metric, metrics)
		if (metric_share(metric) != SHARE_NONE)
			set_share(&breakdown, metric, metric_value(metric, snapshot, process, row, period));
	return breakdown;
}

struct breakdown breakdown_of_counts(const struct vector *metrics, const struct event_list *events,
                                     const struct count *counts)
{
	struct breakdown breakdown = { 0 };

	VECTOR_EACH (const struct metric, metric, metrics)
		if (metric_share(metric) != SHARE_NONE)
			set_share(&breakdown, metric, metric_of_grouped_counts(metric, events, counts));
	return breakdown;
}

bool breakdown_is_known(const struct breakdown *breakdown)
{
	for (enum share share = 0; share <= SHARE_BACKEND; share++)
		if (!count_is_known(breakdown->percents[share]))
			return false;
	return true;
}

static enum share largest_loss(const struct breakdown *breakdown)
{
	enum share largest = SHARE_RETIRING;
	double most = 0;

	for (enum share share = SHARE_BAD_SPECULATION; share < SHARE_FIRST_OF_LEVEL_2; share++) {
		struct count percent = breakdown->percents[share];

		if (count_is_known(percent) && percent.number >= share_types[share].threshold &&
		    percent.number > most) {
			largest = share;
			most = percent.number;
		}
	}
	return largest;
}

/* The percentage of its parent that a share of level 2 is. Unknown unless both parts of the parent are known. */
static struct count percent_of_parent(const struct breakdown *breakdown, enum share part)
{
	struct count own = breakdown->percents[part];
	struct count other = { 0 };

	for (enum share share = SHARE_FIRST_OF_LEVEL_2; share < SHARE_COUNT; share++)
		if (share != part && share_types[share].parent == share_types[part].parent)
			other = breakdown->percents[share];
	return count_derive(100 * own.number / (own.number + other.number), own, other);
}

enum share breakdown_bottleneck(const struct breakdown *breakdown)
{
	if (!breakdown_is_known(breakdown))
		return SHARE_NONE;
	enum share parent = largest_loss(breakdown);

	for (enum share share = SHARE_FIRST_OF_LEVEL_2; share < SHARE_COUNT; share++) {
		struct count percent = percent_of_parent(breakdown, share);

		if (share_types[share].parent == parent && count_is_known(percent) && percent.number >= 50)
			return share;
	}
	return parent;
}

static const char *mark_of(struct count percent)
{
	return percent.state == VALUE_EXACT ? "" : "~";
}

void breakdown_tell_briefly(const struct breakdown *breakdown, char *text, size_t size)
{
	enum share share = largest_loss(breakdown);
	struct count percent = breakdown->percents[share];

	text_append(text, size, "%s: %s%.0f%% of %s slots %s", words[share].verdict, mark_of(percent), percent.number,
	            breakdown->is_of_user_mode ? "user-mode" : "pipeline", words[share].fate);
}

void breakdown_tell(const struct breakdown *breakdown, char *text, size_t size)
{
	enum share bottleneck = breakdown_bottleneck(breakdown);
	enum share parent = largest_loss(breakdown);
	struct count retiring = breakdown->percents[SHARE_RETIRING];

	breakdown_tell_briefly(breakdown, text, size);
	if (bottleneck != parent) {
		struct count percent = percent_of_parent(breakdown, bottleneck);

		text_append(text, size, ", %s%.0f%% of those%s %s", mark_of(percent), percent.number,
		            breakdown->is_hybrid ? " on P-cores" : "", words[bottleneck].fate);
	}
	if (parent != SHARE_RETIRING)
		text_append(text, size, "; %s%.0f%% %s", mark_of(retiring), retiring.number,
		            words[SHARE_RETIRING].fate);
}
