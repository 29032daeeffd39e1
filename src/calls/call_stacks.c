#include "src/calls/call_stacks.h"

#include <string.h>

#include "src/base/u64.h"
#include "src/symbols/unwind/unwind.h"

enum {
	MAX_DEPTH = 128 /* In real calls. */
};

/* Frames of the call tree, from the innermost out. */
struct frame_list {
	size_t depth;
	uint32_t frames[MAX_DEPTH + 2];
};

/* The call that is being explained. */
struct explained_call {
	struct call_stacks *stacks;
	struct process_entry *process;
	struct call_evidence *evidence;
	uint32_t entry_frame; /* That of the measured function itself, even if it starts with inlined code. */
};

void call_stacks_open(struct call_stacks *stacks, struct dso_cache *dso_cache, bool are_spans)
{
	*stacks = (struct call_stacks){ are_spans, .symbolizer = { &stacks->tree, .dso_cache = dso_cache } };
	call_tree_open(&stacks->tree, &(struct sampling){ 0 });
}

void call_stacks_close(struct call_stacks *stacks)
{
	VECTOR_EACH (struct call_stack, stack, &stacks->made)
		call_detail_release_stack(stack);
	vector_free(&stacks->made);
	key_map_free(&stacks->numbers);
	symbolizer_free(&stacks->symbolizer);
	call_tree_close(&stacks->tree);
}

static const struct frame *frame_at(const struct call_stacks *stacks, uint32_t frame)
{
	return &stacks->tree.profile->frames.items[frame];
}

static uint32_t real_frame(const struct call_stacks *stacks, uint32_t frame)
{
	return (uint32_t)(profile_outermost(stacks->tree.profile, frame_at(stacks, frame)) - frame_at(stacks, 0));
}

/* Without `has_lines`, stacks through the same functions are one. Returns a borrowed stack. */
static struct call_stack *make_stack(struct call_stacks *stacks, const struct frame_list *list, bool has_lines)
{
	const struct profile *profile = stacks->tree.profile;
	struct call_frame frames[MAX_STACK_DEPTH];
	size_t first = MAX_STACK_DEPTH;
	uint64_t hash = has_lines;

	for (size_t i = 0; i < list->depth; i++) {
		for (uint32_t at = list->frames[i]; at && first > 0; at = frame_at(stacks, at)->inlined_into) {
			const struct frame *frame = frame_at(stacks, at);
			const struct symbol *symbol = &profile->symbols.items[frame->symbol];

			frames[--first] =
				(struct call_frame){ symbol->name,
				                     symbol->module ? profile->modules.items[symbol->module].name : "",
				                     has_lines && frame->file ? frame->file : "",
				                     has_lines ? frame->line : 0, symbol->kind == SYMBOL_GAP };
			hash = hash_u64(hash, key_map_pair(frames[first].line, frame->symbol));
		}
	}
	if (!key_map_find(&stacks->numbers, hash)) {
		vector_push(&stacks->made, call_detail_create_stack(&frames[first], MAX_STACK_DEPTH - first));
		key_map_add(&stacks->numbers, hash, stacks->made.count);
	}
	return stacks->made.items[key_map_find(&stacks->numbers, hash) - 1];
}

static void add_gap(const struct explained_call *call, struct frame_list *list)
{
	list->frames[list->depth++] = symbolizer_gap(&call->stacks->symbolizer, CALLERS_NOT_FOUND_NAME);
}

/* Adds the frames of a sample from the one at position `first` on. Returns whether they go out to the thread's start.
 */
static bool add_frames(const struct explained_call *call, const struct sample *sample, size_t first,
                       struct frame_list *list)
{
	struct callchain callchain;
	size_t i = first;

	unwind(&call->process->maps, sample, &callchain);
	for (; i < callchain.depth && list->depth < MAX_DEPTH; i++)
		list->frames[list->depth++] =
			symbolizer_user_frame(&call->stacks->symbolizer, call->process, callchain.addresses[i]);
	return i >= callchain.depth && callchain.completeness == STACK_COMPLETE;
}

/* Whether a frame is in the measured function, or in a part that the compiler has moved out of it, as in f.cold. */
static bool is_in_function(const struct explained_call *call, uint32_t frame)
{
	const struct symbol *symbols = call->stacks->tree.profile->symbols.items;
	const char *function = symbols[frame_at(call->stacks, call->entry_frame)->symbol].name;
	const char *name = symbols[frame_at(call->stacks, real_frame(call->stacks, frame))->symbol].name;
	size_t length = strlen(function);

	return strncmp(name, function, length) == 0 && (!name[length] || strchr(". ", name[length]));
}

