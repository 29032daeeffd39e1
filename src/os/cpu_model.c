#include "src/os/cpu_model.h"

#include <stdio.h>
#include <stdlib.h>

#define CPU_FOLDER "/sys/devices/system/cpu/"

/* 0 if the file is missing. */
static unsigned long long read_number(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[32];
	bool was_read = file && fgets(line, sizeof line, file);

	if (file)
		fclose(file);
	return was_read ? strtoull(line, NULL, 0) : 0;
}

#ifdef __x86_64__
#include <cpuid.h>

enum vendor cpu_model_vendor(void)
{
	return __builtin_cpu_is("intel") ? VENDOR_INTEL : __builtin_cpu_is("amd") ? VENDOR_AMD : VENDOR_OTHER;
}

/* Not from /proc/cpuinfo, because older kernels interrupt every CPU when that is opened. */
struct cpu_model cpu_model_identify(void)
{
	struct cpu_model model = { .vendor = cpu_model_vendor() };
	unsigned eax = 0;
	unsigned ebx = 0;
	unsigned ecx = 0;
	unsigned edx = 0;

	__cpuid(1, eax, ebx, ecx, edx);
	model.family = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
	model.model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);
	model.may_be_virtual = ecx >> 31;
	return model;
}
#else
enum vendor cpu_model_vendor(void)
{
#ifdef __aarch64__
	return VENDOR_ARM;
#else
	return VENDOR_OTHER;
#endif
}

struct cpu_model cpu_model_identify(void)
{
	unsigned midr = (unsigned)read_number(CPU_FOLDER "cpu0/regs/identification/midr_el1");

	return (struct cpu_model){ cpu_model_vendor(), midr >> 24, midr >> 4 & 0xfff, .may_be_virtual = true,
		                   .revision = (midr >> 16 & 0xf0) | (midr & 0xf) };
}
#endif

void cpu_model_describe(struct cpu_model model, char text[CPU_MODEL_TEXT_SIZE])
{
	static const char *const vendors[] = {
		[VENDOR_OTHER] = "unknown vendor,", [VENDOR_INTEL] = "Intel", [VENDOR_AMD] = "AMD"
	};

	if (model.vendor == VENDOR_ARM)
		snprintf(text, CPU_MODEL_TEXT_SIZE, "Arm implementer 0x%x, part 0x%x", model.family, model.model);
	else
		snprintf(text, CPU_MODEL_TEXT_SIZE, "%s family %u, model %u", vendors[model.vendor], model.family,
		         model.model);
}

bool cpu_model_has_smt(void)
{
	return read_number(CPU_FOLDER "smt/active") == 1;
}
