#include "src/profile/analysis/wait_frames.h"

#include <string.h>

#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/model/wall_profile.h"

enum {
	MAX_CACHED_STACKS = 200000,
};

void wait_frames_free(struct wait_frames *frames)
{
	key_map_free(&frames->named_frames);
	key_map_free(&frames->stacks);
}

/* Whether the profile's frame, with those that it is inlined into, has the names of these frames of a wait. */
static bool has_names(const struct profile *profile, uint32_t id, const struct wait_frame *first, size_t count)
{
	for (const struct wait_frame *wanted = first; wanted < first + count; wanted++) {
		const struct symbol *symbol = &profile->symbols.items[profile->frames.items[id].symbol];

		if (!id || strcmp(symbol->name, wanted->function) != 0 ||
		    strcmp(profile->modules.items[symbol->module].name, wanted->module) != 0)
			return false;
		id = profile->frames.items[id].inlined_into;
	}
	return !id;
}

static uint32_t frame_by_name(struct wait_frames *frames, const struct wait_frame *named, uint32_t inlined_into)
{
	struct call_tree *tree = frames->symbolizer->tree;
	const char *rest = text_after(named->function, named->module);
	bool is_unnamed = *named->function == '[' || (rest && text_after(rest, "+0x"));

	if (!call_tree_has_room(tree))
		return 0;
	struct frame frame = { call_tree_named_symbol(tree,
		                                      inlined_into ? SYMBOL_INLINED
		                                      : is_unnamed ? SYMBOL_UNNAMED
		                                                   : SYMBOL_FUNCTION,
		                                      named->function, call_tree_module_named(tree, named->module)),
		               inlined_into, named->file ? string_pool_intern(tree->profile->names, named->file) : NULL,
		               .line = named->line };
	uint64_t key = mix_u64(key_map_pair(frame.symbol, inlined_into),
	                       key_map_pair(frame.file ? string_pool_id(frame.file) : 0, frame.line));
	uint32_t found = key_map_find(&frames->named_frames, key);

	return found ? found : key_map_add(&frames->named_frames, key, call_tree_add_frame(tree, frame));
}

/* The frame for a real call, which is the last of `count` frames, and for the functions that are inlined into it. */
static uint32_t frame_of_call(struct wait_frames *frames, struct process_entry *process, const struct wait_frame *first,
                              size_t count)
{
	uint64_t address = first[count - 1].address;
	const struct mapping *mapping = process && address && !runtime_process_is_token(address)
	                                        ? maps_find_or_reload(&process->maps, address)
	                                        : NULL;
	uint32_t frame =
		mapping && mapping->mmap.executable ? symbolizer_user_frame(frames->symbolizer, process, address) : 0;

	if (has_names(frames->symbolizer->tree->profile, frame, first, count))
		return frame;
	/* Without samples, no record tells of an exec. */
	if (mapping && frames->symbolizer->tree->profile->sampling.has_no_event)
		process->maps.is_stale = true;
	frame = 0;
	while (count-- > 0 && (frame = frame_by_name(frames, &first[count], frame)))
		continue;
	return frame;
}

/* How many of the frames from `first` on belong to one real call. Without addresses, each counts as a call. */
static size_t frames_in_call(const struct wait_frame *first, size_t left)
{
	for (size_t i = 0; i < left && first[i].module; i++)
		if (first[i].address)
			return i + 1;
	return 1;
}

static uint32_t add_stack(struct wait_frames *frames, struct process_entry *process, uint32_t thread,
                          const struct wall_part *part)
{
	struct symbolizer *symbolizer = frames->symbolizer;
	const struct wait_stack *stack = part->wait->stack;
	uint32_t not_kept = symbolizer_gap(symbolizer, NOT_KEPT_NAME);
	uint32_t path[MAX_WAIT_FRAMES + 1];
	char name[NAME_SIZE];
	size_t depth = 1;
	const char *module = wall_profile_name_part(part, name);

	path[0] = symbolizer_named_frame(symbolizer, name, module);
	for (size_t i = 0, count = 0; stack && i < stack->depth && path[depth - 1]; i += count) {
		const struct wait_frame *first = &stack->frames[i];

		count = frames_in_call(first, stack->depth - i);
		path[depth++] = first->module ? frame_of_call(frames, process, first, count)
		                              : symbolizer_gap(symbolizer, CALLERS_NOT_FOUND_NAME);
	}
	if (!path[depth - 1])
		path[depth - 1] = not_kept;
	return call_tree_stack(symbolizer->tree, path, depth, not_kept, (struct stack){ .thread = thread });
}

void wait_frames_add(struct wait_frames *frames, struct process_entry *process, uint32_t thread,
                     const struct wall_part *part)
{
	struct call_tree *tree = frames->symbolizer->tree;
	uint64_t key = mix_u64(mix_u64(part->wait->hash, key_map_pair(thread, part->wait->kind)),
	                       (part->object ? text_hash(part->object) : 0) + (part->wait == wait_unread));
	uint32_t stack = key_map_find(&frames->stacks, key);

	if (frames->stacks.count > MAX_CACHED_STACKS)
		key_map_free(&frames->stacks);
	if (!stack && (stack = add_stack(frames, process, thread, part)))
		key_map_add(&frames->stacks, key, stack);
	tree->dropped += !stack;
	if (stack)
		wall_profile_add_part(tree->profile, stack, part);
}

void wait_frames_note_refusal(struct wait_frames *frames, const char *refusal)
{
	struct call_tree *tree = frames->symbolizer->tree;
	uint32_t module = refusal ? call_tree_label(tree, WAITING_MODULE) : 0;

	if (module)
		tree->profile->modules.items[module].remark = string_pool_intern(tree->profile->names, refusal);
}
