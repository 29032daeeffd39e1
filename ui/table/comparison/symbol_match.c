#include "ui/table/comparison/symbol_match.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/name_syntax.h"
#include "src/base/text.h"
#include "src/base/u64.h"

enum {
	IN_OLD = 1,
	IN_NEW = 2,
};

struct matched_module {
	const char *name;
	const char *build_id; /* NULL if it has none, or not the same in all profiles. */
	unsigned sides;
	struct key_map functions; /* The hashes of their names. */
	uint32_t common; /* Its index in the common profile. */
};

/* The name without what a compiler adds to its copies and parts of a function, which changes from build to build. */
static void strip_suffix(const char *name, char stripped[NAME_SIZE])
{
	struct name_syntax syntax;
	bool has_suffix = name_syntax_parse(name_syntax_span(name), NAME_BY_TYPE, &syntax) &&
	                  syntax.suffix.start < syntax.suffix.end && *syntax.suffix.start != '@';

	snprintf(stripped, NAME_SIZE, "%.*s", has_suffix ? (int)(syntax.suffix.start - name) : NAME_SIZE - 1, name);
}

static struct matched_module *module_named(struct symbol_match *match, const struct profile_module *module)
{
	uint32_t number = key_map_find(&match->modules_by_name, text_hash(module->name));

	if (!number) {
		struct matched_module added = { module->name, .build_id = module->build_id };

		vector_push(&match->modules, alloc_copy(&added, sizeof added));
		number = key_map_add(&match->modules_by_name, text_hash(module->name), match->modules.count);
	}
	return match->modules.items[number - 1];
}

static void list_modules(struct symbol_match *match, const struct profile *profile, unsigned side)
{
	for (const struct symbol *symbol = profile->symbols.items + 1;
	     symbol < profile->symbols.items + profile->symbols.count; symbol++) {
		const struct profile_module *own = &profile->modules.items[symbol->module];

		if (symbol->kind > SYMBOL_UNNAMED)
			continue;
		struct matched_module *module = module_named(match, own);
		uint64_t name = text_hash(symbol->name);

		module->sides |= side;
		if (module->build_id && (!own->build_id || strcmp(own->build_id, module->build_id) != 0))
			module->build_id = NULL;
		if (symbol->kind != SYMBOL_UNNAMED && !key_map_find(&module->functions, name))
			key_map_add(&module->functions, name, 1);
	}
}

/* Binaries of all kinds have these, so they are no sign that two are the same. */
static bool is_everywhere(uint64_t name)
{
	return name == text_hash("_init") || name == text_hash("_fini") || name == text_hash("frame_dummy");
}

static size_t count_shared(const struct matched_module *a, const struct matched_module *b)
{
	size_t shared = 0;

	for (size_t i = 0; i < a->functions.capacity; i++)
		shared += a->functions.values[i] && !is_everywhere(a->functions.keys[i]) &&
		          key_map_find(&b->functions, a->functions.keys[i]);
	return shared;
}

static bool is_binary(const struct matched_module *module)
{
	return *module->name && *module->name != '[';
}

static bool is_library(const struct matched_module *module)
{
	return strstr(module->name, ".so");
}

/* How many binaries that only one side has are programs and no libraries. */
static size_t count_lone_programs(const struct symbol_match *match, unsigned side)
{
	size_t count = 0;

	VECTOR_EACH (const struct matched_module, module, &match->modules)
		count += module->sides == side && is_binary(module) && !is_library(module);
	return count;
}

/*
 * The new name of a binary that only the old side has: that of the new binary with most of its functions or, for
 * programs without names, the only new program. NULL if there is none.
 */
static struct matched_module *find_successor(const struct symbol_match *match, const struct matched_module *old)
{
	bool is_only_program =
		!is_library(old) && count_lone_programs(match, IN_OLD) == 1 && count_lone_programs(match, IN_NEW) == 1;
	struct matched_module *best = NULL;
	size_t most = 0;

	VECTOR_EACH (struct matched_module, module, &match->modules) {
		size_t score = module->sides == IN_NEW && is_binary(module)
		                       ? count_shared(old, module) + (is_only_program && !is_library(module))
		                       : 0;

		best = score > most ? module : best;
		most = score > most ? score : most;
	}
	return best;
}

static uint32_t add_module(struct profile *profile, const char *name)
{
	struct profile_module module = { string_pool_intern(profile->names, name),
		                         .remark = profile->modules.items[0].remark };

	ARRAY_PUSH(&profile->modules, module);
	return (uint32_t)profile->modules.count - 1;
}

