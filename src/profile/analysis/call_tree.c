#include "src/profile/analysis/call_tree.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/symbols/elf/debuginfo.h"
#include "src/symbols/runtimes/demangle.h"

enum {
	MAX_MODULES = UINT16_MAX,
	MAX_LABELS = MAX_MODULES / 2, /* Labels get only half of the table, to leave room for real modules. */
	MAX_SYMBOLS = 300000,
	MAX_FRAMES_KEPT = 500000,
	MAX_NODES = 1000000,
	MAX_STACKS = 200000,
	/* Further nodes and stacks beyond those limits, only for stacks that have lost their callers. */
	RESERVE = 100000,
};

void call_tree_open(struct call_tree *tree, const struct sampling *sampling)
{
	*tree = (struct call_tree){ .profile = profile_create(sampling) };
	vector_push(&tree->dsos, NULL);
}

void call_tree_close(struct call_tree *tree)
{
	profile_release(tree->profile);
	vector_free(&tree->dsos);
	key_map_free(&tree->modules);
	key_map_free(&tree->symbols_by_name);
	key_map_free(&tree->symbols_by_address);
	key_map_free(&tree->nodes);
	key_map_free(&tree->contexts);
	key_map_free(&tree->stacks);
	key_map_free(&tree->thread_pools);
	key_map_free(&tree->modules_by_name);
	key_map_free(&tree->placed_symbols);
}

uint64_t call_tree_key(uint32_t module, uint64_t address)
{
	return (uint64_t)module << 48 | (address & ((UINT64_C(1) << 48) - 1));
}

static uint32_t add_module(struct call_tree *tree, uint64_t key, const char *name, struct dso *dso)
{
	struct profile *profile = tree->profile;

	if (profile->modules.count >= (dso ? MAX_MODULES : MAX_LABELS))
		return 0;
	vector_push(&tree->dsos, dso);
	ARRAY_PUSH(&profile->modules, (struct profile_module){ string_pool_intern(profile->names, name),
	                                                       .remark = string_pool_intern(profile->names, "") });
	return key_map_add(&tree->modules, key, profile->modules.count - 1);
}

uint32_t call_tree_module(struct call_tree *tree, struct dso *dso)
{
	uint32_t found = key_map_find(&tree->modules, dso->id);

	if (found)
		return found;
	uint32_t name = string_pool_id(string_pool_intern(tree->profile->names, basename(dso->path)));
	uint32_t namesake = key_map_find(&tree->modules_by_name, name);

	if (namesake && !tree->dsos.items[namesake]) {
		tree->dsos.items[namesake] = dso;
		return key_map_add(&tree->modules, dso->id, namesake);
	}
	found = add_module(tree, dso->id, basename(dso->path), dso);
	return found && !namesake ? key_map_add(&tree->modules_by_name, name, found) : found;
}

void call_tree_describe_module(struct call_tree *tree, uint32_t index, const struct dso *dso)
{
	struct string_pool *names = tree->profile->names;
	struct profile_module *module = &tree->profile->modules.items[index];
	char text[BUILD_ID_TEXT_SIZE];

	module->remark = string_pool_intern(names, dso->remark.message);
	if (module->path || !dso->file.elf)
		return;
	struct build_id id = debuginfo_build_id(&dso->file);

	build_id_format(&id, text);
	module->path = string_pool_intern(names, dso->path);
	module->build_id = id.length ? string_pool_intern(names, text) : NULL;
}

uint32_t call_tree_module_named(struct call_tree *tree, const char *name)
{
	uint32_t id = string_pool_id(string_pool_intern(tree->profile->names, name));
	uint32_t found = key_map_find(&tree->modules_by_name, id);

	if (!found && (found = add_module(tree, key_map_pair(2, id), name, NULL)))
		key_map_add(&tree->modules_by_name, id, found);
	return found;
}

uint32_t call_tree_label(struct call_tree *tree, const char *name)
{
	uint64_t key = key_map_pair(1, string_pool_id(string_pool_intern(tree->profile->names, name)));
	uint32_t found = key_map_find(&tree->modules, key);

	return found ? found : add_module(tree, key, name, NULL);
}

bool call_tree_has_room(const struct call_tree *tree)
{
	return tree->profile->symbols.count < MAX_SYMBOLS && tree->profile->frames.count < MAX_FRAMES_KEPT;
}

uint32_t call_tree_add_symbol(struct call_tree *tree, enum symbol_kind kind, const char *name, uint32_t module)
{
	struct profile *profile = tree->profile;

	ARRAY_PUSH(&profile->symbols, (struct symbol){ kind, string_pool_intern(profile->names, name), module, 0, 0 });
	return (uint32_t)profile->symbols.count - 1;
}

uint32_t call_tree_named_symbol(struct call_tree *tree, enum symbol_kind kind, const char *name, uint32_t module)
{
	uint64_t key = call_tree_key(
		module, key_map_pair(kind, string_pool_id(string_pool_intern(tree->profile->names, name))));
	uint32_t found = key_map_find(&tree->symbols_by_name, key);

	return found ? found : key_map_add(&tree->symbols_by_name, key, call_tree_add_symbol(tree, kind, name, module));
}

