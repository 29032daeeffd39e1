#include "ui/table/profile/summed_profile.h"

#include <limits.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/model/wall_profile.h"

enum {
	MAX_NODES = 1000000
};

/* Each map gives an index of the profile's table of that name, by a hash of the item's fields. */
struct summed_profile {
	struct profile *profile;
	struct key_map modules, symbols, frames, nodes, stacks;
};

/* The index of the item with this key in a table, to which the item is added if it is new. */
#define INTERN(summed, table, key, ...)                                                                                \
	({                                                                                                             \
		uint32_t index_ = key_map_find(&(summed)->table, key);                                                 \
		if (!index_) {                                                                                         \
			ARRAY_PUSH(&(summed)->profile->table, __VA_ARGS__);                                            \
			index_ = key_map_add(&(summed)->table, key, (summed)->profile->table.count - 1);               \
		}                                                                                                      \
		index_;                                                                                                \
	})

struct summed_profile *summed_profile_open(const struct task *focus)
{
	struct summed_profile *summed = alloc_zeroed(1, sizeof *summed);

	summed->profile = profile_create(&(struct sampling){ UINT_MAX, .wall = true, .polls_waits = true,
	                                                     .has_no_event = true, .focus = *focus });
	return summed;
}

void summed_profile_close(struct summed_profile *summed)
{
	if (!summed)
		return;
	key_map_free(&summed->modules);
	key_map_free(&summed->symbols);
	key_map_free(&summed->frames);
	key_map_free(&summed->nodes);
	key_map_free(&summed->stacks);
	profile_release(summed->profile);
	free(summed);
}

static uint32_t module_named(struct summed_profile *summed, const char *name)
{
	const char *pooled = string_pool_intern(summed->profile->names, name);
	const char *no_remark = summed->profile->modules.items[0].remark;

	return INTERN(summed, modules, string_pool_id(pooled), (struct profile_module){ pooled, .remark = no_remark });
}

/* The symbol's name need not be in the profile's pool. */
static uint32_t symbol_like(struct summed_profile *summed, struct symbol symbol)
{
	symbol.name = string_pool_intern(summed->profile->names, symbol.name ? symbol.name : "");
	uint64_t key = mix_u64(key_map_pair(symbol.module, string_pool_id(symbol.name)),
	                       key_map_pair(symbol.kind, (uint32_t)symbol.tid));

	return INTERN(summed, symbols, key, symbol);
}

/* The node for a frame under its caller's node. Inlined functions count as calls, since a replay cannot tell them. */
static uint32_t enter(struct summed_profile *summed, uint32_t caller, const struct wait_frame *named)
{
	const char *file = named->file ? string_pool_intern(summed->profile->names, named->file) : NULL;
	uint32_t symbol = symbol_like(
		summed, (struct symbol){ named->module ? SYMBOL_FUNCTION : SYMBOL_GAP, named->function,
	                                 .module = named->module ? module_named(summed, named->module) : 0 });
	uint64_t key = mix_u64(symbol, key_map_pair(file ? string_pool_id(file) : 0, named->line));
	uint32_t frame = INTERN(summed, frames, key, (struct frame){ symbol, .file = file, .line = named->line });

	return INTERN(summed, nodes, key_map_pair(caller, frame), (struct call_node){ caller, frame });
}

static void add_part(struct summed_profile *summed, uint32_t thread, const struct wall_part *part)
{
	const struct wait_stack *frames = part->wait->stack;
	char name[NAME_SIZE];
	const char *module = wall_profile_name_part(part, name);
	uint32_t node = 0;

	for (size_t i = frames && summed->nodes.count < MAX_NODES ? frames->depth : 0; i-- > 0;)
		node = enter(summed, node, &frames->frames[i]);
	node = enter(summed, node, &(struct wait_frame){ name, .module = module });
	uint32_t stack = INTERN(summed, stacks, key_map_pair(node, thread), (struct stack){ node, .thread = thread });

	wall_profile_add_part(summed->profile, stack, part);
}

static bool is_in_focus(const struct task *focus, const struct thread_sums *thread)
{
	if (focus->serial && focus->kind == ROW_THREAD)
		return thread->key.row == focus->serial;
	return !focus->serial || focus->kind != ROW_PROCESS || thread->key.process == focus->serial;
}

static void add_thread(struct summed_profile *summed, const struct thread_sums *thread)
{
	uint32_t symbol = symbol_like(summed, (struct symbol){ SYMBOL_THREAD, thread->name,
	                                                       module_named(summed, thread->process_name), thread->pid,
	                                                       thread->tid });

	for (size_t i = 0; i < thread->waits.count; i++) {
		const struct wait_sum *sum = &thread->waits.items[i];

		add_part(summed, symbol,
		         &(struct wall_part){ sum->wait, sum->object, sum->ns, (uint32_t)sum->readings,
		                              sum->is_estimate });
	}
}

struct profile *summed_profile_update(struct summed_profile *summed, const struct wait_sums *sums)
{
	struct profile *profile = summed->profile;

	profile_copy_progress(profile, &(struct profile){ .time = sums->end_time });
	for (size_t i = 0; i < profile->stacks.count; i++)
		profile->stacks.items[i].weights = (struct weights){ 0 };
	VECTOR_EACH (const struct thread_sums, thread, &sums->threads)
		if (is_in_focus(&profile->sampling.focus, thread))
			add_thread(summed, thread);
	for (size_t i = 0; i < profile->stacks.count; i++)
		profile->stacks.items[i].weights.recent = profile->stacks.items[i].weights.total;
	return profile_copy(profile);
}
