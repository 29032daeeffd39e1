#include "src/analysis/namer.h"

#include <stdio.h>
#include <string.h>

#include "src/kernel/diagnosis.h"
#include "src/symbols/demangle.h"

#define GENERATED_NAME "[jit]"

enum {
	MOST_UNNAMED = 100000 /* Addresses of one process. */
};

static const uint64_t perf_map_period_ns = 100 * NS_PER_MS;

void namer_free(struct namer *namer)
{
	key_map_free(&namer->by_address);
	key_map_free(&namer->by_symbol);
}

/* The frame of a symbol that has no addresses of its own. */
static uint32_t plain_frame(struct namer *namer, uint32_t symbol)
{
	uint32_t found = key_map_find(&namer->by_symbol, symbol);

	return found ? found
	             : key_map_add(&namer->by_symbol, symbol,
	                           tree_add_frame(namer->tree, (struct frame){ .symbol = symbol }));
}

/* All the code of a module that nothing else can be said of. */
static uint32_t rest_of(struct namer *namer, uint32_t module)
{
	const char *own_name = namer->tree->profile->modules.items[module].name;
	char name[NAME_SIZE];

	snprintf(name, sizeof name, *own_name == '[' ? "%s" : "[%s]", own_name);
	return tree_named_symbol(namer->tree, SYMBOL_UNNAMED, name, module);
}

uint32_t namer_gap(struct namer *namer, const char *name)
{
	return plain_frame(namer, tree_named_symbol(namer->tree, SYMBOL_GAP, name, 0));
}

uint32_t namer_unknown_frame(struct namer *namer)
{
	struct module *unknown = library_stand_in(
		namer->library, UNKNOWN_NAME,
		"the process ended or unmapped this code before we could look, or its maps may not be read; "
		"start it under pfmtop with --follow exact, or run as root");

	return plain_frame(namer, rest_of(namer, tree_module(namer->tree, unknown)));
}

uint32_t namer_guest_frame(struct namer *namer)
{
	struct module *guest = library_stand_in(namer->library, "[guest]",
	                                        "this code runs inside a virtual machine; profile it there");

	return plain_frame(namer, rest_of(namer, tree_module(namer->tree, guest)));
}

static uint32_t add_frames(struct namer *namer, uint32_t module, struct spot spot)
{
	struct tree *tree = namer->tree;
	struct site sites[DEEPEST_INLINING];
	struct elf_symbol function;
	char name[NAME_SIZE];
	uint32_t frame = 0;

	for (size_t i = lines_find(spot.module->lines, spot.address, sites); i-- > 0;) {
		uint32_t symbol = 0;

		if (sites[i].inlined) {
			demangle(sites[i].inlined, name);
			symbol = tree_named_symbol(tree, SYMBOL_INLINED, name, module);
		} else if (module_find_function(spot.module, spot.address, &function)) {
			symbol = tree_symbol_at(tree, SYMBOL_FUNCTION, &function, module);
		} else {
			symbol = rest_of(namer, module);
		}
		frame = tree_add_frame(tree, (struct frame){ symbol, frame, lines_path(&sites[i], tree->profile->names),
		                                             sites[i].line, spot.address });
	}
	return frame;
}

static uint32_t generated_module(struct namer *namer, const struct known_process *process)
{
	struct module *module = library_stand_in(
		namer->library, GENERATED_NAME,
		"generated code has names only in a perf map; use node --perf-basic-prof, python -X perf, or "
		"for Java jcmd PID Compiler.perfmap");

	if (*process->perf_map.remark.message)
		module->remark = process->perf_map.remark;
	return tree_module(namer->tree, module);
}

static void update_perf_map(struct known_process *process)
{
	process->has_new_names |= perf_map_update(&process->perf_map, process->space.root_fd);
	process->perf_map_due_ns = clock_now() + perf_map_period_ns;
}

static uint32_t generated_frame(struct namer *namer, struct known_process *process, uint64_t address)
{
	struct tree *tree = namer->tree;

	if (clock_now() >= process->perf_map_due_ns)
		update_perf_map(process);
	const char *name = perf_map_find(&process->perf_map, address);
	uint32_t module = generated_module(namer, process);

	if (name && tree_has_room(tree))
		return plain_frame(namer, tree_named_symbol(tree, SYMBOL_FUNCTION, name, module));
	uint32_t frame = key_map_find(&process->unnamed, address);

	if (frame)
		return frame;
	if (process->unnamed.count == MOST_UNNAMED || !tree_has_room(tree))
		return plain_frame(namer, rest_of(namer, module));
	return key_map_add(&process->unnamed, address,
	                   tree_add_frame(tree, (struct frame){ .symbol = rest_of(namer, module) }));
}

void namer_catch_up(struct namer *namer, struct known_process *process)
{
	const struct key_map *unnamed = &process->unnamed;
	struct tree *tree = namer->tree;

	if (unnamed->count == 0)
		return;
	update_perf_map(process);
	uint32_t module = generated_module(namer, process);
	uint32_t nameless = rest_of(namer, module);

	for (size_t slot = 0; process->has_new_names && slot < unnamed->capacity && tree_has_room(tree); slot++) {
		struct frame *frame = &tree->profile->frames.items[unnamed->values[slot]];
		const char *name =
			frame->symbol == nameless ? perf_map_find(&process->perf_map, unnamed->keys[slot]) : NULL;

		if (name)
			frame->symbol = tree_named_symbol(tree, SYMBOL_FUNCTION, name, module);
	}
	process->has_new_names = false;
}

uint32_t namer_user_frame(struct namer *namer, struct known_process *process, uint64_t address)
{
	struct mapping *mapping = space_search(&process->space, address);

	if (!mapping)
		return namer_unknown_frame(namer);
	struct spot spot = space_code_spot(&process->space, mapping, address);

	if (!spot.module)
		return generated_frame(namer, process, address);
	uint32_t module = tree_module(namer->tree, spot.module);

	if (!spot.has_address || !module)
		return plain_frame(namer, rest_of(namer, module));
	uint64_t key = tree_key(module, spot.address);
	uint32_t found = key_map_find(&namer->by_address, key);

	return found || !tree_has_room(namer->tree)
	               ? found
	               : key_map_add(&namer->by_address, key, add_frames(namer, module, spot));
}

uint32_t namer_kernel_frame(struct namer *namer, uint64_t address)
{
	kallsyms_load(namer->kallsyms);
	const struct elf_symbol *function = symtab_find(&namer->kallsyms->functions, address);
	uint64_t key = tree_key(0, function ? function->address : 0);
	uint32_t found = key_map_find(&namer->by_address, key);

	if (found || !tree_has_room(namer->tree))
		return found;
	const char *owner = function && kallsyms_module_of(function) ? kallsyms_module_of(function) : KERNEL_NAME;
	struct error remark;

	if (namer->kallsyms->functions.symbols.count)
		error_set(&remark,
		          "the kernel lists its functions but not their code or lines; read those in its source");
	else
		diagnosis_hidden_kernel(&remark);
	uint32_t module = tree_module(namer->tree, library_stand_in(namer->library, owner, remark.message));
	uint32_t symbol =
		function ? tree_symbol_at(namer->tree, SYMBOL_FUNCTION, function, module) : rest_of(namer, module);

	return key_map_add(&namer->by_address, key, plain_frame(namer, symbol));
}
