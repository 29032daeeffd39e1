#include "ui/screen/view_stack.h"

#include <stdlib.h>

#include "src/base/alloc.h"

static struct view *open_view(struct screen *screen, const struct view_type *type, struct view *below)
{
	struct view *view = alloc_zeroed(1, type->size);

	view->type = type;
	view->screen = screen;
	view->below = below;
	if (type->open)
		type->open(view);
	return view;
}

/* Closes the views of a tab until `kept` is on top; with NULL, all of them. */
static void close_above(struct view_stack *stack, size_t tab, const struct view *kept)
{
	for (struct view *view; (view = stack->tabs.items[tab]) != kept; free(view)) {
		stack->tabs.items[tab] = view->below;
		if (view->type->close)
			view->type->close(view);
	}
}

void view_stack_init(struct view_stack *stack, struct screen *screen, const struct view_type *const *types)
{
	*stack = (struct view_stack){ .screen = screen };
	for (; *types; types++)
		if ((*types)->tab && (!(*types)->is_available || (*types)->is_available(screen)))
			vector_push(&stack->tabs, open_view(screen, *types, NULL));
}

void view_stack_free(struct view_stack *stack)
{
	for (size_t tab = 0; tab < stack->tabs.count; tab++)
		close_above(stack, tab, NULL);
	vector_free(&stack->tabs);
}

struct view *view_stack_top(const struct view_stack *stack)
{
	return stack->tabs.items[stack->current];
}

struct view *view_stack_root(struct view *view)
{
	while (view->below)
		view = view->below;
	return view;
}

void view_stack_show_position(struct view_stack *stack, size_t position)
{
	struct view *left = view_stack_top(stack);

	while (left->type->menu && left->below)
		left = left->below;
	close_above(stack, stack->current, left);
	if (left->type->menu && position != stack->current)
		left->opener = NULL;
	stack->current = position;
	if (view_stack_top(stack)->type->shows_measurements)
		stack->home = position;
}

struct view *view_stack_show_tab(struct view_stack *stack, const struct view_type *type)
{
	size_t position = 0;

	VECTOR_EACH (struct view, view, &stack->tabs)
		if (view_stack_root(view)->type == type)
			position = view_index;
	view_stack_show_position(stack, position);
	return view_stack_top(stack);
}

struct view *view_stack_push(struct view_stack *stack, const struct view_type *type)
{
	return stack->tabs.items[stack->current] = open_view(stack->screen, type, view_stack_top(stack));
}

struct view *view_stack_reopen_tab(struct view_stack *stack, const struct view_type *type)
{
	type = view_stack_root(view_stack_show_tab(stack, type))->type;
	close_above(stack, stack->current, NULL);
	return view_stack_push(stack, type);
}

struct view *view_stack_push_on_root(struct view_stack *stack, const struct view_type *type)
{
	close_above(stack, stack->current, view_stack_root(view_stack_top(stack)));
	return view_stack_push(stack, type);
}

void view_stack_pop(struct view_stack *stack)
{
	const struct view *view = view_stack_top(stack);

	if (view->below)
		close_above(stack, stack->current, view->below);
	else
		view_stack_show_tab(stack, view->opener);
}

void view_stack_take_update(struct view_stack *stack, const struct update *update)
{
	VECTOR_EACH (struct view, top, &stack->tabs)
		for (struct view *view = top; view; view = view->below)
			if (view->type->take_update)
				view->type->take_update(view, update);
}

void view_stack_sync(struct view_stack *stack)
{
	VECTOR_EACH (struct view, top, &stack->tabs) {
		struct view *kept = top;

		for (struct view *view = top; view; view = view->below)
			if (view->type->sync && !view->type->sync(view) && view->below)
				kept = view->below;
		close_above(stack, top_index, kept);
	}
}
