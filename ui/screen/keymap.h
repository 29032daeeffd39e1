/*
 * What the keys do. Each view has tables of actions, and one row there is the whole feature: dispatch, the refusal of
 * a key that cannot work, the key bar, the help view, --help and the man page all read it.
 */
#pragma once

#include "src/model/source.h"

struct view;
struct view_type;

/* What an action needs: SOURCE_CAN_ bits, and NEEDS_PRESENT if it is refused while the past is shown. */
enum {
	NEEDS_NOTHING = 0,
	NEEDS_PRESENT = 1 << 16,
	NEEDS_COUNTING = NEEDS_PRESENT | SOURCE_CAN_COUNT,
	NEEDS_SAMPLING = NEEDS_PRESENT | SOURCE_CAN_SAMPLE,
	NEEDS_PROBES = NEEDS_PRESENT | SOURCE_CAN_PROBE,
	NEEDS_SIGNALS = NEEDS_PRESENT | SOURCE_CAN_SIGNAL,
};

struct action {
	const char *name; /* Its label in the key bar; or NULL if the key bar is never to offer it. */
	const char *keys; /* The keys' names, such as "Enter i" or "F9". */
	unsigned needs;
	const char *help;
	void (*run)(struct view *view, int key);
	bool (*applies)(const struct view *view); /* If set, the keys are bound only while it returns true. */
	const char *(*object)(const struct view *view); /* If set: words to follow the label in the key bar, or NULL. */
};

/* A word or a mark on the screen that the help view explains. */
struct help_term {
	const char *term, *help;
};

/* The actions of one view, or those that several views share. It is one section of the help. */
struct key_group {
	const char *title; /* Such as "In a profile". */
	const char *topic; /* For --help: the name of a command, or "tasks"; NULL if it concerns them
	                      all. */
	const struct action *actions; /* Ends with a NULL `run`. */
	const struct help_term *terms; /* Ends with a NULL `term`; or NULL. */
};

/* The groups of all views, each once, in the order for --help. NULL past the last. */
const struct key_group *keymap_group(size_t index);
/* The groups that work in one type of view, its own first. NULL past the last. */
const struct key_group *keymap_group_of(const struct view_type *type, size_t index);

/* Whether the source can do what the action needs, ignoring NEEDS_PRESENT. */
bool keymap_is_supported(const struct view *view, const struct action *action);
/* The action that the key would run now, or NULL if it would be refused or do nothing. */
const struct action *keymap_find(const struct view *view, int key);
/* Runs the key's action, or says why it cannot run. */
void keymap_dispatch(struct view *view, int key);
/* For an action whose needs depend on the selection. Returns whether they are met, and says why if they are not. */
bool keymap_require(const struct view *view, unsigned needs);
