#include "src/os/blocked_call.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/os/syscall_names.h"

bool blocked_call_parse(const char *text, struct blocked_call *call)
{
	char *rest = NULL;

	*call = (struct blocked_call){ .number = strtol(text, &rest, 10) };
	if (rest == text) /* It says "running". */
		return false;
	for (size_t i = 0; call->number >= 0 && i < COUNT_OF(call->arguments); i++)
		call->arguments[i] = strtoull(rest, &rest, 16);
	call->stack_pointer = strtoull(rest, &rest, 16);
	call->program_counter = strtoull(rest, NULL, 16);
	/* A kernel thread's registers are all zero, which looks like system call 0. */
	if (!call->program_counter)
		*call = (struct blocked_call){ .number = -1 };
	return true;
}

bool blocked_call_is_32_bit(const struct blocked_call *call)
{
	return call->program_counter && call->program_counter <= UINT32_MAX && call->stack_pointer <= UINT32_MAX;
}

const char *blocked_call_name(const struct blocked_call *call)
{
	return call->number < 0 || blocked_call_is_32_bit(call) ? NULL : syscall_names_find(call->number);
}
