/*
 * Says what one thread is doing now, such as the system call that it is blocked in, from /proc. It neither stops nor
 * wakes the thread.
 */
#pragma once

#include "src/model/source.h"

void thread_inspection_read(const struct task *task, struct inspection *inspection);
