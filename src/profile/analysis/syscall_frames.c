#include "src/profile/analysis/syscall_frames.h"

#include <stdio.h>
#include <string.h>

#include "src/os/syscall_names.h"

enum {
	MAX_ERRNO = 4095,
	/* The kernel's own codes for a call that a signal has interrupted, and that it may then start again. */
	FIRST_RESTART = 512,
	LAST_RESTART = 516,
	SIGRETURN = -1, /* Returning from a signal handler makes the kernel forget the call's number. */
	/* The same on 32-bit x86 and Arm. */
	FORK_32 = 2,
	CLONE_32 = 120,
	VFORK_32 = 190,
	CLONE3_32 = 435,
};

static bool creates_task(const struct syscall_return *call, const char *name)
{
	if (call->is_32_bit)
		return call->number == FORK_32 || call->number == CLONE_32 || call->number == VFORK_32 ||
		       call->number == CLONE3_32;
	return strstr(name, "fork") || strstr(name, "clone");
}

static uint32_t error_frame(struct symbolizer *symbolizer, int error)
{
	const char *known = error >= FIRST_RESTART && error <= LAST_RESTART ? "ERESTART" : strerrorname_np(error);
	char name[NAME_SIZE];

	snprintf(name, sizeof name, "errno %d", error);
	return symbolizer_named_frame(symbolizer, known ? known : name, "[error]");
}

size_t syscall_frames_find(struct symbolizer *symbolizer, const struct sample *sample, uint32_t frames[2])
{
	const struct syscall_return *call = &sample->syscall;
	const char *known = call->is_32_bit             ? NULL
	                    : call->number == SIGRETURN ? "rt_sigreturn"
	                                                : syscall_names_find(call->number);
	int64_t result = call->is_32_bit ? (int32_t)call->result : call->result;
	char name[NAME_SIZE];
	size_t depth = 0;

	if (result == 0 && creates_task(call, known ? known : ""))
		return 0;
	/* The result of rt_sigreturn is a register of the code that the signal had interrupted. */
	if (result < 0 && result >= -MAX_ERRNO && call->number != SIGRETURN)
		frames[depth++] = error_frame(symbolizer, (int)-result);
	snprintf(name, sizeof name, "%s#%d", call->is_32_bit ? SYSCALL_32_BIT_PREFIX : "", call->number);
	frames[depth++] = symbolizer_named_frame(symbolizer, known ? known : name, "[system call]");
	return depth;
}
