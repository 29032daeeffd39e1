/* How a set-up differs from the config's defaults, as the lines of [saved]. */
#pragma once

#include "ui/cli/config.h"

/* For the caller to free. */
char *differences_write(const struct choice *choice, const struct preferences *preferences,
                        const struct config_section *base);
