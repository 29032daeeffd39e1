#include "ui/screen/state/gap_notice.h"

#include <math.h>

#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/table/number.h"

struct gap {
	double begin_time, seconds;
};

static struct gap gap_before(const struct history *history, size_t age)
{
	const struct snapshot *earlier = history_at(history, age + 1);

	return earlier ? (struct gap){ earlier->time, history_gap_seconds(earlier, history_at(history, age)) }
	               : (struct gap){ 0 };
}

/* Of the gaps between two moments that the history has. */
static struct gap longest_gap(const struct history *history, uint64_t begin_ns, uint64_t end_ns)
{
	struct gap longest = { 0 };

	for (size_t age = history_age(history, end_ns); age < history_age(history, begin_ns); age++)
		if (gap_before(history, age).seconds > longest.seconds)
			longest = gap_before(history, age);
	return longest;
}

static void format_length(char text[NUMBER_SIZE], double seconds)
{
	if (seconds < 60)
		number_format(text, seconds * NS_PER_SECOND, UNIT_TIME);
	else
		number_format_duration(text, seconds);
}

static void add_lead(struct messages *messages, const char *lead, double seconds)
{
	char length[NUMBER_SIZE];

	format_length(length, seconds);
	text_append(messages->text, sizeof messages->text, "%s%s %s", *messages->text ? "; " : "", lead, length);
}

static void add_gap(struct messages *messages, const char *lead, struct gap gap)
{
	char begin[NUMBER_SIZE];
	char end[NUMBER_SIZE];

	number_format_moment(begin, gap.begin_time);
	number_format_near(end, gap.begin_time + gap.seconds, gap.begin_time);
	add_lead(messages, lead, gap.seconds);
	text_append(messages->text, sizeof messages->text, ": nothing was measured from %s to %s", begin, end);
}

void gap_notice_give(struct messages *messages, const struct history *history, const struct time_move *move,
                     const struct snapshot *arrival)
{
	uint64_t begin_ns = min_u64(move->from_ns, arrival->end_ns);
	uint64_t end_ns = max_u64(move->from_ns, arrival->end_ns);
	/* Only the wall clock goes on during a gap. */
	double missing = fabs(arrival->time - move->from_time) - (double)(end_ns - begin_ns) / NS_PER_SECOND;
	struct gap last = gap_before(history, history_age(history, arrival->end_ns));
	struct gap longest = longest_gap(history, begin_ns, end_ns);

	if (move->aim > last.begin_time && move->aim <= last.begin_time + last.seconds)
		add_gap(messages, "this is the first interval after a gap of", last);
	else if (longest.seconds > 0 && missing < longest.seconds + LEAST_GAP_SECONDS)
		add_gap(messages, "passed a gap of", longest);
	else if (missing >= LEAST_GAP_SECONDS)
		add_lead(messages, "passed gaps, in which nothing was measured for about", missing);
}
