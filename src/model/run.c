#include "src/model/run.h"

const char *const run_view_names[RUN_VIEW_COUNT] = { "tasks", "profile", "calls" };
