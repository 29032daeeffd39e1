#include "ui/screen/footer.h"

#include <string.h>

#include "src/base/text.h"
#include "ui/screen/screen_state.h"
#include "ui/screen/terminal/key_codes.h"

enum {
	MOST_ENTRIES = 32,
	ALWAYS_OFFERED = 2, /* Help and quit. */
	ENTRY_GAP = 2,
};

struct key_bar_entry {
	char keys[16];
	char label[48];
	int x, width;
};

struct key_bar {
	struct key_bar_entry entries[MOST_ENTRIES + ALWAYS_OFFERED];
	size_t count;
	int end; /* The column at which the next entry would start. */
};

/* Adds an entry for the keys up to the first comma, unless the first of them would not work now. */
static void offer(struct key_bar *bar, const struct view *view, const char *keys)
{
	struct key_bar_entry entry = { .x = bar->end };

	snprintf(entry.keys, sizeof entry.keys, "%.*s", (int)strcspn(keys, ","), keys);
	const struct action *action = keymap_find(view, key_codes_parse(entry.keys));

	if (!action || !action->name)
		return;
	const char *object = action->object ? action->object(view) : NULL;

	text_append(entry.label, sizeof entry.label, object ? "%s %s" : "%s", action->name, object);
	entry.width = text_width(entry.keys) + 1 + text_width(entry.label);
	bar->entries[bar->count++] = entry;
	bar->end += entry.width + ENTRY_GAP;
}

/* As many of the view's keys as leave room for help and quit. */
static void lay_out(struct key_bar *bar, const struct view *view)
{
	*bar = (struct key_bar){ .end = 1 };
	if (view->has_more_below)
		offer(bar, view, "PgDn");
	for (const char *keys = view->type->key_bar; keys && bar->count < MOST_ENTRIES; keys = strchr(keys, ',')) {
		keys += strspn(keys, ", ");
		offer(bar, view, keys);
	}
	for (size_t kept = bar->count;; kept--) {
		offer(bar, view, view->type->menu ? "F1" : "?");
		offer(bar, view, view->type->menu ? "F10" : "q");
		if (bar->end - ENTRY_GAP <= COLS || kept == 0)
			return;
		bar->count = kept - 1;
		bar->end = bar->entries[bar->count].x;
	}
}

void footer_draw(const struct view *view)
{
	const struct screen *screen = view->screen;
	struct key_bar bar;

	canvas_alert(&screen->canvas, screen->messages.text);
	curs_set(screen->prompt.answer != NULL);
	if (screen->prompt.answer) {
		prompt_draw(&screen->prompt, &screen->canvas);
		return;
	}
	lay_out(&bar, view);
	for (const struct key_bar_entry *entry = bar.entries; entry < bar.entries + bar.count; entry++) {
		int x = canvas_print(&screen->canvas, LINES - 1, entry->x, A_BOLD, "%s ", entry->keys);

		canvas_put(&screen->canvas, LINES - 1, x, A_NORMAL, entry->label);
	}
}

int footer_key_at(const struct view *view, int x)
{
	struct key_bar bar;

	lay_out(&bar, view);
	for (const struct key_bar_entry *entry = bar.entries; entry < bar.entries + bar.count; entry++) {
		/* Of a pair such as "[ ]", the label stands for the first key. */
		const char *second = key_codes_rest(entry->keys);

		if (x >= entry->x && x < entry->x + entry->width)
			return key_codes_parse(*second && x == entry->x + (second - entry->keys) ? second
			                                                                         : entry->keys);
	}
	return 0;
}
