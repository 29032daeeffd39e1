#include "src/symbols/runtimes/hotspot/hotspot_frames.h"

#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/symbols/runtimes/runtime_process.h"
#include "src/symbols/unwind/cfi.h"

enum {
	/* The words below an interpreted frame's pointer. That of the place in the bytecode differs between versions.
	 */
	SLOT_CALLER_STACK = 1,
	SLOT_METHOD = 3,
	SLOT_FIRST_PLACE = 7,
	SLOT_LAST_PLACE = 9,
	/* A token holds the method's address, divided by 8, and above that the bytecode index plus 1. */
	TOKEN_METHOD_BITS = 45,
	TOKEN_INDEX_LIMIT = 0xe000, /* The tokens from here on are other runtimes'. */
	/* The register in which the interpreter has its place: r13, or on AArch64 x22. */
	PLACE_REGISTER = FRAME_RECORD_IS_ON_TOP ? 13 : 22,
	PROLOGUE_WINDOW = 96,
};

/* Where a frame ends, and whether it has saved its caller's frame pointer just below the return address. */
struct hotspot_extent {
	uint64_t bytes;
	bool has_saved_pointer;
};

/* What is kept in a blob's `findings`, for an address times 2: plus 0 its extent, and plus 1 whether a call ends there.
 */
static uint32_t keep_finding(struct hotspot_code *code, struct hotspot_blob *blob, uint64_t key, uint32_t finding)
{
	code->kept_bytes += 32;
	return key_map_add(&blob->findings, key, finding);
}

static size_t read_code(const struct hotspot_code *code, uint64_t address, unsigned char *bytes, size_t size)
{
	memset(bytes, 0, size);
	return code->layout.memory->read(code->layout.memory, address, bytes, size);
}

static bool ends_in_call(const unsigned char bytes[5])
{
	if (FRAME_RECORD_IS_ON_TOP) /* CALL with an offset, or through a register. */
		return bytes[0] == 0xe8 || (bytes[3] == 0xff && (bytes[4] & 0xf8) == 0xd0);
	return (bytes[4] & 0xfc) == 0x94 || (bytes[4] == 0xd6 && bytes[3] == 0x3f); /* BL or BLR. */
}

/* The interpreter pushes return addresses that follow no call, but in compiled code each does. */
static bool may_return_to(struct hotspot_code *code, uint64_t address)
{
	struct hotspot_blob *blob = hotspot_code_blob(code, address);
	unsigned char before[5];

	if (!blob || !blob->method)
		return blob;
	uint32_t finding = key_map_find(&blob->findings, 2 * address + 1);

	if (!finding && read_code(code, address - sizeof before, before, sizeof before))
		finding = keep_finding(code, blob, 2 * address + 1, 1U + ends_in_call(before));
	return finding == 2;
}

static void enter_caller(struct unwind_frame *frame, uint64_t stack_pointer, uint64_t return_slot,
                         uint64_t return_address, const uint64_t *frame_pointer)
{
	frame->registers.known = 0;
	frame->return_slot = return_slot;
	registers_set(&frame->registers, REGISTER_SP, stack_pointer);
	registers_set(&frame->registers, REGISTER_PC, return_address & CODE_ADDRESS_MASK);
	if (frame_pointer)
		registers_set(&frame->registers, REGISTER_FP, *frame_pointer);
}

static enum runtime_step need_stack(struct unwind_frame *frame, uint64_t end)
{
	frame->base = end;
	return registers_have(&frame->registers, REGISTER_SP) ? RUNTIME_STEP_BEYOND_COPY : RUNTIME_STEP_CUT;
}

/* The bytecode index of an interpreted frame; negative if it is not known. */
static int64_t find_index(const struct hotspot_method *method, bool is_innermost, const struct unwind_frame *frame)
{
	const struct registers *registers = &frame->registers;
	uint64_t place = registers_have(registers, PLACE_REGISTER) && is_innermost
	                         ? registers->values[PLACE_REGISTER % REGISTER_COUNT]
	                         : 0;

	/* The frame has the place only as of its last call. */
	for (uint64_t slot = SLOT_FIRST_PLACE;
	     !is_innermost && slot <= SLOT_LAST_PLACE && place - method->bytecode >= method->bytecode_bytes; slot++)
		cfi_load_word(frame, registers->values[REGISTER_FP] - 8 * slot, &place);
	uint64_t index = place - method->bytecode;

	return index < min_u64(method->bytecode_bytes, TOKEN_INDEX_LIMIT - 1) ? (int64_t)index : -1;
}

