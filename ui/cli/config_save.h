/*
 * The W key: saves how the present events and preferences differ from the config's [defaults], as the settings under
 * [saved]. Every other byte of the file is left alone.
 */
#pragma once

#include "ui/cli/config.h"

/* Replaces the file atomically, and only by text that reads back the same. Fails if `path` is NULL. */
bool config_save(const char *path, const struct choice *choice, const struct preferences *preferences,
                 struct error *err);
