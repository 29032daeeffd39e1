/* What a run is to measure and how it is to be shown: the command line over the config, checked by trials. */
#pragma once

#include "events/plan/plan.h"
#include "ui/cli/config.h"
#include "ui/cli/options.h"

struct setup {
	struct config config;
	const struct config_section *section; /* Whose preferences apply. */
	const struct choice *usual_choice; /* Unless the command line names events. */
	struct run_header origin;
	enum run_view view;
	struct profile_query query;
	const char *function; /* Or NULL. */
	struct resolver resolver;
	struct plan *plan;
	struct preferences preferences;
	struct task_settings settings;
	struct call_request request; /* Its id is 0 if there is none. */
	struct sampling sampling; /* Complete only for pfmtop profile. */
	/* In a replay, either the command line has chosen the events, or a report begins with these, which are
	 * retained. */
	bool selects_events;
	struct event_list *first_events;
};

bool setup_names_events(const struct options *options);

/* As far as the config and, for a live run, the resolver. Free the setup even after a failure. */
bool setup_begin(struct setup *setup, const struct options *options, bool on_screen, struct error *err);
/* The rest. All notices end up with the resolver. */
bool setup_plan(struct setup *setup, const struct options *options, struct error *err);
/* For pfmtop profile. */
bool setup_sampling(struct setup *setup, const struct options *options, bool on_screen, struct error *err);
/* After the plan, if the options ask for calls or slices. */
bool setup_trigger(struct setup *setup, const struct options *options, bool on_screen, struct error *err);
void setup_free(struct setup *setup);
