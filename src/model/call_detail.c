#include "src/model/call_detail.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"

enum {
	TYPICAL_TEXT_BYTES = 64 /* For the strings of one value. */
};

static size_t bytes_of_texts(const char *first, const char *second, const char *third)
{
	return strlen(first) + strlen(second) + strlen(third) + 3;
}

/* Copies a text to `*room`, and moves that past the copy. Making a text printable never lengthens it. */
static const char *keep_text(char **room, const char *text)
{
	char *copy = *room;

	text_copy_clean(copy, strlen(text) + 1, text);
	*room += strlen(text) + 1;
	return copy;
}

struct call_stack *call_detail_create_stack(const struct call_frame *frames, size_t depth)
{
	size_t bytes = sizeof(struct call_stack) + depth * sizeof *frames;

	for (size_t i = 0; i < depth; i++)
		bytes += bytes_of_texts(frames[i].function, frames[i].module, frames[i].file);
	struct call_stack *stack = alloc_zeroed(1, bytes);
	char *room = (char *)&stack->frames[depth];

	stack->depth = depth;
	for (size_t i = 0; i < depth; i++) {
		struct call_frame *frame = &stack->frames[i];

		*frame = frames[i];
		frame->function = keep_text(&room, frames[i].function);
		frame->module = keep_text(&room, frames[i].module);
		frame->file = keep_text(&room, frames[i].file);
		stack->hash = hash_u64(hash_u64(stack->hash, text_hash(frame->function)), text_hash(frame->module));
		stack->hash = hash_u64(hash_u64(stack->hash, text_hash(frame->file)), frame->line);
	}
	return call_detail_retain_stack(stack);
}

struct call_stack *call_detail_retain_stack(struct call_stack *stack)
{
	if (stack)
		atomic_fetch_add(&stack->references, 1);
	return stack;
}

void call_detail_release_stack(struct call_stack *stack)
{
	if (stack && atomic_fetch_sub(&stack->references, 1) == 1)
		free(stack);
}

struct call_detail *call_detail_retain(struct call_detail *detail)
{
	if (detail)
		atomic_fetch_add(&detail->references, 1);
	return detail;
}

void call_detail_release(struct call_detail *detail)
{
	if (!detail || atomic_fetch_sub(&detail->references, 1) > 1)
		return;
	if (detail->on_free)
		detail->on_free(detail);
	call_detail_release_stack(detail->stack);
	for (size_t i = 0; i < detail->places.count; i++)
		call_detail_release_stack(detail->places.items[i].stack);
	for (size_t i = 0; i < detail->values.count; i++)
		free((char *)detail->values.items[i].name); /* The type and the text are in the same allocation. */
	free(detail->places.items);
	free(detail->values.items);
	free(detail);
}

void call_detail_add_value(struct call_detail *detail, struct call_value value)
{
	char *room = alloc_zeroed(1, bytes_of_texts(value.name, value.type, value.text));

	value.name = keep_text(&room, value.name);
	value.type = keep_text(&room, value.type);
	value.text = keep_text(&room, value.text);
	ARRAY_PUSH(&detail->values, value);
}

size_t call_detail_bytes(const struct call_detail *detail)
{
	if (!detail)
		return 0;
	return sizeof *detail + (detail->places.capacity + detail->values.capacity) * sizeof(struct call_place) +
	       detail->values.count * TYPICAL_TEXT_BYTES;
}
