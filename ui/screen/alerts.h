/*
 * The header's line of alerts, on what the table may list out of sight: a cgroup that its CPU quota throttles, and the
 * processes that grow, write and read fastest.
 */
#pragma once

#include "ui/screen/state/timeline.h"
#include "ui/screen/widgets/status_line.h"

/* Adds the alerts of the shown time to an empty line. False if there are none. */
bool alerts_describe(const struct timeline *timeline, const struct canvas *canvas, struct status_line *line);