/* The symbol that waits find by its name, unless another function of the module has that name and has taken it. */
static uint32_t place_symbol(struct call_tree *tree, enum symbol_kind kind, const char *name, uint32_t module)
{
	uint32_t named = tree->profile->sampling.polls_waits ? call_tree_named_symbol(tree, kind, name, module) : 0;

	if (!named || key_map_find(&tree->placed_symbols, named))
		return call_tree_add_symbol(tree, kind, name, module);
	return key_map_add(&tree->placed_symbols, named, named);
}

uint32_t call_tree_symbol_at(struct call_tree *tree, enum symbol_kind kind, const struct elf_symbol *symbol,
                             uint32_t module)
{
	uint64_t key = call_tree_key(module, symbol->address);
	uint32_t found = key_map_find(&tree->symbols_by_address, key);
	char name[NAME_SIZE];
	struct symbol *known = &tree->profile->symbols.items[found];

	if (found && known->kind == SYMBOL_UNNAMED && *symbol->name) { /* Its debug file has come late. */
		demangle(symbol->name, name);
		known->kind = kind;
		known->name = string_pool_intern(tree->profile->names, name);
	}
	if (found)
		return found;
	if (*symbol->name) {
		demangle(symbol->name, name);
	} else {
		const struct dso *dso = tree->dsos.items[module];

		snprintf(name, sizeof name, "%.255s+0x%" PRIx64, tree->profile->modules.items[module].name,
		         symbol->address - dso->file.start);
	}
	return key_map_add(&tree->symbols_by_address, key,
	                   place_symbol(tree, *symbol->name ? kind : SYMBOL_UNNAMED, name, module));
}

uint32_t call_tree_add_frame(struct call_tree *tree, struct frame frame)
{
	ARRAY_PUSH(&tree->profile->frames, frame);
	return (uint32_t)tree->profile->frames.count - 1;
}

static uint32_t enter_path(struct call_tree *tree, const uint32_t *frames, size_t depth, size_t reserve)
{
	struct profile *profile = tree->profile;
	bool may_add = profile->nodes.count < MAX_NODES + reserve && profile->stacks.count < MAX_STACKS + reserve;
	uint32_t node = 0;

	for (size_t level = 0; level < depth; level++) {
		struct call_node wanted = { node, frames[depth - 1 - level] };
		uint64_t key = key_map_pair(wanted.parent, wanted.frame);
		uint32_t *last = &tree->last_path[level % COUNT_OF(tree->last_path)];
		const struct call_node *known = &profile->nodes.items[*last];

		node = known->parent == wanted.parent && known->frame == wanted.frame && *last
		               ? *last
		               : key_map_find(&tree->nodes, key);
		if (!node && !may_add)
			return 0;
		if (!node) {
			ARRAY_PUSH(&profile->nodes, wanted);
			node = key_map_add(&tree->nodes, key, profile->nodes.count - 1);
		}
		*last = node;
	}
	return node;
}

static uint32_t enter_stack(struct call_tree *tree, struct stack stack, size_t reserve)
{
	struct profile *profile = tree->profile;
	bool may_add = profile->stacks.count < MAX_STACKS + reserve;
	uint64_t context_key = key_map_pair(stack.thread, stack.data_symbol * LEVEL_COUNT + stack.level);
	uint32_t context = key_map_find(&tree->contexts, context_key);

	if (!stack.node || (!context && !may_add))
		return 0;
	if (!context)
		context = key_map_add(&tree->contexts, context_key, tree->contexts.count + 1);
	uint32_t found = key_map_find(&tree->stacks, key_map_pair(stack.node, context));

	if (found || !may_add)
		return found;
	ARRAY_PUSH(&profile->stacks, stack);
	return key_map_add(&tree->stacks, key_map_pair(stack.node, context), profile->stacks.count - 1);
}

uint32_t call_tree_stack(struct call_tree *tree, const uint32_t *frames, size_t depth, uint32_t gap,
                         struct stack context)
{
	context.node = enter_path(tree, frames, depth, 0);
	uint32_t stack = enter_stack(tree, context, 0);

	if (stack)
		return stack;
	context.node = enter_path(tree, (uint32_t[]){ *frames, gap }, depth > 1 ? 2 : 1, RESERVE);
	stack = enter_stack(tree, context, RESERVE);
	tree->profile->shortened_stacks += stack && depth > 1;
	return stack;
}

uint32_t call_tree_stack_with_data(struct call_tree *tree, uint32_t stack, uint32_t data_symbol)
{
	const struct stack *model = &tree->profile->stacks.items[stack];

	return enter_stack(tree, (struct stack){ model->node, model->thread, data_symbol, .level = model->level },
	                   RESERVE);
}

void call_tree_add_weights(struct call_tree *tree, uint32_t stack, struct weights weights)
{
	struct profile *profile = tree->profile;

	profile_add_weights(&profile->stacks.items[stack].weights, &weights);
	profile->samples += (uint64_t)weights.samples;
}