/*
 * Lists the frames of a sample inside the call, out to the measured function. Returns whether that was reached. To tell
 * this call from the other calls of a recursion, the copy of the stack is cut after its return address.
 */
static bool find_inner_frames(const struct explained_call *call, const struct sample *sample, struct frame_list *list)
{
	uint64_t end = call->evidence->stack_pointer + FRAME_RECORD_IS_ON_TOP * sizeof(uint64_t);
	struct sample inner = *sample;

	inner.stack_bytes = min_u64(sample->stack_bytes,
	                            max_u64(delta_u64(sample->registers.values[REGISTER_SP], end), sizeof(uint64_t)));
	list->depth = 0;
	add_frames(call, &inner, 0, list);
	if (list->depth >= 2 && is_in_function(call, list->frames[list->depth - 2]))
		list->depth--;
	return list->depth > 0 && is_in_function(call, list->frames[list->depth - 1]);
}

static void add_place(const struct explained_call *call, const struct sighting *sighting)
{
	struct call_detail *detail = &call->evidence->detail;
	const struct sample *sample = &sighting->copy->record->sample;
	struct frame_list list = { 0 };

	if (call->stacks->are_spans ? !add_frames(call, sample, 0, &list) : !find_inner_frames(call, sample, &list))
		add_gap(call, &list);
	if (sample->in_kernel && !sighting->is_blocked) {
		memmove(&list.frames[1], list.frames, list.depth++ * sizeof *list.frames);
		list.frames[0] = symbolizer_named_frame(&call->stacks->symbolizer, KERNEL_NAME, KERNEL_NAME);
	}
	struct call_stack *stack = make_stack(call->stacks, &list, sighting->is_blocked);
	size_t at = 0;

	while (at < detail->places.count && detail->places.items[at].stack != stack)
		at++;
	if (at == detail->places.count)
		ARRAY_PUSH(&detail->places,
		           (struct call_place){ call_detail_retain_stack(stack), .is_blocked = sighting->is_blocked });
	detail->places.items[at].ns += sighting->ns;
	detail->places.items[at].count += sighting->count;
	detail->places.items[at].is_estimate |= sighting->is_estimate;
}

/* Makes the callers in a copy the best ones, if it has more of them. Returns whether it has them all. */
static bool try_callers(const struct explained_call *call, const struct stack_copy *copy, bool is_at_entry,
                        struct frame_list *best)
{
	struct frame_list list = { .depth = 1 };

	if (!copy || (!is_at_entry && !find_inner_frames(call, &copy->record->sample, &list)))
		return false;
	size_t inner_depth = is_at_entry && call->evidence->begins_in_caller ? 0 : list.depth;

	list.frames[0] = call->entry_frame;
	list.depth = 1;
	bool is_complete = add_frames(call, &copy->record->sample, inner_depth, &list);

	if (is_complete || list.depth > best->depth)
		*best = list;
	return is_complete;
}

/* The copy at the entry has the callers. Without one, any copy from inside the call has them too. */
static void find_callers(const struct explained_call *call)
{
	struct call_evidence *evidence = call->evidence;
	struct frame_list best = { 0 };
	bool is_complete = try_callers(call, evidence->entry ? evidence->entry : evidence->arguments, true, &best);

	/* The blocked ones come last, and their copies are the largest. */
	for (size_t i = evidence->sightings.count; !is_complete && !call->stacks->are_spans && i-- > 0;) {
		is_complete = try_callers(call, evidence->sightings.items[i].copy, false, &best);
		if (evidence->entry)
			break;
	}
	if (best.depth && !is_complete)
		add_gap(call, &best);
	if (best.depth)
		evidence->detail.stack = call_detail_retain_stack(make_stack(call->stacks, &best, true));
}

static int longest_first(const void *first, const void *second)
{
	return ORDER(((const struct call_place *)second)->ns, ((const struct call_place *)first)->ns);
}

void call_stacks_explain(struct call_stacks *stacks, struct process_entry *process, struct call_evidence *evidence)
{
	uint64_t entry = evidence->code->functions[evidence->function].entry;
	struct explained_call call = { stacks, process, evidence,
		                       real_frame(stacks, symbolizer_user_frame(&stacks->symbolizer, process, entry)) };

	if (!call.entry_frame)
		return;
	find_callers(&call);
	for (size_t i = 0; i < evidence->sightings.count; i++)
		add_place(&call, &evidence->sightings.items[i]);
	ARRAY_SORT(&evidence->detail.places, longest_first);
}
