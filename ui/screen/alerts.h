/*
 * The header's line of alerts: the worst finding, and what the table may list out of sight, which is a cgroup that its
 * CPU quota throttles, and the processes that grow, write and read fastest.
 */
#pragma once

#include "ui/screen/state/timeline.h"
#include "ui/screen/widgets/status_line.h"

struct finding;

/* Adds the alerts of the shown time to an empty line. `worst` may be NULL. False if there are none. */
bool alerts_describe(const struct timeline *timeline, const struct finding *worst, const struct canvas *canvas,
                     struct status_line *line);
