/* The real screen over a source that only notes its commands. Curses draws to /dev/null. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "ui/screen/footer.h"
#include "ui/screen/header.h"
#include "ui/screen/terminal/key_codes.h"
#include "ui/screen/views/views.h"

#include "tests/unit/unit.h"
#include "tests/unit/unit_curses.h"

enum {
	LIVE = SOURCE_CAN_COUNT | SOURCE_CAN_SAMPLE | SOURCE_CAN_PROBE | SOURCE_CAN_INSPECT | SOURCE_CAN_SIGNAL,
	REPLAY = SOURCE_CAN_SEEK,
	WIDEST = 300,
};

static struct screen *screen;
static struct screen_setup setup;
static struct command last_command;
static unsigned commands;
static uint64_t seconds;

static void note_command(struct source *source, const struct command *command)
{
	last_command = *command;
	commands++;
}

static void draw(void)
{
	struct view *view = screen_state_prepare(screen);

	erase();
	header_draw(view);
	view->type->draw(view);
	footer_draw(view);
}

/* With a `sampling_id`, the run begins in the profile. */
static void start(unsigned abilities, unsigned sampling_id)
{
	static struct recording_extent extent = { .intervals = 1000 };
	static struct source source = { .send = note_command, .extent = &extent };
	static struct run_header origin;
	static struct resolver resolver;
	static struct target target;
	static struct vector sets;
	struct plan *plan = alloc_zeroed(1, sizeof *plan);

	plan->events = event_list_create();
	source.abilities = abilities;
	setup = (struct screen_setup){ &source,
		                       &origin,
		                       &resolver,
		                       &sets,
		                       &target,
		                       plan,
		                       .settings = { .metrics = &plan->metrics, .sort = "cpu_pct" },
		                       .first_view = sampling_id ? "profile" : NULL,
		                       .sampling.id = sampling_id };
	resize_term(24, 80);
	screen = screen_state_create(&setup);
	commands = 0;
	seconds = 0;
	draw();
}

static int stop(void **state)
{
	screen_state_free(screen);
	return 0;
}
