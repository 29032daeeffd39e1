/*
 * A CPU's name and id, from /proc/cpuinfo. Older kernels interrupt every CPU when that file is opened, so a run reads
 * it only if it needs more than cpu_model.h tells.
 */
#pragma once

#include <stdint.h>

struct cpu_info {
	char name[96]; /* For people; may be empty. */
	/* As vendors' lists of events write it: GenuineIntel-6-6A-6, or Arm's 0x00000000410fd0c1. May be empty. */
	char id[64];
	uint64_t family, model; /* On x86. */
	uint64_t midr; /* On Arm: the main ID register. Otherwise 0. */
};

/* Describes the CPU with this number or, if there is none, the first one. */
struct cpu_info cpu_info_read(int cpu);
