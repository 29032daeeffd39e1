/* W: rewrites the settings under [saved] in the config file, and leaves every other byte of it alone. */
#pragma once

#include "ui/cli/config.h"

/* The file is replaced in one step, and only by one that reads back. `path` may be NULL, which fails. */
bool config_save(const char *path, const struct choice *choice, const struct preferences *preferences,
                 struct error *err);
