#include "src/analysis/datum.h"

#include <stdio.h>
#include <string.h>

#include "src/analysis/namer.h"

enum {
	BELOW_STACK_POINTER = 4096,
	LARGEST_FRAME = 8 << 20,
};

static uint32_t named(struct tree *tree, const char *name, uint32_t module)
{
	return tree_named_symbol(tree, SYMBOL_DATUM, name, module);
}

static uint32_t in_binary(struct tree *tree, struct spot spot)
{
	uint32_t module = tree_module(tree, spot.module);
	const struct elf_symbol *variable = module_find_variable(spot.module, spot.address);
	const GElf_Phdr *segment = binary_segment_at(&spot.module->binary, spot.address);
	char name[NAME_SIZE];

	if (variable && module)
		return tree_symbol_at(tree, SYMBOL_DATUM, variable, module);
	snprintf(name, sizeof name, "[%s %s]", basename(spot.module->path),
	         !segment                  ? "bss"
	         : segment->p_flags & PF_X ? "code"
	         : segment->p_flags & PF_W ? "data"
	                                   : "constants");
	return named(tree, name, module);
}

static uint32_t in_mapping(struct tree *tree, const struct mapping *mapping)
{
	char name[32] = "[stack]";

	switch (mapping->kind) {
	case MAPPING_FILE:
		return named(tree, mapping->path, tree_label(tree, basename(mapping->path)));
	case MAPPING_HEAP:
		return named(tree, "[heap]", 0);
	case MAPPING_STACK:
		if (mapping->tid)
			snprintf(name, sizeof name, "[stack:%d]", mapping->tid);
		return named(tree, name, 0);
	case MAPPING_ANONYMOUS:
	case MAPPING_GUARD:
		return named(tree, "[anon]", 0);
	default:
		return named(tree, mapping->path, 0);
	}
}

uint32_t datum_find(struct tree *tree, struct known_process *process, const struct trace *sample)
{
	uint64_t address = sample->sample.data_address;
	uint64_t stack_pointer = sample->sample.registers.values[REGISTER_SP];

	if (!address)
		return named(tree, "[no address]", 0);
	if (address >> 55 & 1 || !process)
		return named(tree, KERNEL_NAME, 0);
	struct space *space = &process->space;

	space_note_stack(space, stack_pointer, sample->tid);
	/* The record of the main stack's growth follows the fault that makes it grow. */
	if (!space_find(space, address) && sample->tid == sample->pid &&
	    address + BELOW_STACK_POINTER - stack_pointer < LARGEST_FRAME)
		return named(tree, "[stack]", 0);
	const struct mapping *mapping = space_search(space, address);
	struct spot spot = space_data_spot(space, address);

	return spot.module ? in_binary(tree, spot) : mapping ? in_mapping(tree, mapping) : named(tree, UNKNOWN_NAME, 0);
}
