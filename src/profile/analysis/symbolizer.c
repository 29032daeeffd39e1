#include "src/profile/analysis/symbolizer.h"

#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/perf/diagnosis.h"
#include "src/symbols/runtimes/demangle.h"

#define JIT_NAME "[jit]"

enum {
	MAX_UNNAMED = 100000 /* The most addresses of JIT code in one process that may wait for a name. */
};

static const uint64_t perf_map_period_ns = 100 * NS_PER_MS;

void symbolizer_free(struct symbolizer *symbolizer)
{
	key_map_free(&symbolizer->by_address);
	key_map_free(&symbolizer->by_symbol);
}

/* The one frame of a symbol whose addresses are not told apart. */
static uint32_t plain_frame(struct symbolizer *symbolizer, uint32_t symbol)
{
	uint32_t found = key_map_find(&symbolizer->by_symbol, symbol);

	return found ? found
	             : key_map_add(&symbolizer->by_symbol, symbol,
	                           call_tree_add_frame(symbolizer->tree, (struct frame){ .symbol = symbol }));
}

/* The symbol for all the code of a module of which nothing more is known, such as "[libc.so.6]". */
static uint32_t catch_all_symbol(struct symbolizer *symbolizer, uint32_t module)
{
	const char *own_name = symbolizer->tree->profile->modules.items[module].name;
	char name[NAME_SIZE];

	snprintf(name, sizeof name, *own_name == '[' ? "%s" : "[%s]", own_name);
	return call_tree_named_symbol(symbolizer->tree, SYMBOL_UNNAMED, name, module);
}

uint32_t symbolizer_gap(struct symbolizer *symbolizer, const char *name)
{
	return plain_frame(symbolizer, call_tree_named_symbol(symbolizer->tree, SYMBOL_GAP, name, 0));
}

uint32_t symbolizer_named_frame(struct symbolizer *symbolizer, const char *name, const char *label)
{
	struct call_tree *tree = symbolizer->tree;

	return call_tree_has_room(tree) ? plain_frame(symbolizer, call_tree_named_symbol(tree, SYMBOL_FUNCTION, name,
	                                                                                 call_tree_label(tree, label)))
	                                : 0;
}

static uint32_t placeholder_frame(struct symbolizer *symbolizer, const char *name, const char *remark)
{
	struct dso *dso = dso_cache_placeholder(symbolizer->dso_cache, name, remark);

	return plain_frame(symbolizer, catch_all_symbol(symbolizer, call_tree_module(symbolizer->tree, dso)));
}

uint32_t symbolizer_unknown_frame(struct symbolizer *symbolizer)
{
	return placeholder_frame(
		symbolizer, UNKNOWN_NAME,
		"the process ended or unmapped this code before we could look, or its maps may not be read; "
		"start it under pfmtop with --follow exact, or run as root");
}

uint32_t symbolizer_guest_frame(struct symbolizer *symbolizer)
{
	return placeholder_frame(symbolizer, "[guest]", "this code runs inside a virtual machine; profile it there");
}

/* Adds the frames of the real and the inlined functions at an address, and returns the innermost. */
static uint32_t add_frames(struct symbolizer *symbolizer, uint32_t module, struct dso_address location)
{
	struct call_tree *tree = symbolizer->tree;
	struct source_location locations[MAX_INLINE_DEPTH];
	struct elf_symbol function;
	char name[NAME_SIZE];
	uint32_t frame = 0;

	for (size_t i = line_table_find(location.dso->lines, location.address, locations); i-- > 0;) {
		uint32_t symbol = 0;

		if (locations[i].inlined) {
			demangle(locations[i].inlined, name);
			symbol = call_tree_named_symbol(tree, SYMBOL_INLINED, name, module);
		} else if (dso_find_function(location.dso, location.address, &function)) {
			symbol = call_tree_symbol_at(tree, SYMBOL_FUNCTION, &function, module);
		} else {
			symbol = catch_all_symbol(symbolizer, module);
		}
		frame = call_tree_add_frame(tree, (struct frame){ symbol, frame,
		                                                  line_table_path(&locations[i], tree->profile->names),
		                                                  locations[i].line, location.address });
	}
	return frame;
}

static uint32_t jit_module(struct symbolizer *symbolizer, const struct process_entry *process)
{
	struct dso *dso = dso_cache_placeholder(
		symbolizer->dso_cache, JIT_NAME,
		"generated code has names only in a perf map; use node --perf-basic-prof, python -X perf, or "
		"for Java jcmd PID Compiler.perfmap");

	if (*process->perf_map.remark.message)
		dso->remark = process->perf_map.remark;
	return call_tree_module(symbolizer->tree, dso);
}

static void update_perf_map(struct process_entry *process)
{
	process->has_new_names |= perf_map_update(&process->perf_map, process->maps.root_fd);
	process->perf_map_due_ns = clock_now() + perf_map_period_ns;
}