void symbol_match_open(struct symbol_match *match, const struct vector *old_profiles, const struct vector *new_profiles)
{
	*match = (struct symbol_match){ .profile = profile_create(
						&((const struct profile *)new_profiles->items[0])->sampling) };
	VECTOR_EACH (const struct profile, profile, old_profiles)
		list_modules(match, profile, IN_OLD);
	VECTOR_EACH (const struct profile, profile, new_profiles)
		list_modules(match, profile, IN_NEW);
	VECTOR_EACH (struct matched_module, module, &match->modules)
		module->common = add_module(match->profile, module->name);
	VECTOR_EACH (struct matched_module, module, &match->modules) {
		struct matched_module *successor =
			module->sides == IN_OLD && is_binary(module) ? find_successor(match, module) : NULL;

		if (!successor)
			continue;
		module->common = successor->common;
		if (!module->build_id || !successor->build_id || strcmp(module->build_id, successor->build_id) != 0)
			module->build_id = successor->build_id = NULL;
	}
	ARRAY_PUSH(&match->profile->symbols,
	           (struct symbol){ SYMBOL_THREAD, .name = string_pool_intern(match->profile->names, "all") });
}

void symbol_match_close(struct symbol_match *match)
{
	VECTOR_EACH (struct matched_module, module, &match->modules)
		key_map_free(&module->functions);
	vector_free_items(&match->modules);
	key_map_free(&match->modules_by_name);
	key_map_free(&match->symbols);
	key_map_free(&match->found);
	key_map_free(&match->frames);
	key_map_free(&match->nodes);
	key_map_free(&match->stacks);
	profile_release(match->profile);
}

/* Code without a name is known by its address, which means the same only in the same build. */
static void name_unnamed(const struct matched_module *module, const char *module_name, const char *own_name,
                         char name[NAME_SIZE])
{
	const char *offset = strrchr(own_name, '+');

	if (module->build_id && offset && *own_name != '[')
		snprintf(name, NAME_SIZE, "%.255s%.255s", module_name, offset);
	else if (is_binary(module))
		snprintf(name, NAME_SIZE, "[%.255s]", module_name);
	else
		snprintf(name, NAME_SIZE, "%s", own_name);
}

uint32_t symbol_match_find(struct symbol_match *match, const struct profile *profile, uint32_t module, uint32_t symbol)
{
	const struct symbol *own = &profile->symbols.items[symbol];
	const struct matched_module *matched = module_named(match, &profile->modules.items[module]);
	struct profile *common = match->profile;
	const char *module_name = common->modules.items[matched->common].name;
	char name[NAME_SIZE];

	if (own->kind == SYMBOL_UNNAMED)
		name_unnamed(matched, module_name, own->name, name);
	else if (own->kind <= SYMBOL_INLINED && symbol && strcmp(module_name, WAITING_MODULE) != 0)
		strip_suffix(own->name, name);
	else
		snprintf(name, sizeof name, "%s", symbol ? own->name : module_name);
	const char *pooled = string_pool_intern(common->names, name);
	uint64_t key = key_map_pair(matched->common, string_pool_id(pooled));
	uint32_t found = key_map_find(&match->symbols, key);

	if (found)
		return found;
	/* A function that one build inlines and the other does not is the same function. */
	ARRAY_PUSH(&common->symbols, (struct symbol){ own->kind == SYMBOL_INLINED ? SYMBOL_FUNCTION : own->kind, pooled,
	                                              .module = matched->common });
	return key_map_add(&match->symbols, key, common->symbols.count - 1);
}

static uint32_t enter(struct symbol_match *match, uint32_t caller, uint32_t symbol)
{
	struct profile *common = match->profile;
	uint32_t frame = key_map_find(&match->frames, symbol);

	if (!frame) {
		ARRAY_PUSH(&common->frames, (struct frame){ .symbol = symbol });
		frame = key_map_add(&match->frames, symbol, common->frames.count - 1);
	}
	uint32_t node = key_map_find(&match->nodes, key_map_pair(caller, frame));

	if (node)
		return node;
	ARRAY_PUSH(&common->nodes, (struct call_node){ caller, frame });
	return key_map_add(&match->nodes, key_map_pair(caller, frame), common->nodes.count - 1);
}

void symbol_match_add_stack(struct symbol_match *match, const struct profile *profile, const struct stack *stack,
                            double amount, bool is_old)
{
	const uint32_t all_threads = 1; /* The symbol that symbol_match_open() has added. */
	const struct frame *frames[MAX_STACK_FRAMES];
	struct profile *common = match->profile;
	size_t depth = profile_stack_frames(profile, stack, frames);
	uint32_t node = 0;

	/* Inlined functions become calls here, which can make a stack deeper than any may be. */
	for (size_t i = depth < MAX_STACK_DEPTH ? depth : MAX_STACK_DEPTH; i-- > 0;) {
		uint64_t key = mix_u64((uintptr_t)profile, frames[i]->symbol);
		uint32_t symbol = key_map_find(&match->found, key);

		if (!symbol)
			symbol = key_map_add(&match->found, key,
			                     symbol_match_find(match, profile,
			                                       profile->symbols.items[frames[i]->symbol].module,
			                                       frames[i]->symbol));
		node = enter(match, node, symbol);
	}
	uint32_t number = key_map_find(&match->stacks, node);

	if (!number) {
		ARRAY_PUSH(&common->stacks, (struct stack){ node, .thread = all_threads });
		number = key_map_add(&match->stacks, node, common->stacks.count - 1);
	}
	struct weights *weights = &common->stacks.items[number].weights;

	weights->samples += stack->weights.samples;
	*(is_old ? &weights->baseline : &weights->total) += amount;
}