static enum runtime_step leave_interpreted(struct hotspot_code *code, bool is_innermost, struct unwind_frame *frame,
                                           uint64_t *shown)
{
	uint64_t base = frame->registers.values[REGISTER_FP];
	uint64_t address = 0;
	uint64_t caller_stack = 0;
	uint64_t caller_base = 0;
	uint64_t return_address = 0;

	/* While a frame is being built or taken down, its slots are not all above the stack pointer. */
	if (!registers_have(&frame->registers, REGISTER_FP) || base % 8 ||
	    (registers_have(&frame->registers, REGISTER_SP) &&
	     base < frame->registers.values[REGISTER_SP] + UINT64_C(8) * SLOT_FIRST_PLACE))
		return RUNTIME_STEP_CUT;
	if (!cfi_load_word(frame, base - UINT64_C(8) * SLOT_METHOD, &address) ||
	    !cfi_load_word(frame, base - UINT64_C(8) * SLOT_CALLER_STACK, &caller_stack) ||
	    !cfi_load_word(frame, base, &caller_base) || !cfi_load_word(frame, base + 8, &return_address))
		return need_stack(frame, base + 16);
	const struct hotspot_method *method =
		address >> (TOKEN_METHOD_BITS + 3) ? NULL : hotspot_code_method(code, address);

	if (caller_stack <= base || (!method && is_innermost))
		return RUNTIME_STEP_CUT;
	if (method)
		*shown = RUNTIME_TOKEN | (uint64_t)(find_index(method, is_innermost, frame) + 1) << TOKEN_METHOD_BITS |
		         address / 8;
	enter_caller(frame, caller_stack, base + 8, return_address, &caller_base);
	return RUNTIME_STEP_DONE;
}

/* Whether x86 code goes on with the poll for a safepoint that follows the removal of a frame, and then returns. */
static bool is_about_to_return(const unsigned char *at)
{
	static const struct {
		const char *start;
		size_t length;
	} instructions[] = {
		{ "\x49\x3b\xa7", 7 }, /* cmp rsp, [r15 + offset] */
		{ "\x49\x3b\x67", 4 }, { "\x0f\x87", 6 }, /* ja */
		{ "\x4d\x8b\x97", 7 }, /* Up to Java 15: mov r10, [r15 + offset] */
		{ "\x41\x85\x02", 3 }, /* test [r10], eax */
		{ "\x85\x05", 6 }, /* Java 8: test [rip + offset], eax */
	};

	for (size_t i = 0; i < COUNT_OF(instructions); i++)
		if (memcmp(at, instructions[i].start, strlen(instructions[i].start)) == 0)
			at += instructions[i].length;
	return *at == 0xc3;
}

/* Whether x86 code holds "sub rsp, bytes". */
static bool lowers_stack_by(const unsigned char *code, size_t length, uint32_t bytes)
{
	const unsigned char narrow[] = { 0x48, 0x83, 0xec, (unsigned char)bytes };
	const unsigned char wide[] = { 0x48, 0x81, 0xec, (unsigned char)bytes, (unsigned char)(bytes >> 8) };

	return memmem(code, length, narrow, sizeof narrow) || memmem(code, length, wide, sizeof wide);
}

/* How much of its frame x86 code has at an instruction, which may be in its prologue or its epilogue. */
static struct hotspot_extent find_x86_extent(const struct hotspot_code *code, const struct hotspot_blob *blob,
                                             uint64_t address)
{
	const unsigned char push_rbp = 0x55;
	const unsigned char pop_rbp = 0x5d;
	unsigned char bytes[PROLOGUE_WINDOW + 48];
	size_t before = min_u64(address - blob->code, PROLOGUE_WINDOW);
	const unsigned char *at = bytes + before;

	if (!read_code(code, address - before, bytes, sizeof bytes))
		return (struct hotspot_extent){ 0 };
	if (is_about_to_return(at) || *at == push_rbp)
		return (struct hotspot_extent){ 8, false };
	if (*at == pop_rbp)
		return (struct hotspot_extent){ 16, true };
	if (address - blob->code >= blob->prologue_bytes)
		return (struct hotspot_extent){ blob->frame_bytes, true };
	if (lowers_stack_by(bytes, before, blob->frame_bytes - 16))
		return (struct hotspot_extent){ blob->frame_bytes, true };
	if (lowers_stack_by(bytes, before, blob->frame_bytes - 8)) /* It saves the frame pointer next. */
		return (struct hotspot_extent){ blob->frame_bytes, memcmp(at, "\x48\x89", 2) != 0 };
	/* The push is followed by the subtraction, or first by "mov rbp, rsp". */
	bool has_pushed = *at == 0x48 && ((before >= 1 && at[-1] == push_rbp) ||
	                                  (before >= 4 && at[-4] == push_rbp && at[-3] == 0x48));

	return (struct hotspot_extent){ has_pushed ? 16 : 8, has_pushed };
}

