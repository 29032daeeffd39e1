#include "src/analysis/datum.h"

#include <stdio.h>
#include <string.h>

#include "src/analysis/namer.h"

enum {
	BELOW_STACK_POINTER = 4096,
	LARGEST_FRAME = 8 << 20,
	MOST_UNCHECKED = 20000,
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

static uint32_t find(struct tree *tree, struct known_process *process, uint64_t address, uint64_t stack_pointer,
                     pid_t tid)
{
	if (!address)
		return named(tree, "[no address]", 0);
	if (address >> 55 & 1 || !process)
		return named(tree, KERNEL_NAME, 0);
	struct space *space = &process->space;

	space_note_stack(space, stack_pointer, tid);
	/* The record of the main stack's growth follows the fault that makes it grow. */
	if (!space_find(space, address) && tid == space->pid &&
	    address + BELOW_STACK_POINTER - stack_pointer < LARGEST_FRAME)
		return named(tree, "[stack]", 0);
	const struct mapping *mapping = space_search(space, address);
	struct spot spot = space_data_spot(space, address);

	return spot.module ? in_binary(tree, spot) : mapping ? in_mapping(tree, mapping) : named(tree, UNKNOWN_NAME, 0);
}

uint32_t datum_find(struct tree *tree, struct known_process *process, const struct trace *sample)
{
	return find(tree, process, sample->sample.data_address, sample->sample.registers.values[REGISTER_SP],
	            sample->tid);
}

void datum_credit(struct tree *tree, struct known_process *process, const struct trace *sample, uint32_t stack,
                  struct weights weights)
{
	uint64_t address = sample->sample.data_address;

	if (!process) {
		tree_credit(tree, stack, weights);
		return;
	}
	if (process->unchecked.count == MOST_UNCHECKED)
		datum_credit_unchecked(tree, process);
	ARRAY_PUSH(&process->unchecked,
	           (struct unchecked_sample){ address, sample->sample.registers.values[REGISTER_SP], sample->tid, stack,
	                                      space_find(&process->space, address), weights });
}

void datum_credit_unchecked(struct tree *tree, struct known_process *process)
{
	for (size_t i = 0; i < process->unchecked.count; i++)
		tree_credit(tree, process->unchecked.items[i].stack, process->unchecked.items[i].weights);
	process->unchecked.count = 0;
}

/* For a sample whose address the maps have given to something else, of which there was no record. */
static void correct(struct tree *tree, struct known_process *process, struct unchecked_sample *sample)
{
	uint32_t before = tree->profile->stacks.items[sample->stack].datum;
	uint32_t datum = find(tree, process, sample->address, sample->stack_pointer, sample->tid);

	if (datum == before || (!sample->mapping && before != named(tree, UNKNOWN_NAME, 0)))
		return;
	/* Whether the sample came before or after the move is not known. */
	uint32_t stack =
		tree_stack_with_datum(tree, sample->stack, sample->mapping ? named(tree, "[remapped]", 0) : datum);

	sample->stack = stack ? stack : sample->stack;
}

void datum_check(struct tree *tree, struct tasks *tasks, const struct trace *maps)
{
	struct known_process *process = tasks_process(tasks, maps);
	struct unchecked_sample *samples = process->unchecked.items;
	size_t count = 0;

	for (size_t i = 0; i < process->unchecked.count; i++) {
		if (space_find(&process->space, samples[i].address) == samples[i].mapping)
			samples[count++] = samples[i];
		else /* A record has told of the change, and so of its time. */
			tree_credit(tree, samples[i].stack, samples[i].weights);
	}
	process->unchecked.count = count;
	tasks_follow(tasks, maps);
	for (size_t i = 0; i < count && tree_has_room(tree); i++)
		if (space_find(&process->space, samples[i].address) != samples[i].mapping)
			correct(tree, process, &samples[i]);
	datum_credit_unchecked(tree, process);
}
