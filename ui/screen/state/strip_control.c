#include "ui/screen/state/strip_control.h"

#include <math.h>

#include "src/base/text.h"
#include "ui/table/number.h"

/* Times that are this close belong to the end of the same interval. */
static const double rounding_seconds = 0.002;

static bool is_replay(const struct strip_control *control)
{
	return source_link_can(control->timeline->link, SOURCE_CAN_SEEK);
}

void strip_control_free(struct strip_control *control)
{
	finding_log_close(control->log);
	strip_free(&control->live_strip);
}

static double history_begin_time(const struct history *history)
{
	const struct snapshot *oldest = history->snapshots.items[0];

	return oldest->time - snapshot_seconds(oldest);
}

static void take_finding(void *context, const struct logged_finding *finding)
{
	struct strip_control *control = context;

	strip_forget_findings(&control->live_strip, history_begin_time(&control->timeline->history));
	strip_add_finding(&control->live_strip, finding);
}

void strip_control_take_update(struct strip_control *control, const struct update *update, const struct verdict *header)
{
	if (update->kind == UPDATE_SNAPSHOT && !is_replay(control)) {
		control->log = control->log ? control->log : finding_log_open(take_finding, control);
		finding_log_follow(control->log, &control->timeline->history, header);
	} else if (update->kind == UPDATE_END) {
		finding_log_close(control->log);
		control->log = NULL;
	}
}

void strip_control_update(struct strip_control *control)
{
	const struct history *history = &control->timeline->history;
	struct strip *strip = &control->live_strip;

	if (is_replay(control) || !history->snapshots.count)
		return;
	double begin_time = history_begin_time(history);

	finding_log_flush(control->log);
	/* Columns that lie mostly before the history would be needlessly wide. */
	if (begin_time - strip->first_time > history_at(history, 0)->time - begin_time) {
		strip_clear_columns(strip);
		control->added_ns = 0;
	}
	for (size_t age = history_age(history, control->added_ns); age-- > 0;) {
		struct strip_piece piece = strip_piece_of(history_at(history, age));

		strip_add_piece(strip, &piece);
	}
	control->added_ns = history_at(history, 0)->end_ns;
}

struct strip_cells strip_control_cells(const struct strip_control *control)
{
	const struct timeline *timeline = control->timeline;
	const struct source *source = timeline->link->source;
	struct strip_cells cells = { 0 };

	if (is_replay(control) && timeline_shown(timeline))
		cells = (struct strip_cells){ source->strip, source->extent->first_time, source->extent->last_time, 1 };
	else if (timeline_newest(timeline))
		cells = (struct strip_cells){ &control->live_strip, history_begin_time(&timeline->history),
			                      timeline_newest(timeline)->time, 1 };
	return cells.end_time > cells.begin_time ? cells : (struct strip_cells){ 0 };
}

int strip_control_cell_at(const struct strip_cells *cells, double time)
{
	double share = (time - rounding_seconds - cells->begin_time) / (cells->end_time - cells->begin_time);

	return (int)fmin(fmax(share * cells->count, 0), cells->count - 1);
}

double strip_control_cell_begin(const struct strip_cells *cells, int cell)
{
	return cells->begin_time + (cells->end_time - cells->begin_time) * cell / cells->count;
}

bool strip_control_can_reach(const struct strip_cells *cells, const struct logged_finding *finding)
{
	return finding->end_time > cells->begin_time;
}

/* Where a finding is gone to. Its worst moment may have been dropped. */
static double place_of(const struct strip_cells *cells, const struct logged_finding *finding)
{
	return fmax(finding->worst_time, cells->begin_time + 3 * rounding_seconds);
}

static double seconds_from(const struct logged_finding *finding, double time)
{
	return fmax(fmax(finding->begin_time - time, time - finding->end_time), 0);
}

static bool is_nearer(const struct logged_finding *finding, const struct logged_finding *than, double time)
{
	if (seconds_from(finding, time) != seconds_from(than, time))
		return seconds_from(finding, time) < seconds_from(than, time);
	return finding->worst_time != than->worst_time
	               ? fabs(finding->worst_time - time) < fabs(than->worst_time - time)
	               : finding->score > than->score;
}

const struct logged_finding *strip_control_nearest(const struct strip_control *control)
{
	struct strip_cells cells = strip_control_cells(control);
	const struct logged_finding *nearest = NULL;

	for (size_t i = 0; cells.strip && i < cells.strip->findings.count; i++) {
		const struct logged_finding *finding = &cells.strip->findings.items[i];

		if (strip_control_can_reach(&cells, finding) &&
		    (!nearest ||
		     is_nearer(finding, nearest, timeline_shown(control->timeline)->time - rounding_seconds)))
			nearest = finding;
	}
	return nearest;
}

