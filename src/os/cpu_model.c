#include "src/os/cpu_model.h"

#ifdef __x86_64__
#include <cpuid.h>

/* Not from /proc/cpuinfo, because older kernels interrupt every CPU when that is opened. */
struct cpu_model cpu_model_identify(void)
{
	struct cpu_model model = { 0 };
	unsigned eax = 0;
	unsigned ebx = 0;
	unsigned ecx = 0;
	unsigned edx = 0;

	__cpuid(0, eax, ebx, ecx, edx);
	if (ebx == signature_INTEL_ebx)
		model.vendor = VENDOR_INTEL;
	else if (ebx == signature_AMD_ebx)
		model.vendor = VENDOR_AMD;
	__cpuid(1, eax, ebx, ecx, edx);
	model.family = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
	model.model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);
	model.may_be_virtual = ecx >> 31;
	return model;
}
#else
struct cpu_model cpu_model_identify(void)
{
	return (struct cpu_model){ .may_be_virtual = true };
}
#endif
