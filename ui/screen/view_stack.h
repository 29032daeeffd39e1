/* The open views. Each tab is a stack of them: drilling in pushes a view, Esc pops it, and Tab changes stacks. */
#pragma once

#include "src/base/vector.h"
#include "ui/screen/view.h"

struct view_stack {
	struct screen *screen;
	struct vector tabs; /* The top view of each tab, from left to right. */
	size_t current;
	size_t home; /* The tab that the help is about: the last shown that has measurements, or that asked for help. */
};

/* Opens a tab for each of the types that has one in this run, and shows the first. The list ends with NULL. */
void view_stack_init(struct view_stack *stack, struct screen *screen, const struct view_type *const *types);
void view_stack_free(struct view_stack *stack);

/* The view that is shown. */
struct view *view_stack_top(const struct view_stack *stack);
/* The first view of the tab that `view` is in. */
struct view *view_stack_root(struct view *view);

/*
 * The functions from here on may free any view, even the one whose action calls them. A tab is given by the type of its
 * first view, or NULL for the first tab. The view that is returned is the one then shown.
 */

/*
 * Shows a tab as it was left. Menus on top of the tab that is being left are closed. If that tab is itself a menu, it
 * stays, but Esc no longer returns from it to the tab that opened it.
 */
struct view *view_stack_show_tab(struct view_stack *stack, const struct view_type *type);
void view_stack_show_position(struct view_stack *stack, size_t position);
/* Closes all the views of a tab, and shows it with a new first view. */
struct view *view_stack_reopen_tab(struct view_stack *stack, const struct view_type *type);

struct view *view_stack_push(struct view_stack *stack, const struct view_type *type);
/* Like view_stack_push(), but first closes everything above the first view of the tab. */
struct view *view_stack_push_on_root(struct view_stack *stack, const struct view_type *type);
/*
 * Closes the shown view. If that is its tab's first view, it stays open, and the tab that opened it is shown instead.
 */
void view_stack_pop(struct view_stack *stack);

/*
 * These call take_update() or sync() of every open view. If sync() returns false, that view and those above it are
 * closed, unless it is its tab's first.
 */
void view_stack_take_update(struct view_stack *stack, const struct update *update);
void view_stack_sync(struct view_stack *stack);
