#include "src/model/figure.h"

#include <strings.h>

const struct figure_type figure_types[FIGURE_COUNT] = {
	[FIGURE_NONE] = { "", .unit = "" },
	[FIGURE_CPU_NS] = { "cpu", .unit = "ns" },
	[FIGURE_WAIT_NS] = { "wait", "ns", "wait-time", "WAIT", "time spent waiting for a CPU" },
	[FIGURE_TIMESLICES] = { "timeslices", .unit = "" },
	[FIGURE_FAULTS] = { "faults", .unit = "" },
	[FIGURE_MINOR_FAULTS] = { "minor faults", .unit = "" },
	[FIGURE_MAJOR_FAULTS] = { "major faults", .unit = "" },
	[FIGURE_SWITCHES] = { "switches", .unit = "" },
	[FIGURE_MIGRATIONS] = { "migrations", .unit = "" },
};

enum figure_id figure_find(const char *name)
{
	for (enum figure_id figure = FIGURE_NONE; figure < FIGURE_COUNT; figure++)
		if (figure_types[figure].name && strcasecmp(figure_types[figure].name, name) == 0)
			return figure;
	return FIGURE_NONE;
}
