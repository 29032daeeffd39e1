#include "src/symbols/code/control_flow.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/symbols/code/disassembly.h"
#include "src/symbols/code/x86_encoding.h"

enum {
	LOCK_PREFIX = 0xf0
};

static bool is_among(const char *word, const char *words)
{
	const char *found = strstr(words, word);

	for (; found; found = strstr(found + 1, word))
		if (found[-1] == ' ' && found[strlen(word)] == ' ')
			return true;
	return false;
}

static const char *last_word(const char *text)
{
	return strrchr(text, ' ') ? strrchr(text, ' ') + 1 : text;
}

/*
 * Classifies an x86 instruction by its text. The jump of a switch statement either follows the addition of a table
 * entry to a base, or goes through a table of absolute addresses.
 */
static struct flow_step classify(const struct decoded_instruction *instruction, bool follows_addition)
{
	const char *verb = last_word(instruction->mnemonic);
	const char *operand = last_word(instruction->operands);
	char *end = NULL;
	struct flow_step step = { instruction->address, .target = strtoull(operand, &end, 0) };
	bool is_direct = *operand && !*end;

	step.is_padding = is_among(verb, " nop int3 ");
	step.has_lock = instruction->bytes[0] == LOCK_PREFIX;
	if (is_among(verb, " ret retq "))
		step.kind = STEP_RETURN;
	else if (is_among(verb, " call "))
		step.kind = STEP_CALL;
	else if (is_among(verb, " ud2 hlt int3 "))
		step.kind = STEP_TRAP;
	else if (is_among(verb, " jmp ") && is_direct)
		step.kind = STEP_JUMP;
	else if (is_among(verb, " jmp "))
		step.kind = (follows_addition && *operand != '[' && !strchr(operand, ']')) ||
		                            strstr(instruction->operands, "*8")
		                    ? STEP_TABLE
		                    : STEP_INDIRECT;
	else if (*verb == 'j' || text_after(verb, "loop") || strcmp(verb, "xbegin") == 0)
		step.kind = STEP_BRANCH;
	return step;
}

struct flow_step control_flow_classify_arm(uint64_t address, uint32_t word, bool follows_addition)
{
	static const struct {
		uint32_t mask, bits;
		enum step_kind kind;
		unsigned first_bit, width; /* Of the distance to the target, in instructions. */
		bool upsets_uprobes;
	} forms[] = {
		{ 0xfc000000, 0x14000000, STEP_JUMP, 0, 26, false }, /* B */
		{ 0xfc000000, 0x94000000, STEP_CALL, 0, 26, false }, /* BL */
		{ 0xff000000, 0x54000000, STEP_BRANCH, 5, 19, false }, /* B.cond, BC.cond */
		{ 0x7e000000, 0x34000000, STEP_BRANCH, 5, 19, false }, /* CBZ, CBNZ */
		{ 0x7e000000, 0x36000000, STEP_BRANCH, 5, 14, false }, /* TBZ, TBNZ */
		{ 0x7e000000, 0x74000000, STEP_BRANCH, 5, 9, true }, /* CBcc, CBBcc, CBHcc */
		{ 0xfffffc1f, 0xd61f0000, STEP_INDIRECT, 0, 0, false }, /* BR */
		{ 0xfffffc1f, 0xd63f0000, STEP_CALL, 0, 0, false }, /* BLR */
		{ 0xfffffc1f, 0xd65f0000, STEP_RETURN, 0, 0, false }, /* RET */
		{ 0xfefff800, 0xd61f0800, STEP_INDIRECT, 0, 0, true }, /* BRAA, BRAB, BRAAZ, BRABZ */
		{ 0xfefff800, 0xd63f0800, STEP_CALL, 0, 0, true }, /* BLRAA, BLRAB, BLRAAZ, BLRABZ */
		{ 0xfffffbe0, 0xd65f0be0, STEP_RETURN, 0, 0, true }, /* RETAA, RETAB, RETAASPPCR, RETABSPPCR */
		{ 0xffc0001f, 0x5500001f, STEP_RETURN, 0, 0, true }, /* RETAASPPC, RETABSPPC */
		{ 0xffe0001f, 0xd4200000, STEP_TRAP, 0, 0, true }, /* BRK */
		{ 0xffe0001f, 0xd4400000, STEP_TRAP, 0, 0, true }, /* HLT */
		{ 0xffff0000, 0x00000000, STEP_TRAP, 0, 0, true }, /* UDF */
	};
	const uint32_t nop = 0xd503201f;
	struct flow_step step = { address, .is_padding = word == nop || word == 0 };

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		if ((word & forms[i].mask) != forms[i].bits)
			continue;
		uint64_t range = UINT64_C(1) << forms[i].width;
		uint64_t distance = (word >> forms[i].first_bit) % range;

