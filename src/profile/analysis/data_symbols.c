#include "src/profile/analysis/data_symbols.h"

#include <stdio.h>
#include <string.h>

#include "src/profile/analysis/symbolizer.h"

enum {
	BELOW_STACK_POINTER = 4096,
	LARGEST_FRAME = 8 << 20,
	MOST_UNCHECKED = 20000,
};

static uint32_t named(struct call_tree *tree, const char *name, uint32_t module)
{
	return call_tree_named_symbol(tree, SYMBOL_DATA, name, module);
}

static uint32_t in_binary(struct call_tree *tree, struct dso_address spot)
{
	uint32_t module = call_tree_module(tree, spot.dso);
	const struct elf_symbol *variable = dso_find_variable(spot.dso, spot.address);
	const GElf_Phdr *segment = elf_file_segment_at(&spot.dso->file, spot.address);
	char name[NAME_SIZE];

	if (variable && module)
		return call_tree_symbol_at(tree, SYMBOL_DATA, variable, module);
	snprintf(name, sizeof name, "[%s %s]", basename(spot.dso->path),
	         !segment                  ? "bss"
	         : segment->p_flags & PF_X ? "code"
	         : segment->p_flags & PF_W ? "data"
	                                   : "constants");
	return named(tree, name, module);
}

static uint32_t in_mapping(struct call_tree *tree, const struct mapping *mapping)
{
	char name[32] = "[stack]";

	switch (mapping->kind) {
	case MAPPING_FILE:
		return named(tree, mapping->path, call_tree_label(tree, basename(mapping->path)));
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

static uint32_t find(struct call_tree *tree, struct known_process *process, uint64_t address, uint64_t stack_pointer,
                     pid_t tid)
{
	if (!address)
		return named(tree, "[no address]", 0);
	if (address >> 55 & 1 || !process)
		return named(tree, KERNEL_NAME, 0);
	struct maps *space = &process->space;

	maps_note_stack(space, stack_pointer, tid);
	/* The record of the main stack's growth follows the fault that makes it grow. */
	if (!maps_find(space, address) && tid == space->pid &&
	    address + BELOW_STACK_POINTER - stack_pointer < LARGEST_FRAME)
		return named(tree, "[stack]", 0);
	const struct mapping *mapping = maps_find_or_reload(space, address);
	struct dso_address spot = maps_resolve_data(space, address);

	return spot.dso ? in_binary(tree, spot) : mapping ? in_mapping(tree, mapping) : named(tree, UNKNOWN_NAME, 0);
}

uint32_t data_symbols_find(struct call_tree *tree, struct known_process *process, const struct perf_record *sample)
{
	return find(tree, process, sample->sample.data_address, sample->sample.registers.values[REGISTER_SP],
	            sample->tid);
}

void data_symbols_credit(struct call_tree *tree, struct known_process *process, const struct perf_record *sample,
                         uint32_t stack, struct weights weights)
{
	uint64_t address = sample->sample.data_address;

	if (!process) {
		call_tree_credit(tree, stack, weights);
		return;
	}
	if (process->unchecked.count == MOST_UNCHECKED)
		data_symbols_credit_unchecked(tree, process);
	ARRAY_PUSH(&process->unchecked,
	           (struct unchecked_sample){ address, sample->sample.registers.values[REGISTER_SP], sample->tid, stack,
	                                      maps_find(&process->space, address), weights });
}

void data_symbols_credit_unchecked(struct call_tree *tree, struct known_process *process)
{
	for (size_t i = 0; i < process->unchecked.count; i++)
		call_tree_credit(tree, process->unchecked.items[i].stack, process->unchecked.items[i].weights);
	process->unchecked.count = 0;
}

/* For a sample whose address the maps have given to something else, of which there was no record. */
static void correct(struct call_tree *tree, struct known_process *process, struct unchecked_sample *sample)
{
	uint32_t before = tree->profile->stacks.items[sample->stack].data_symbol;
	uint32_t datum = find(tree, process, sample->address, sample->stack_pointer, sample->tid);

	if (datum == before || (!sample->mapping && before != named(tree, UNKNOWN_NAME, 0)))
		return;
	/* Whether the sample came before or after the move is not known. */
	uint32_t stack =
		call_tree_stack_with_datum(tree, sample->stack, sample->mapping ? named(tree, "[remapped]", 0) : datum);

	sample->stack = stack ? stack : sample->stack;
}

void data_symbols_check(struct call_tree *tree, struct task_table *tasks, const struct perf_record *maps)
{
	struct known_process *process = task_table_process(tasks, maps);
	struct unchecked_sample *samples = process->unchecked.items;
	size_t count = 0;

	for (size_t i = 0; i < process->unchecked.count; i++) {
		if (maps_find(&process->space, samples[i].address) == samples[i].mapping)
			samples[count++] = samples[i];
		else /* A record has told of the change, and so of its time. */
			call_tree_credit(tree, samples[i].stack, samples[i].weights);
	}
	process->unchecked.count = count;
	task_table_follow(tasks, maps);
	for (size_t i = 0; i < count && call_tree_has_room(tree); i++)
		if (maps_find(&process->space, samples[i].address) != samples[i].mapping)
			correct(tree, process, &samples[i]);
	data_symbols_credit_unchecked(tree, process);
}
