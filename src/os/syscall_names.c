#include "src/os/syscall_names.h"

#include <sys/syscall.h>

#include "src/base/alloc.h"

/* The Makefile lists them. */
static const struct {
	long number;
	const char *name;
} system_calls[] = {
#include "system_calls.inc"
};

const char *syscall_names_find(long number)
{
	for (size_t i = 0; i < COUNT_OF(system_calls); i++)
		if (system_calls[i].number == number)
			return system_calls[i].name;
	return NULL;
}