		step.kind = forms[i].kind == STEP_INDIRECT && follows_addition ? STEP_TABLE : forms[i].kind;
		step.target = forms[i].width ? address + 4 * (distance < range / 2 ? distance : distance - range) : 0;
		step.upsets_uprobes = forms[i].upsets_uprobes;
		break;
	}
	return step;
}

/* Whether an AArch64 instruction is an ADD that does not involve the stack pointer. */
static bool is_arm_addition(uint32_t word)
{
	const uint32_t stack_pointer = 31;

	return ((word & 0x7f000000) == 0x0b000000 || (word & 0x7f800000) == 0x11000000) && word % 32 != stack_pointer &&
	       (word >> 5) % 32 != stack_pointer;
}

static bool is_x86_addition(const struct decoded_instruction *instruction)
{
	return !strstr(instruction->operands, "sp") &&
	       (strcmp(instruction->mnemonic, "add") == 0 ||
	        (strcmp(instruction->mnemonic, "lea") == 0 && strstr(instruction->operands, "+ r")));
}

/* These two add a step for each instruction, and return how many bytes they have decoded. */
static size_t decode_arm(struct control_flow *flow, const struct disassembly *code)
{
	uint32_t word = 0;
	size_t offset = 0;

	for (; code->function.size - offset >= sizeof word; offset += sizeof word) {
		bool follows_addition = is_arm_addition(word);

		memcpy(&word, code->bytes + offset, sizeof word);
		ARRAY_PUSH(&flow->steps,
		           control_flow_classify_arm(code->function.address + offset, word, follows_addition));
	}
	return offset;
}

static size_t decode_x86(struct control_flow *flow, struct disassembly *code)
{
	bool follows_addition = false;
	size_t offset = 0;

	while (offset < code->function.size) {
		uint64_t address = code->function.address + offset;
		struct x86_encoding encoding;
		bool is_regular = x86_encoding_read(code->bytes + offset, code->function.size - offset, &encoding);
		const struct decoded_instruction *instruction =
			is_regular && encoding.is_vector ? NULL : disassembly_at(code, address);

		if (instruction)
			ARRAY_PUSH(&flow->steps, classify(instruction, follows_addition));
		else if (is_regular)
			ARRAY_PUSH(&flow->steps, (struct flow_step){ address, .upsets_uprobes = encoding.upsets_uprobes,
			                                             .sets_only_vectors = encoding.sets_only_vectors });
		else
			break;
		follows_addition = instruction && is_x86_addition(instruction);
		offset += instruction ? instruction->size : encoding.length;
	}
	return offset;
}

static int compare(const void *first, const void *second)
{
	return ORDER(((const struct flow_step *)first)->address, ((const struct flow_step *)second)->address);
}

/* Makes a branch over a lock prefix lead to the prefix. glibc branches so while a program has one thread. */
static void include_locks(struct control_flow *flow)
{
	for (struct flow_step *step = flow->steps.items; step < flow->steps.items + flow->steps.count; step++) {
		const struct flow_step *before =
			step->kind == STEP_BRANCH ? control_flow_find(flow, step->target - 1) : NULL;

		if (before && before->has_lock)
			step->target--;
	}
}

bool control_flow_add(struct control_flow *flow, const struct dso *dso, const struct elf_symbol *code,
                      struct error *why)
{
	struct disassembly disassembly;

	if (code->size == 0 || code->size > MAX_FUNCTION_BYTES)
		return error_set(why, "%s; measure its caller",
		                 code->size ? "it has more than 1M of code" : "nothing tells where it ends");
	if (!disassembly_open(&disassembly, dso, code, why))
		return false;
	bool is_supported = disassembly.machine != EM_386;
	uint64_t end = code->address;

	if (is_supported && disassembly.bytes)
		end += disassembly.machine == EM_AARCH64 ? decode_arm(flow, &disassembly)
		                                         : decode_x86(flow, &disassembly);
	disassembly_close(&disassembly);
	if (!is_supported)
		return error_set(why, "only 64-bit x86 and Arm code can be probed; use pfmtop profile");
	ARRAY_SORT(&flow->steps, compare);
	include_locks(flow);
	return end == code->address + code->size ||
	       error_set(why,
	                 "the instruction at 0x%" PRIx64
	                 " cannot be decoded, so the later ones are in doubt; measure its caller, or use --until",
	                 end);
}

struct flow_step *control_flow_find(const struct control_flow *flow, uint64_t address)
{
	size_t rank = array_upper_bound(flow->steps.items, flow->steps.count, sizeof *flow->steps.items, address);

	return rank && flow->steps.items[rank - 1].address == address ? &flow->steps.items[rank - 1] : NULL;
}
