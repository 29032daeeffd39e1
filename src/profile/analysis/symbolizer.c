#include "src/profile/analysis/symbolizer.h"

#include <stdio.h>
#include <string.h>

#include "src/perf/diagnosis.h"
#include "src/symbols/runtimes/demangle.h"

#define GENERATED_NAME "[jit]"

enum {
	MOST_UNNAMED = 100000 /* Addresses of one process. */
};

static const uint64_t perf_map_period_ns = 100 * NS_PER_MS;

void symbolizer_free(struct symbolizer *namer)
{
	key_map_free(&namer->by_address);
	key_map_free(&namer->by_symbol);
}

/* The frame of a symbol that has no addresses of its own. */
static uint32_t plain_frame(struct symbolizer *namer, uint32_t symbol)
{
	uint32_t found = key_map_find(&namer->by_symbol, symbol);

	return found ? found
	             : key_map_add(&namer->by_symbol, symbol,
	                           call_tree_add_frame(namer->tree, (struct frame){ .symbol = symbol }));
}

/* All the code of a module that nothing else can be said of. */
static uint32_t rest_of(struct symbolizer *namer, uint32_t module)
{
	const char *own_name = namer->tree->profile->modules.items[module].name;
	char name[NAME_SIZE];

	snprintf(name, sizeof name, *own_name == '[' ? "%s" : "[%s]", own_name);
	return call_tree_named_symbol(namer->tree, SYMBOL_UNNAMED, name, module);
}

uint32_t symbolizer_gap(struct symbolizer *namer, const char *name)
{
	return plain_frame(namer, call_tree_named_symbol(namer->tree, SYMBOL_GAP, name, 0));
}

uint32_t symbolizer_unknown_frame(struct symbolizer *namer)
{
	struct dso *unknown = dso_cache_placeholder(
		namer->library, UNKNOWN_NAME,
		"the process ended or unmapped this code before we could look, or its maps may not be read; "
		"start it under pfmtop with --follow exact, or run as root");

	return plain_frame(namer, rest_of(namer, call_tree_module(namer->tree, unknown)));
}

uint32_t symbolizer_guest_frame(struct symbolizer *namer)
{
	struct dso *guest = dso_cache_placeholder(namer->library, "[guest]",
	                                          "this code runs inside a virtual machine; profile it there");

	return plain_frame(namer, rest_of(namer, call_tree_module(namer->tree, guest)));
}

static uint32_t add_frames(struct symbolizer *namer, uint32_t module, struct dso_address spot)
{
	struct call_tree *tree = namer->tree;
	struct source_location sites[MAX_INLINE_DEPTH];
	struct elf_symbol function;
	char name[NAME_SIZE];
	uint32_t frame = 0;

	for (size_t i = line_table_find(spot.dso->lines, spot.address, sites); i-- > 0;) {
		uint32_t symbol = 0;

		if (sites[i].inlined) {
			demangle(sites[i].inlined, name);
			symbol = call_tree_named_symbol(tree, SYMBOL_INLINED, name, module);
		} else if (dso_find_function(spot.dso, spot.address, &function)) {
			symbol = call_tree_symbol_at(tree, SYMBOL_FUNCTION, &function, module);
		} else {
			symbol = rest_of(namer, module);
		}
		frame = call_tree_add_frame(tree, (struct frame){ symbol, frame,
		                                                  line_table_path(&sites[i], tree->profile->names),
		                                                  sites[i].line, spot.address });
	}
	return frame;
}

static uint32_t generated_module(struct symbolizer *namer, const struct known_process *process)
{
	struct dso *module = dso_cache_placeholder(
		namer->library, GENERATED_NAME,
		"generated code has names only in a perf map; use node --perf-basic-prof, python -X perf, or "
		"for Java jcmd PID Compiler.perfmap");

	if (*process->perf_map.remark.message)
		module->remark = process->perf_map.remark;
	return call_tree_module(namer->tree, module);
}

