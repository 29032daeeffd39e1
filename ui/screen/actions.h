/* What the keys do. Dispatch, the key bar, the help view, --help and the man page all read this one table. */
#pragma once

#include <stdbool.h>

struct screen;

enum action_source {
	ON_ANY_SOURCE,
	ONLY_LIVE,
	ONLY_IN_PRESENT, /* Live, and not while the past is shown: it acts on the tasks, or on how they are measured. */
	ONLY_IN_REPLAY,
};

struct action {
	int codes[4]; /* As keys.h has them; 0 ends a shorter list. */
	unsigned views; /* A bit for each view_id in which it works. */
	void (*run)(struct screen *screen, int key);
	const char *keys; /* As people read them. The first word goes in the key bar. */
	const char *help; /* NULL if another row's help covers it. */
	const char *label; /* For the key bar; or NULL. */
	unsigned unlabelled_views; /* Where the key bar leaves it out although it works. */
	bool only_from_profile; /* In a view that was opened from one of the profile. */
	enum action_source source;
};

/* In the order of the key bar. Ends with a NULL `run`. */
extern const struct action actions[];

/* Runs the action that has this key in the present view, if any. */
void actions_dispatch(struct screen *screen, int key);
bool actions_suits_source(const struct screen *screen, const struct action *action);
/* Whether the key bar should offer the action now. */
bool actions_is_offered(const struct screen *screen, const struct action *action);
