/*
 * One call told in full, the same on the screen and in a text report: how its time divides, its arguments, where it
 * spent the time, and who called it.
 */
#pragma once

#include "src/model/calls.h"
#include "ui/table/cell.h"

enum story_section {
	STORY_SPLIT,
	STORY_VALUES,
	STORY_PLACES,
	STORY_CALLERS,
};

struct story_line {
	enum story_section section;
	bool is_title;
	char *text;
	char *more; /* What the line has no room for, or why it says so little; or NULL. */
	bool is_gap; /* The line stands for what is not known, and `more` says why. */
	double share; /* For STORY_SPLIT: of the call's wall time. */
};

struct call_story {
	ARRAY(struct story_line) lines;
};

/* Long paths of functions are shortened, so that lines fit in `width` cells where they can. */
void call_story_tell(struct call_story *story, const struct call_request *request, const struct call *call, int width);
void call_story_free(struct call_story *story);

/* A stack's functions from the outermost in: as a list for JSON, or between semicolons. Borrows from the stack. */
struct cell call_story_read_stack(const struct call_stack *stack, bool as_list);
/* A list of objects, one for each place. Borrows from the detail. */
struct cell call_story_read_places(const struct call_detail *detail);
