/* Seeks back and forth in a recording, as the screen does, and checks the updates that come. */
#pragma once

#include <stdint.h>

/* Each byte of `jumps`, from the lowest up, stands for an interval. */
void replay_seeks_run(const char *path, uint64_t jumps);
