/*
 * Shrinks the snapshots that the screen keeps during a storm of short processes. With thousands of rows for each
 * interval, its history would reach back only some seconds. Reports and recordings keep every process.
 */
#pragma once

#include "src/model/snapshot.h"

/*
 * Returns a snapshot for the caller to release, in which the processes that were born and ended in the interval are
 * summed by name, user, cgroup and parent. The first hundred, and those that used much CPU time, keep their rows. The
 * sums of groups stay the same.
 */
struct snapshot *short_process_sums_make(struct snapshot *snapshot);
