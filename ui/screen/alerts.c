#include "ui/screen/alerts.h"

#include <string.h>

#include "src/base/alloc.h"
#include "src/model/cgroup_name.h"
#include "ui/table/findings/finding_text.h"
#include "ui/table/number.h"
#include "ui/table/top_consumers.h"

enum {
	/* On a narrow screen these give way, and then whole alerts, the last one first. */
	DROP_HINT = 6,
	DROP_UNIT_TYPE,
	DROP_WORD,
	DROP_PID,
	LONGEST_CGROUP_NAME = 40,
};

static const struct {
	enum figure_id figure;
	const char *verb;
} watched[] = {
	{ FIGURE_RSS, "grows" },
	{ FIGURE_WRITE_BYTES, "writes" },
	{ FIGURE_READ_BYTES, "reads" },
};

static bool add_throttling(const struct snapshot *shown, int place, attr_t style, struct status_line *line)
{
	const struct cgroup_limit *worst = cgroup_limits_worst(&shown->cgroups);
	char name[LONGEST_CGROUP_NAME + 1];

	if (!worst || 100 * worst->throttled_share < TOP_CONSUMERS_THROTTLED_PERCENT)
		return false;
	cgroup_name_shorten(worst->owner, name, sizeof name);
	const char *dot = strrchr(name, '.');
	const char *type = dot && strcmp(dot, ".service") == 0 ? dot : name + strlen(name);

	status_line_add(line, place, A_BOLD, place ? "  %.*s" : " %.*s", (int)(type - name), name);
	status_line_add(line, DROP_UNIT_TYPE, A_BOLD, "%s", type);
	status_line_add(line, DROP_WORD, A_NORMAL, " is");
	status_line_add(line, place, A_NORMAL, " throttled");
	status_line_add(line, place, style, " %s%.0f%%", worst->is_estimate ? "~" : "", 100 * worst->throttled_share);
	return true;
}

static void add_finding(const struct finding *finding, attr_t style, struct status_line *line)
{
	struct finding_subject subject = finding_subject(finding);
	char words[FINDING_TEXT_SIZE];

	finding_text_brief(finding, words);
	status_line_add(line, 0, A_BOLD, " %s", *subject.process_name ? subject.process_name : "a process");
	if (subject.pid)
		status_line_add(line, DROP_PID, A_NORMAL, " (%d)", subject.pid);
	if (finding->kind == FINDING_SHORT_PROCESSES) {
		status_line_add(line, 0, style, " forks");
		status_line_add(line, DROP_WORD, style, " short processes that");
	}
	status_line_add(line, 0, style, " %s", words);
}

bool alerts_describe(const struct timeline *timeline, const struct finding *worst, const struct canvas *canvas,
                     struct status_line *line)
{
	const struct snapshot *shown = timeline_shown(timeline);
	attr_t style = A_BOLD | canvas->waiting;
	char number[NUMBER_SIZE];

	if (!shown)
		return false;
	status_line_add(line, 0, style, "!");
	/* The alert on a quota says more than the finding would. */
	bool is_told = worst && worst->kind == FINDING_THROTTLED && add_throttling(shown, 0, style, line);
	int count = worst != NULL;

	if (worst && !is_told)
		add_finding(worst, style, line);
	if (worst)
		status_line_add(line, DROP_HINT, A_DIM, " (y: why)");
	count += !is_told && add_throttling(shown, count, style, line);

	for (size_t i = 0; i < COUNT_OF(watched); i++) {
		struct standout found = top_consumers_find(&timeline->history, shown, watched[i].figure);

		if (!found.process ||
		    (worst && worst->kind == FINDING_MEMORY_GROWTH && watched[i].figure == FIGURE_RSS))
			continue;
		number_format_count(number, found.rate, UNIT_BYTES);
		status_line_add(line, count, A_BOLD, count ? "  %s" : " %s", found.process->task.name);
		if (found.process->task.pid)
			status_line_add(line, DROP_PID, A_NORMAL, " (%d)", found.process->task.pid);
		status_line_add(line, count, A_NORMAL, " %s", watched[i].verb);
		status_line_add(line, count++, style, " %s/s", number);
	}
	return count > 0;
}
