/*
 * What identifies a run in the header of a report or a recording: the version of pfmtop, the machine, the start time
 * and the target. A plain value. A replay has the header of the run that was recorded.
 */
#pragma once

#include "src/model/target.h"

struct run_header {
	char version[32]; /* The version of pfmtop. */
	char host[80], kernel[80];
	double time; /* When the run began, in Unix seconds. */
	char target[256]; /* The target in a few words, such as "-p 1234". */
};

struct run_header run_header_collect(const struct target *target);
void run_header_set_target(struct run_header *header, const struct target *target);
