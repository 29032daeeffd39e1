/*
 * The engine that counts each thread with a perf session of its own, and takes from /proc what the session does not
 * hold. It needs no privilege for the user's own tasks.
 */
#pragma once

#include "src/collect/engine.h"

extern const struct engine_ops session_engine;
