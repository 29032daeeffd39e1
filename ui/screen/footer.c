#include "ui/screen/footer.h"

#include <string.h>

#include "src/base/text.h"
#include "ui/screen/actions.h"
#include "ui/screen/cells.h"

enum {
	MOST_OFFERS = 32,
	ALWAYS_OFFERED = 2,
	OFFER_GAP = 2
};

struct offer {
	const struct action *action;
	int x, key_length, width;
};

/* As many as fit, but always the last ones: help and quit. */
static size_t list_offers(const struct screen *screen, struct offer offers[MOST_OFFERS])
{
	size_t count = 0;
	int total = 1 - OFFER_GAP;

	for (const struct action *action = actions; action->run && count < MOST_OFFERS; action++) {
		if (!actions_is_offered(screen, action))
			continue;
		int key_length = (int)(strlen(action->keys) <= 3 ? strlen(action->keys) : strcspn(action->keys, " "));

		offers[count] = (struct offer){ action, 0, key_length, key_length + 1 + text_width(action->label) };
		total += offers[count++].width + OFFER_GAP;
	}
	for (; total > COLS && count > ALWAYS_OFFERED; count--) {
		struct offer *dropped = &offers[count - ALWAYS_OFFERED - 1];

		total -= dropped->width + OFFER_GAP;
		memmove(dropped, dropped + 1, ALWAYS_OFFERED * sizeof *dropped);
	}
	for (size_t i = 0; i < count; i++)
		offers[i].x = i ? offers[i - 1].x + offers[i - 1].width + OFFER_GAP : 1;
	return count;
}

static void draw_key_bar(const struct screen *screen)
{
	const struct canvas *canvas = &screen->canvas;
	struct offer offers[MOST_OFFERS];
	size_t count = list_offers(screen, offers);

	for (const struct offer *offer = offers; offer < offers + count; offer++) {
		int x = canvas_print(canvas, LINES - 1, offer->x, A_BOLD, "%.*s ", offer->key_length,
		                     offer->action->keys);

		canvas_put(canvas, LINES - 1, x, A_NORMAL, offer->action->label);
	}
}

static void draw_prompt(const struct screen *screen)
{
	const struct prompt *prompt = &screen->prompt;
	int start = canvas_print(&screen->canvas, LINES - 1, 1, A_BOLD, "%s ", prompt->question);
	int fault = prompt->fault ? (int)prompt->fault - 1 : 0;
	int hidden = start + text_width(prompt->text) + 1 - COLS;

	hidden = hidden < 0 ? 0 : prompt->fault && fault < hidden ? fault : hidden;
	int x = canvas_put(&screen->canvas, LINES - 1, start, A_NORMAL, prompt->text + text_fit(prompt->text, hidden));

	if (prompt->fault)
		mvchgat(LINES - 1, start + fault - hidden, 1, A_REVERSE, 0, NULL);
	move(LINES - 1, x);
}

static void draw_message(const struct screen *screen)
{
	struct vector lines = { 0 };

	canvas_wrap(screen->message, COLS - 2, 0, &lines);
	int y = LINES - 1 - (int)lines.count;

	VECTOR_EACH (const char, text, &lines) {
		canvas_fill(y, A_NORMAL);
		canvas_put(&screen->canvas, y++, 1, A_BOLD | screen->canvas.warning, text);
	}
	vector_free_items(&lines);
}

void footer_draw(const struct screen *screen)
{
	char explanation[1024];

	cells_explain(screen, explanation, sizeof explanation);
	if (*screen->message)
		draw_message(screen);
	else
		canvas_put(&screen->canvas, LINES - 2, 1, A_NORMAL, explanation);
	curs_set(screen->prompt.answer != NULL);
	if (screen->prompt.answer)
		draw_prompt(screen);
	else
		draw_key_bar(screen);
}

int footer_key_at(const struct screen *screen, int x)
{
	struct offer offers[MOST_OFFERS];
	size_t count = list_offers(screen, offers);

	for (const struct offer *offer = offers; offer < offers + count; offer++) {
		/* Of a pair such as "[ ]", the label stands for the first key. */
		bool is_on_second_key = offer->key_length == 3 && offer->action->keys[1] == ' ' && x == offer->x + 2;

		if (x >= offer->x && x < offer->x + offer->width)
			return offer->action->codes[is_on_second_key];
	}
	return 0;
}
