#include "src/model/run_info.h"

const char *const run_view_names[RUN_VIEW_COUNT] = { "tasks", "profile", "calls", "syscalls" };
