#include "src/profile/analysis/data_symbols.h"

#include <stdio.h>
#include <string.h>

#include "src/profile/analysis/symbolizer.h"

enum {
	BELOW_STACK_POINTER = 4096,
	MAX_FRAME_BYTES = 8 << 20,
	MAX_PENDING = 20000,
};

static uint32_t named(struct call_tree *tree, const char *name, uint32_t module)
{
	return call_tree_named_symbol(tree, SYMBOL_DATA, name, module);
}

static uint32_t in_binary(struct call_tree *tree, struct dso_address location)
{
	uint32_t module = call_tree_module(tree, location.dso);
	const struct elf_symbol *variable = dso_find_variable(location.dso, location.address);
	const GElf_Phdr *segment = elf_file_segment_at(&location.dso->file, location.address);
	char name[NAME_SIZE];

	if (variable && module)
		return call_tree_symbol_at(tree, SYMBOL_DATA, variable, module);
	snprintf(name, sizeof name, "[%s %s]", basename(location.dso->path),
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

static uint32_t find(struct call_tree *tree, struct process_entry *process, uint64_t address, uint64_t stack_pointer,
                     pid_t tid)
{
	if (!address)
		return named(tree, "[no address]", 0);
	if (address >> 55 & 1 || !process)
		return named(tree, KERNEL_NAME, 0);
	struct maps *maps = &process->maps;

	maps_note_stack(maps, stack_pointer, tid);
	/* The mmap record for the growth of the main stack comes only after the page fault that makes it grow. */
	if (!maps_find(maps, address) && tid == maps->pid &&
	    address + BELOW_STACK_POINTER - stack_pointer < MAX_FRAME_BYTES)
		return named(tree, "[stack]", 0);
	const struct mapping *mapping = maps_find_or_reload(maps, address);
	struct dso_address location = maps_resolve_data(maps, address);

	return location.dso ? in_binary(tree, location)
	       : mapping    ? in_mapping(tree, mapping)
	                    : named(tree, UNKNOWN_NAME, 0);
}

uint32_t data_symbols_find(struct call_tree *tree, struct process_entry *process, const struct perf_record *sample)
{
	return find(tree, process, sample->sample.data_address, sample->sample.registers.values[REGISTER_SP],
	            sample->tid);
}

void data_symbols_defer(struct call_tree *tree, struct process_entry *process, const struct perf_record *sample,
                        uint32_t stack, struct weights weights)
{
	uint64_t address = sample->sample.data_address;

	if (!process) {
		call_tree_add_weights(tree, stack, weights);
		return;
	}
	if (process->pending.count == MAX_PENDING)
		data_symbols_flush(tree, process);
	ARRAY_PUSH(&process->pending,
	           (struct pending_sample){ address, sample->sample.registers.values[REGISTER_SP], sample->tid, stack,
	                                    maps_find(&process->maps, address), weights });
}

void data_symbols_flush(struct call_tree *tree, struct process_entry *process)
{
	for (size_t i = 0; i < process->pending.count; i++)
		call_tree_add_weights(tree, process->pending.items[i].stack, process->pending.items[i].weights);
	process->pending.count = 0;
}

/* Moves a sample to another data symbol, because newer maps show a change at its address that had no record. */
static void correct(struct call_tree *tree, struct process_entry *process, struct pending_sample *sample)
{
	uint32_t before = tree->profile->stacks.items[sample->stack].data_symbol;
	uint32_t data_symbol = find(tree, process, sample->address, sample->stack_pointer, sample->tid);

	if (data_symbol == before || (!sample->mapping && before != named(tree, UNKNOWN_NAME, 0)))
		return;
	/* If the address was mapped before, it is not known whether the sample came before or after the change. */
	uint32_t stack = call_tree_stack_with_data(tree, sample->stack,
	                                           sample->mapping ? named(tree, "[remapped]", 0) : data_symbol);

	sample->stack = stack ? stack : sample->stack;
}

void data_symbols_verify(struct call_tree *tree, struct task_table *tasks, const struct perf_record *update)
{
	struct process_entry *process = task_table_process(tasks, update);
	struct pending_sample *samples = process->pending.items;
	size_t count = 0;

	for (size_t i = 0; i < process->pending.count; i++) {
		if (maps_find(&process->maps, samples[i].address) == samples[i].mapping)
			samples[count++] = samples[i];
		else /* An mmap record has reported the change, after this sample, so the sample's symbol is right. */
			call_tree_add_weights(tree, samples[i].stack, samples[i].weights);
	}
	process->pending.count = count;
	task_table_apply(tasks, update);
	for (size_t i = 0; i < count && call_tree_has_room(tree); i++)
		if (maps_find(&process->maps, samples[i].address) != samples[i].mapping)
			correct(tree, process, &samples[i]);
	data_symbols_flush(tree, process);
}