static uint32_t jit_frame(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address)
{
	struct call_tree *tree = symbolizer->tree;

	if (clock_now() >= process->perf_map_due_ns)
		update_perf_map(process);
	const char *name = perf_map_find(&process->perf_map, address);
	uint32_t module = jit_module(symbolizer, process);

	if (name && call_tree_has_room(tree))
		return plain_frame(symbolizer, call_tree_named_symbol(tree, SYMBOL_FUNCTION, name, module));
	uint32_t frame = key_map_find(&process->unnamed, address);

	if (frame)
		return frame;
	if (process->unnamed.count == MAX_UNNAMED || !call_tree_has_room(tree))
		return plain_frame(symbolizer, catch_all_symbol(symbolizer, module));
	return key_map_add(&process->unnamed, address,
	                   call_tree_add_frame(tree, (struct frame){ .symbol = catch_all_symbol(symbolizer, module) }));
}

void symbolizer_name_jit_frames(struct symbolizer *symbolizer, struct process_entry *process)
{
	const struct key_map *unnamed = &process->unnamed;
	struct call_tree *tree = symbolizer->tree;

	if (unnamed->count == 0)
		return;
	update_perf_map(process);
	uint32_t module = jit_module(symbolizer, process);
	uint32_t nameless = catch_all_symbol(symbolizer, module);

	for (size_t slot = 0; process->has_new_names && slot < unnamed->capacity && call_tree_has_room(tree); slot++) {
		struct frame *frame = &tree->profile->frames.items[unnamed->values[slot]];
		const char *name =
			frame->symbol == nameless ? perf_map_find(&process->perf_map, unnamed->keys[slot]) : NULL;

		if (name)
			frame->symbol = call_tree_named_symbol(tree, SYMBOL_FUNCTION, name, module);
	}
	process->has_new_names = false;
}

uint32_t symbolizer_user_frame(struct symbolizer *symbolizer, struct process_entry *process, uint64_t address)
{
	struct mapping *mapping = maps_find_or_reload(&process->maps, address);

	if (!mapping)
		return symbolizer_unknown_frame(symbolizer);
	struct dso_address location = maps_resolve_code(&process->maps, mapping, address);

	if (!location.dso)
		return jit_frame(symbolizer, process, address);
	uint32_t module = call_tree_module(symbolizer->tree, location.dso);

	if (!location.has_address || !module)
		return plain_frame(symbolizer, catch_all_symbol(symbolizer, module));
	uint64_t key = call_tree_key(module, location.address);
	uint32_t found = key_map_find(&symbolizer->by_address, key);

	return found || !call_tree_has_room(symbolizer->tree)
	               ? found
	               : key_map_add(&symbolizer->by_address, key, add_frames(symbolizer, module, location));
}

uint32_t symbolizer_kernel_frame(struct symbolizer *symbolizer, uint64_t address)
{
	kallsyms_load(symbolizer->kallsyms);
	const struct elf_symbol *function = symtab_find(&symbolizer->kallsyms->functions, address);
	uint64_t key = call_tree_key(0, function ? function->address : 0);
	uint32_t found = key_map_find(&symbolizer->by_address, key);

	if (found || !call_tree_has_room(symbolizer->tree))
		return found;
	const char *owner = function && kallsyms_module_of(function) ? kallsyms_module_of(function) : KERNEL_NAME;
	struct error remark;

	if (symbolizer->kallsyms->functions.symbols.count)
		error_set(&remark,
		          "the kernel lists its functions but not their code or lines; read those in its source");
	else
		diagnosis_hidden_kernel(&remark);
	uint32_t module =
		call_tree_module(symbolizer->tree, dso_cache_placeholder(symbolizer->dso_cache, owner, remark.message));
	uint32_t symbol = function ? call_tree_symbol_at(symbolizer->tree, SYMBOL_FUNCTION, function, module)
	                           : catch_all_symbol(symbolizer, module);

	return key_map_add(&symbolizer->by_address, key, plain_frame(symbolizer, symbol));
}

bool symbolizer_is_go_stack_base(const struct symbolizer *symbolizer, uint32_t frame)
{
	static const char *const starts[] = { "goexit", "mstart", "mcall", "clone", "rt0_go" };
	const struct profile *profile = symbolizer->tree->profile;
	const struct frame *outermost = profile_outermost(profile, &profile->frames.items[frame]);
	const char *name = text_after(profile->symbols.items[outermost->symbol].name, "runtime.");

	for (size_t i = 0; name && i < COUNT_OF(starts); i++) {
		const char *rest = text_after(name, starts[i]);

		if (rest && (!*rest || strcmp(rest, ".abi0") == 0))
			return true;
	}
	return false;
}
