/* Identifies the CPU: its vendor and model, and whether the kernel may be running under a hypervisor. */
#pragma once

#include <stdbool.h>

enum vendor {
	VENDOR_OTHER,
	VENDOR_INTEL,
	VENDOR_AMD,
	VENDOR_ARM, /* Any maker of AArch64 cores. */
};

enum {
	CPU_MODEL_TEXT_SIZE = 64
};

struct cpu_model {
	enum vendor vendor;
	unsigned family, model; /* On x86, as in /proc/cpuinfo. On Arm, the implementer and the part of CPU 0. */
	bool may_be_virtual; /* Always true except on x86, where CPUID tells. */
	unsigned revision; /* On Arm: 0x12 for r1p2. */
};

struct cpu_model cpu_model_identify(void);
/* The vendor alone. Unlike CPUID, which traps in a VM, this is quick enough to call for every counter. */
enum vendor cpu_model_vendor(void);
/* Writes the numbers by which the CPU is known in /proc/cpuinfo, as in "Intel family 6, model 143". */
void cpu_model_describe(struct cpu_model model, char text[CPU_MODEL_TEXT_SIZE]);
/* Whether any core runs several hardware threads. */
bool cpu_model_has_smt(void);
