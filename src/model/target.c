#include "src/model/target.h"

#include <string.h>

enum {
	KERNEL_NAME_LENGTH = 15
};

bool target_name_fits(const char *name, const char *wanted)
{
	return strcmp(name, wanted) == 0 || strncmp(name, basename(wanted), KERNEL_NAME_LENGTH) == 0;
}

bool target_has_name(const struct target *target, const char *name)
{
	VECTOR_EACH (const char, wanted, &target->names)
		if (target_name_fits(name, wanted))
			return true;
	return false;
}
