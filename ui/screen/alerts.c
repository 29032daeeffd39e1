#include "ui/screen/alerts.h"

#include "src/base/alloc.h"
#include "ui/table/number.h"
#include "ui/table/standouts.h"

enum {
	DROP_PID = 9
};

/* On a narrow screen, the last ones give way. */
static const struct {
	enum figure_id figure;
	const char *verb;
} watched[] = {
	{ FIGURE_RSS, "grows" },
	{ FIGURE_WRITE_BYTES, "writes" },
	{ FIGURE_READ_BYTES, "reads" },
};

bool alerts_describe(const struct timeline *timeline, const struct canvas *canvas, struct status_line *line)
{
	const struct snapshot *shown = timeline_shown(timeline);
	attr_t style = A_BOLD | canvas->waiting;
	char number[NUMBER_SIZE];
	int count = 0;

	if (!shown)
		return false;
	status_line_add(line, 0, style, "!");
	for (size_t i = 0; i < COUNT_OF(watched); i++) {
		struct standout found = standouts_find(&timeline->history, shown, watched[i].figure);

		if (!found.process)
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
