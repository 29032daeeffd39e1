/* Who made the CPU, and whether a hypervisor may stand between it and the kernel. */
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
	bool may_be_virtual; /* Only x86 can tell that it is not. */
};

struct cpu_model cpu_model_identify(void);
