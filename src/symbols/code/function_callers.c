#include "src/symbols/code/function_callers.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	CHUNK_BYTES = 1 << 20,
	MAX_SEARCHED_BYTES = 512 << 20,
	SHORT_JUMP_REACH = 130,
	ARM_REGISTERS = 32,
};

struct caller_search {
	struct dso *dso;
	uint64_t target;
	const struct control_flow *own;
	struct function_callers *callers;
	bool is_arm;
	bool is_fixed; /* The file is not position-independent, so its instructions may hold addresses. */
	uint32_t holds_page; /* A bit for each Arm register that an ADRP has so far given the target's page. */
};

/* Notes an instruction that leads to the target. False unless a probe on it would tell of a call. */
static bool add_caller(struct caller_search *search, const struct flow_step *step)
{
	struct function_callers *callers = search->callers;

	if (step->kind != STEP_CALL && control_flow_find(search->own, step->address))
		return true;
	if ((step->kind != STEP_CALL && step->kind != STEP_JUMP) || callers->count == MAX_CALLERS)
		return false;
	if (!callers->count || callers->steps[callers->count - 1].address != step->address)
		callers->steps[callers->count++] = *step;
	return true;
}

/*
 * Looks at the instruction that holds bytes which may refer to the target. Unless they `may_be_chance`, anything but a
 * call or a jump there takes the target's address.
 */
static bool check_instruction(struct caller_search *search, uint64_t address, bool may_be_chance)
{
	struct control_flow flow = { 0 };
	struct elf_symbol function;

	if (!dso_find_function(search->dso, address, &function))
		return may_be_chance;
	bool is_known = control_flow_add(&flow, search->dso, &function, &(struct error){ 0 });

	if (is_known) {
		const struct flow_step *step =
			&flow.steps.items[array_upper_bound(flow.steps.items, flow.steps.count, sizeof *step, address) -
		                          1];

		is_known = step->kind != STEP_PLAIN && step->target == search->target ? add_caller(search, step)
		                                                                      : may_be_chance;
	}
	free(flow.steps.items);
	return is_known;
}

static bool check_x86(struct caller_search *search, uint64_t address, const uint8_t *bytes)
{
	const uint8_t short_jump = 0xeb;
	const uint8_t short_branches = 0x70;
	int32_t number = 0;
	/* A distance follows the opcode of a call, a jump or a branch, or the ModRM byte of a relative operand. */
	bool precedes_distance = *bytes == 0xe8 || *bytes == 0xe9 || (*bytes & 0xc7) == 0x05 || (*bytes & 0xf0) == 0x80;

	memcpy(&number, bytes + 1, sizeof number);
	if (search->is_fixed && (uint32_t)number == search->target)
		return false;
	/* The padding before a function often ends in zeros, which read as the distance to it. */
	if (precedes_distance && address + 1 + sizeof number + (uint64_t)(int64_t)number == search->target)
		return check_instruction(search, address, number == 0);
	return address - search->target + SHORT_JUMP_REACH > 2 * (uint64_t)SHORT_JUMP_REACH ||
	       (*bytes != short_jump && (*bytes & 0xf0) != short_branches) ||
	       address + 2 + (uint64_t)(int64_t)(int8_t)bytes[1] != search->target ||
	       check_instruction(search, address, true);
}

/* An address is computed by ADR, or by ADRP and then ADD. */
static bool check_arm(struct caller_search *search, uint64_t address, const uint8_t *bytes)
{
	const uint64_t in_page = 0xfff;
	uint32_t word = 0;

	memcpy(&word, bytes, sizeof word);
	struct flow_step step = control_flow_classify_arm(address, word, false);
	uint64_t distance = (uint64_t)(int64_t)((int32_t)(word >> 5 << 13) >> 11) | (word >> 29 & 3);

	if (step.target == search->target)
		return check_instruction(search, address, false);
	if ((word & 0x9f000000) == 0x90000000 && (address & ~in_page) + (distance << 12) == (search->target & ~in_page))
		search->holds_page |= 1U << word % ARM_REGISTERS;
	if ((word & 0xffc00000) == 0x91000000 && (word >> 10 & in_page) == (search->target & in_page))
		return !search->holds_page;
	return (word & 0x9f000000) != 0x10000000 || address + distance != search->target;
}

/* The bytes are followed by at least eight more. */
static bool check_chunk(struct caller_search *search, uint64_t start, const uint8_t *bytes, size_t size, bool is_code)
{
	/* This finds pointers, the addends of relocations, and the symbols that the dso exports. */
	for (size_t i = -start % sizeof(uint64_t); i < size; i += sizeof(uint64_t))
		if (memcmp(bytes + i, &search->target, sizeof(uint64_t)) == 0)
			return false;
	for (size_t i = 0; is_code && i < size; i += search->is_arm ? sizeof(uint32_t) : 1)
		if (!(search->is_arm ? check_arm : check_x86)(search, start + i, bytes + i))
			return false;
	return true;
}

static bool check_segment(struct caller_search *search, const GElf_Phdr *segment, uint8_t *buffer)
{
	for (uint64_t done = 0; done < segment->p_filesz; done += CHUNK_BYTES) {
		size_t size = min_u64(segment->p_filesz - done, CHUNK_BYTES + sizeof(uint64_t));

		memset(buffer + size, 0, sizeof(uint64_t));
		if (!elf_file_read(&search->dso->file, segment->p_vaddr + done, buffer, size) ||
		    !check_chunk(search, segment->p_vaddr + done, buffer, min_u64(size, CHUNK_BYTES),
		                 segment->p_flags & PF_X))
			return false;
	}
	return true;
}

bool function_callers_find(struct dso *dso, uint64_t address, const struct control_flow *own,
                           struct function_callers *callers)
{
	GElf_Ehdr header = { 0 };
	bool is_known = gelf_getehdr(dso->file.elf, &header);
	struct caller_search search = {
		dso, address, own, callers, header.e_machine == EM_AARCH64, .is_fixed = header.e_type == ET_EXEC
	};
	uint8_t *buffer = alloc_zeroed(CHUNK_BYTES + 2 * sizeof(uint64_t), 1);
	uint64_t left = MAX_SEARCHED_BYTES;

	callers->count = 0;
	for (size_t i = 0; is_known && i < dso->file.segments.count; i++) {
		const GElf_Phdr *segment = &dso->file.segments.items[i];

		is_known = segment->p_filesz <= left && check_segment(&search, segment, buffer);
		left = delta_u64(segment->p_filesz, left);
	}
	free(buffer);
	return is_known && callers->count;
}
