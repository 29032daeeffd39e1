/* Where and when a run began, and on what. A replay has that of the run that was recorded. */
#pragma once

#include "src/model/target.h"

struct run_header {
	char version[32]; /* Of pfmtop. */
	char host[80], kernel[80];
	double time; /* Unix seconds. */
	char target[256]; /* In a few words. */
};

struct run_header run_header_collect(const struct target *target);
