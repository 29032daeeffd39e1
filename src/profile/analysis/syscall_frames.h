/*
 * Turns a sample of a system call's return into frames: one with the call's name and, if it failed, one inside that
 * with the error's name. So system calls are kept, rewound and recorded like any other profile.
 */
#pragma once

#include "src/perf/perf_record.h"
#include "src/profile/analysis/symbolizer.h"

/*
 * Fills in the frames from the innermost out, with 0 where there was no room, and returns how many there are. None for
 * a new task's return from its parent's fork or clone, which is no call of its own.
 */
size_t syscall_frames_find(struct symbolizer *symbolizer, const struct sample *sample, uint32_t frames[2]);