static void update_perf_map(struct known_process *process)
{
	process->has_new_names |= perf_map_update(&process->perf_map, process->space.root_fd);
	process->perf_map_due_ns = clock_now() + perf_map_period_ns;
}

static uint32_t generated_frame(struct symbolizer *namer, struct known_process *process, uint64_t address)
{
	struct call_tree *tree = namer->tree;

	if (clock_now() >= process->perf_map_due_ns)
		update_perf_map(process);
	const char *name = perf_map_find(&process->perf_map, address);
	uint32_t module = generated_module(namer, process);

	if (name && call_tree_has_room(tree))
		return plain_frame(namer, call_tree_named_symbol(tree, SYMBOL_FUNCTION, name, module));
	uint32_t frame = key_map_find(&process->unnamed, address);

	if (frame)
		return frame;
	if (process->unnamed.count == MOST_UNNAMED || !call_tree_has_room(tree))
		return plain_frame(namer, rest_of(namer, module));
	return key_map_add(&process->unnamed, address,
	                   call_tree_add_frame(tree, (struct frame){ .symbol = rest_of(namer, module) }));
}

void symbolizer_catch_up(struct symbolizer *namer, struct known_process *process)
{
	const struct key_map *unnamed = &process->unnamed;
	struct call_tree *tree = namer->tree;

	if (unnamed->count == 0)
		return;
	update_perf_map(process);
	uint32_t module = generated_module(namer, process);
	uint32_t nameless = rest_of(namer, module);

	for (size_t slot = 0; process->has_new_names && slot < unnamed->capacity && call_tree_has_room(tree); slot++) {
		struct frame *frame = &tree->profile->frames.items[unnamed->values[slot]];
		const char *name =
			frame->symbol == nameless ? perf_map_find(&process->perf_map, unnamed->keys[slot]) : NULL;

		if (name)
			frame->symbol = call_tree_named_symbol(tree, SYMBOL_FUNCTION, name, module);
	}
	process->has_new_names = false;
}

uint32_t symbolizer_user_frame(struct symbolizer *namer, struct known_process *process, uint64_t address)
{
	struct mapping *mapping = maps_find_or_reload(&process->space, address);

	if (!mapping)
		return symbolizer_unknown_frame(namer);
	struct dso_address spot = maps_resolve_code(&process->space, mapping, address);

	if (!spot.dso)
		return generated_frame(namer, process, address);
	uint32_t module = call_tree_module(namer->tree, spot.dso);

	if (!spot.has_address || !module)
		return plain_frame(namer, rest_of(namer, module));
	uint64_t key = call_tree_key(module, spot.address);
	uint32_t found = key_map_find(&namer->by_address, key);

	return found || !call_tree_has_room(namer->tree)
	               ? found
	               : key_map_add(&namer->by_address, key, add_frames(namer, module, spot));
}

uint32_t symbolizer_kernel_frame(struct symbolizer *namer, uint64_t address)
{
	kallsyms_load(namer->kallsyms);
	const struct elf_symbol *function = symtab_find(&namer->kallsyms->functions, address);
	uint64_t key = call_tree_key(0, function ? function->address : 0);
	uint32_t found = key_map_find(&namer->by_address, key);

	if (found || !call_tree_has_room(namer->tree))
		return found;
	const char *owner = function && kallsyms_module_of(function) ? kallsyms_module_of(function) : KERNEL_NAME;
	struct error remark;

	if (namer->kallsyms->functions.symbols.count)
		error_set(&remark,
		          "the kernel lists its functions but not their code or lines; read those in its source");
	else
		diagnosis_hidden_kernel(&remark);
	uint32_t module = call_tree_module(namer->tree, dso_cache_placeholder(namer->library, owner, remark.message));
	uint32_t symbol =
		function ? call_tree_symbol_at(namer->tree, SYMBOL_FUNCTION, function, module) : rest_of(namer, module);

	return key_map_add(&namer->by_address, key, plain_frame(namer, symbol));
}
