#include "src/model/recorded_settings.h"

const char *const run_view_names[RUN_VIEW_COUNT] = { "tasks", "profile", "calls", "syscalls", "waits", "why" };
