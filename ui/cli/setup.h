/*
 * What a run will measure and how it will be shown: the command line laid over the config, or over a recording, and
 * checked against this machine. A command fills it in with the steps below and hands it to monitor_run().
 */
#pragma once

#include "events/plan/plan.h"
#include "src/store/read/replay.h"
#include "ui/cli/config.h"
#include "ui/cli/options.h"
#include "ui/screen/screen.h"

struct setup {
	struct options *options;
	bool on_screen; /* The screen is opened. If false, a report is printed. */
	struct config config;
	const struct config_section *section; /* The preferences that the command line overrides. */
	const struct choice *default_choice; /* The events, unless the command line names some. */
	struct preferences preferences;
	struct task_settings settings;
	struct run_header header;
	struct resolver resolver; /* It also collects the notices of all the steps. */
	struct plan *plan; /* NULL for a printed profile, which counts nothing. */
	struct sampling sampling; /* Filled in only if the run starts with a profile. */
	bool is_sampling_optional; /* The profile only adds functions to waits or findings. */
	struct error unsampled; /* Why there is no such profile, and the remedy; or empty. */
	struct wait_request wait_request; /* Its id is 0 unless the run starts with waits. */
	struct call_request call_request; /* Its id is 0 unless the run starts with calls or slices. */

	/* The name of the view to open, unless `options->view` names the profile or the calls. */
	const char *first_view;
	const char *search_words; /* What the view of events or sets first searches for. */
	struct catalog_scope search_scope;

	struct replay_setup *replay; /* NULL for a live run. */
	const char *replay_path;
	struct event_list *first_events; /* Retained: what a replayed report begins with, unless -e or -S chooses. */
};

/* Whether -e or -S replaces the default events. */
bool setup_names_events(const struct setup *setup);

bool setup_load_config(struct setup *setup, struct error *err);
/* Lays the command line's preferences over those of the section. */
void setup_use_section(struct setup *setup, const struct config_section *section);
/* The first step of a live run: loads the config, checks that the target exists, and starts the resolver. */
bool setup_begin_live(struct setup *setup, struct error *err);
/* Plans the events to count, and sets the table of tasks up. */
bool setup_plan(struct setup *setup, struct error *err);
/* Asks for a thin profile of CPU time, which the run does without if it is refused. */
void setup_thin_profile(struct setup *setup);
/* The last step of a live run that makes a page or a trace: asks for what those show besides the view. */
void setup_document(struct setup *setup);
/* After setup_plan(): completes the request for calls, or for the slices of --every. */
bool setup_calls(struct setup *setup, struct error *err);
/* False, with the error, once a replay has met damage in its recording. */
bool setup_check_replay(const struct setup *setup, struct error *err);
/* Call it even after a step has failed. */
void setup_free(struct setup *setup);
