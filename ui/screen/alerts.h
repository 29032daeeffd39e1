/*
 * The header's line on what a first look must not miss, wherever the table lists it: a cgroup that its quota holds
 * back, and the processes that grow, write and read fastest.
 */
#pragma once

#include "ui/screen/state/timeline.h"
#include "ui/screen/widgets/status_line.h"

/* Adds the alerts of the shown time to an empty line. False if there are none. */
bool alerts_describe(const struct timeline *timeline, const struct canvas *canvas, struct status_line *line);