/* The extent of the innermost frame. It is empty if only a frame pointer can tell. */
static struct hotspot_extent find_innermost_extent(struct hotspot_code *code, struct hotspot_blob *blob,
                                                   uint64_t address)
{
	if (!FRAME_RECORD_IS_ON_TOP)
		return (struct hotspot_extent){ address - blob->code >= blob->prologue_bytes ? blob->frame_bytes : 0,
			                        true };
	/* These only pass a call on. */
	if (strstr(blob->name, "vtable") || strstr(blob->name, "adapters") || strstr(blob->name, "InlineCache"))
		return (struct hotspot_extent){ 8, false };
	uint32_t finding = key_map_find(&blob->findings, 2 * address);

	if (!finding) {
		struct hotspot_extent extent = find_x86_extent(code, blob, address);

		/* A size is a multiple of 8, which leaves room for the flag and for a bit that is always set. */
		finding = keep_finding(code, blob, 2 * address,
		                       (uint32_t)extent.bytes | 2U * extent.has_saved_pointer | 1);
	}
	return (struct hotspot_extent){ finding & ~7U, finding & 2 };
}

static enum runtime_step leave_compiled(struct hotspot_code *code, struct hotspot_blob *blob, uint64_t address,
                                        bool is_innermost, struct unwind_frame *frame)
{
	struct hotspot_extent extent = is_innermost ? find_innermost_extent(code, blob, address)
	                                            : (struct hotspot_extent){ blob->frame_bytes, true };
	const struct registers *registers = &frame->registers;
	uint64_t end = registers->values[REGISTER_SP] + extent.bytes;
	uint64_t caller_base = registers->values[REGISTER_FP];
	bool has_base = registers_have(registers, REGISTER_FP);
	uint64_t return_address = 0;

	if (!extent.bytes || !registers_have(registers, REGISTER_SP))
		return blob->method ? RUNTIME_STEP_CUT : RUNTIME_STEP_UNKNOWN;
	if (!cfi_load_word(frame, end - 8, &return_address))
		return need_stack(frame, end);
	if (is_innermost && !may_return_to(code, return_address & CODE_ADDRESS_MASK))
		return RUNTIME_STEP_CUT;
	if (extent.has_saved_pointer)
		has_base = cfi_load_word(frame, end - 16, &caller_base);
	enter_caller(frame, end, end - 8, return_address, has_base ? &caller_base : NULL);
	return RUNTIME_STEP_DONE;
}

enum runtime_step hotspot_frames_step(struct hotspot_code *code, uint64_t address, bool is_innermost,
                                      struct unwind_frame *frame, uint64_t *shown)
{
	hotspot_code_expire(code);
	struct hotspot_blob *blob = hotspot_code_blob(code, address);

	if (!blob)
		return RUNTIME_STEP_UNKNOWN;
	return blob->is_interpreter ? leave_interpreted(code, is_innermost, frame, shown)
	                            : leave_compiled(code, blob, address, is_innermost, frame);
}

size_t hotspot_frames_find(struct hotspot_code *code, uint64_t address, struct runtime_frame frames[MAX_INLINE_DEPTH])
{
	hotspot_code_expire(code);
	if (!runtime_process_is_token(address))
		return hotspot_code_frames(code, address, frames);
	int64_t place = (int64_t)((address - RUNTIME_TOKEN) >> TOKEN_METHOD_BITS);
	const struct hotspot_method *method =
		place < TOKEN_INDEX_LIMIT ? hotspot_code_method(code, address % (UINT64_C(1) << TOKEN_METHOD_BITS) * 8)
					  : NULL;

	if (method)
		*frames = hotspot_code_frame(method, place - 1);
	return method != NULL;
}
