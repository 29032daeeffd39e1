/* A look at what one thread is doing, through /proc. It neither stops nor wakes the thread. */
#pragma once

#include "src/model/source.h"

void inspect_thread(const struct task *task, struct inspection *inspection);