static double aim_in_cell(const struct strip_cells *cells, int cell)
{
	double begin_time = strip_control_cell_begin(cells, cell);
	double end_time = strip_control_cell_begin(cells, cell + 1);
	double peak_time = strip_between(cells->strip, begin_time, end_time).peak_time;
	const struct logged_finding *worst = NULL;

	for (size_t i = 0; i < cells->strip->findings.count; i++) {
		const struct logged_finding *finding = &cells->strip->findings.items[i];

		if (strip_control_can_reach(cells, finding) &&
		    strip_control_cell_at(cells, finding->worst_time) == cell &&
		    (!worst || finding->score > worst->score))
			worst = finding;
	}
	if (worst)
		return place_of(cells, worst) - rounding_seconds;
	return peak_time > begin_time + rounding_seconds && peak_time <= end_time ? peak_time - rounding_seconds
	                                                                          : (begin_time + end_time) / 2;
}

void strip_control_go_to_cell(struct strip_control *control, const struct strip_cells *cells, int cell)
{
	timeline_go_to_moment(control->timeline, aim_in_cell(cells, cell), false);
}

static bool is_gap(const struct strip_cells *cells, int cell)
{
	double end_time = strip_control_cell_begin(cells, cell + 1);

	return end_time < cells->strip->last_time &&
	       strip_between(cells->strip, strip_control_cell_begin(cells, cell), end_time).seconds == 0;
}

void strip_control_move(struct strip_control *control, const struct strip_cells *cells, int direction)
{
	struct timeline *timeline = control->timeline;
	double from_time = timeline_destination(timeline);
	int cell = strip_control_cell_at(cells, from_time) + direction;

	while (cell >= 0 && cell < cells->count && is_gap(cells, cell))
		cell += direction;
	double aim = cell < 0 ? cells->begin_time : cell < cells->count ? aim_in_cell(cells, cell) : cells->end_time;

	timeline_go_to_moment(timeline, direction > 0 ? fmax(aim, from_time + rounding_seconds) : aim, direction < 0);
}

void strip_control_go_to_finding(struct strip_control *control, const struct logged_finding *finding)
{
	struct strip_cells cells = strip_control_cells(control);
	struct messages *messages = control->timeline->link->messages;
	size_t earlier = 0;
	size_t alike = 0;
	size_t count = 0;
	char begin[NUMBER_SIZE];
	char end[NUMBER_SIZE];

	for (size_t i = 0; cells.strip && i < cells.strip->findings.count; i++) {
		const struct logged_finding *other = &cells.strip->findings.items[i];

		if (!strip_control_can_reach(&cells, other))
			continue;
		count++;
		earlier += place_of(&cells, other) < place_of(&cells, finding);
		alike += place_of(&cells, other) == place_of(&cells, finding);
	}
	number_format_near(begin, finding->begin_time, finding->worst_time);
	number_format_near(end, finding->end_time, finding->worst_time);
	if (alike > 1)
		messages_say(messages, "findings %zu to %zu of %zu", earlier + 1, earlier + alike, count);
	else
		messages_say(messages, "finding %zu of %zu", earlier + 1, count);
	text_append(messages->text, sizeof messages->text, ": %s, from %s to %s; y tells more", finding->kind, begin,
	            end);
	timeline_go_to_moment(control->timeline, place_of(&cells, finding) - rounding_seconds, false);
}

static void say_no_finding(const struct strip_control *control, const struct strip_cells *cells, int direction)
{
	struct messages *messages = control->timeline->link->messages;

	if (!cells->strip || (is_replay(control) && cells->strip->last_time < cells->end_time - 1 &&
	                      control->timeline->link->source->extent->is_finished))
		messages_say(messages, "the findings are still being read; try again in a moment");
	else if (!strip_control_nearest(control))
		messages_say(messages, "%s; y judges the seconds up to the shown time",
		             is_replay(control) ? "the recording has no findings in it"
		                                : "nothing has been found so far");
	else
		messages_say(messages, "no finding is %s; %c goes the other way", direction > 0 ? "later" : "earlier",
		             direction > 0 ? '(' : ')');
}

void strip_control_go_to_next_finding(struct strip_control *control, int direction)
{
	const struct snapshot *shown = timeline_shown(control->timeline);
	const struct logged_finding *next = NULL;
	double least = INFINITY;

	if (!shown)
		return;
	strip_control_update(control);
	struct strip_cells cells = strip_control_cells(control);
	double from_time = timeline_destination(control->timeline);
	/* The findings of the interval itself are neither later nor earlier. */
	double edge = from_time + 2 * rounding_seconds - (direction > 0 ? 0 : snapshot_seconds(shown));

	for (size_t i = 0; cells.strip && i < cells.strip->findings.count; i++) {
		const struct logged_finding *finding = &cells.strip->findings.items[i];
		double ahead = direction * (place_of(&cells, finding) - edge);

		if (strip_control_can_reach(&cells, finding) && ahead > 0 &&
		    (!next || ahead < least || (ahead == least && finding->score > next->score))) {
			next = finding;
			least = ahead;
		}
	}
	if (next)
		strip_control_go_to_finding(control, next);
	else
		say_no_finding(control, &cells, direction);
}
