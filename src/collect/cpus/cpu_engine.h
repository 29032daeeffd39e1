/* The engine for a target of CPUs (-C): a perf session and a row for each CPU, for as long as that is online. */
#pragma once

#include "src/collect/engine.h"

extern const struct engine_ops cpu_engine;
