#include "src/symbols/code/control_flow.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/symbols/code/disassembly.h"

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
 * Classifies an instruction by its text. The jump of a switch statement either follows the addition of a table entry to
 * a base, or goes through a table of absolute addresses.
 */
static struct flow_step classify(const cs_insn *instruction, bool is_arm, bool follows_addition)
{
	const char *verb = last_word(instruction->mnemonic);
	const char *operand = last_word(instruction->op_str);
	char *end = NULL;
	struct flow_step step = { instruction->address, .target = strtoull(operand + (*operand == '#'), &end, 0) };
	bool is_direct = *operand && !*end;

	step.is_padding = is_among(verb, " nop int3 ");
	step.has_lock = !is_arm && instruction->bytes[0] == LOCK_PREFIX;
	if (is_among(verb, " ret retq "))
		step.kind = STEP_RETURN;
	else if (is_among(verb, " call bl blr "))
		step.kind = STEP_CALL;
	else if (is_among(verb, " ud2 hlt int3 brk "))
		step.kind = STEP_TRAP;
	else if (is_among(verb, " jmp b br ") && is_direct)
		step.kind = STEP_JUMP;
	else if (is_among(verb, " jmp br "))
		step.kind = (follows_addition && *operand != '[' && !strchr(operand, ']')) ||
		                            strstr(instruction->op_str, "*8")
		                    ? STEP_TABLE
		                    : STEP_INDIRECT;
	else if (is_arm ? text_after(verb, "b.") || is_among(verb, " cbz cbnz tbz tbnz ")
	                : *verb == 'j' || text_after(verb, "loop") || strcmp(verb, "xbegin") == 0)
		step.kind = STEP_BRANCH;
	return step;
}

/* Classifies an AArch64 instruction that capstone does not know. Of those, only RETAA and RETAB jump. */
static struct flow_step classify_unknown(uint64_t address, const uint8_t *bytes)
{
	const uint32_t authenticated_return = 0xd65f0bff;
	const uint32_t which_key = 0x400;
	uint32_t word = 0;

	memcpy(&word, bytes, sizeof word);
	return (struct flow_step){ address,
		                   .kind = (word & ~which_key) == authenticated_return ? STEP_RETURN : STEP_PLAIN };
}

/* Adds a step for each instruction. Returns the address at which decoding stopped. */
static uint64_t decode(struct control_flow *flow, struct disassembly *code)
{
	const struct elf_symbol *function = &code->function;
	bool is_arm = code->machine == EM_AARCH64;
	bool follows_addition = false;
	size_t offset = 0;

	while (code->bytes && offset < function->size) {
		const cs_insn *instruction = disassembly_at(code, function->address + offset);

		if (instruction) {
			ARRAY_PUSH(&flow->steps, classify(instruction, is_arm, follows_addition));
			follows_addition =
				strcmp(instruction->mnemonic, "add") == 0 && !strstr(instruction->op_str, "sp");
			offset += instruction->size;
		} else if (is_arm && function->size - offset >= 4) {
			ARRAY_PUSH(&flow->steps, classify_unknown(function->address + offset, code->bytes + offset));
			offset += 4;
		} else {
			break;
		}
	}
	return function->address + offset;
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
	uint64_t end = is_supported ? decode(flow, &disassembly) : 0;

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
