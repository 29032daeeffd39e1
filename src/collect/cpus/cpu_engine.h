/* The engine for a target of CPUs (-C). Each CPU has a row and, while it is online, a perf session. */
#pragma once

#include "src/collect/engine.h"

extern const struct engine_ops cpu_engine;
