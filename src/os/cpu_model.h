/* Identifies the CPU by CPUID: its vendor and model, and whether the kernel may be running under a hypervisor. */
#pragma once

#include <stdbool.h>

enum vendor {
	VENDOR_OTHER,
	VENDOR_INTEL,
	VENDOR_AMD,
};

struct cpu_model {
	enum vendor vendor;
	unsigned family, model; /* On x86, as in /proc/cpuinfo. */
	bool may_be_virtual; /* Always true except on x86, where CPUID tells. */
};

struct cpu_model cpu_model_identify(void);
