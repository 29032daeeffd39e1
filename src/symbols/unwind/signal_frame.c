#include "src/symbols/unwind/signal_frame.h"

#ifdef __aarch64__

#include <signal.h>
#include <stddef.h>
#include <ucontext.h>

/* The kernel's struct rt_sigframe. */
struct kernel_signal_frame {
	siginfo_t info;
	ucontext_t context;
};

static bool is_trampoline(struct maps *maps, uint64_t address)
{
	static const uint32_t call_sigreturn[] = { 0xd2801168, 0xd4000001 }; /* mov x8, #139; svc #0 */
	struct mapping *mapping = maps_find(maps, address);
	uint32_t words[2];

	if (!mapping || mapping->kind != MAPPING_VDSO)
		return false;
	struct dso_address location = maps_resolve_code(maps, mapping, address);

	return location.has_address && elf_file_read(&location.dso->file, location.address, words, sizeof words) &&
	       memcmp(words, call_sigreturn, sizeof words) == 0;
}

bool signal_frame_step(struct maps *maps, struct unwind_frame *frame)
{
	/* The registers x0 to x30, the stack pointer and the program counter follow each other in DWARF's order. */
	uint64_t saved =
		frame->registers.values[REGISTER_SP] + offsetof(struct kernel_signal_frame, context.uc_mcontext.regs);
	struct registers interrupted = { .known = REGISTERS_MASK };

	if (!registers_have(&frame->registers, REGISTER_SP) ||
	    !is_trampoline(maps, frame->registers.values[REGISTER_PC]))
		return false;
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		if (!cfi_load_word(frame, saved + i * sizeof saved, &interrupted.values[i]))
			return false;
	frame->registers = interrupted;
	frame->return_slot = saved + REGISTER_PC * sizeof saved;
	return true;
}

#else

bool signal_frame_step(struct maps *maps, struct unwind_frame *frame)
{
	return false;
}

#endif
