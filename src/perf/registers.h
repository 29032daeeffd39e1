/*
 * A thread's user-mode registers, indexed by their DWARF numbers, and what differs between architectures in sampling
 * and probing them. On an architecture other than x86-64 and AArch64, no registers are sampled.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
enum {
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_PC = 16,
	REGISTER_COUNT,
};
/*
 * The value of sample_regs_user, and the DWARF numbers of the first registers in a sample. Any later register has the
 * same number in both orders.
 */
#define REGISTERS_MASK UINT64_C(0xff01ff)
#define REGISTERS_FIRST 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15
#define CODE_ADDRESS_MASK UINT64_MAX
/* Whether the saved frame pointer and return address are the first things that a call puts on the stack. */
#define FRAME_RECORD_IS_ON_TOP true
/*
 * The registers in a probe's record: the stack pointer, and the one in which Go keeps its goroutine. PROBE_SP_INDEX
 * says which of the two is the stack pointer.
 */
#define PROBE_REGISTERS_MASK (UINT64_C(1) << 7 | UINT64_C(1) << 22)
#define PROBE_SP_INDEX 0
#define GOROUTINE_REGISTER 14
#define BREAKPOINT_BYTES sizeof(long)
#elif defined(__aarch64__)
enum {
	REGISTER_FP = 29,
	REGISTER_SP = 31,
	REGISTER_PC = 32,
	REGISTER_COUNT,
};
#define REGISTERS_MASK ((UINT64_C(1) << REGISTER_COUNT) - 1)
#define REGISTERS_FIRST 0
/* The bits above these hold the pointer authentication code of a return address. */
#define CODE_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#define FRAME_RECORD_IS_ON_TOP false
#define PROBE_REGISTERS_MASK (UINT64_C(1) << 28 | UINT64_C(1) << 31)
#define PROBE_SP_INDEX 1
#define GOROUTINE_REGISTER 28
#define BREAKPOINT_BYTES 4
#else
enum {
	REGISTER_FP,
	REGISTER_SP,
	REGISTER_PC,
	REGISTER_COUNT,
};
#define REGISTERS_MASK UINT64_C(0)
#define REGISTERS_FIRST 0
#define CODE_ADDRESS_MASK UINT64_MAX
#define FRAME_RECORD_IS_ON_TOP false
#define PROBE_REGISTERS_MASK UINT64_C(0)
#define PROBE_SP_INDEX 0
#define GOROUTINE_REGISTER 0
#define BREAKPOINT_BYTES 0
#endif

enum {
	/* The number by which unwind rules give the return address. On AArch64 it is that of the link register. */
	REGISTER_RETURN = FRAME_RECORD_IS_ON_TOP ? REGISTER_PC : REGISTER_FP + 1
};

struct registers {
	uint64_t known; /* A bit for each register whose value is known. */
	uint64_t values[REGISTER_COUNT];
};

static inline bool registers_have(const struct registers *registers, uint64_t number)
{
	return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->known |= UINT64_C(1) << number;
	registers->values[number] = value;
}
