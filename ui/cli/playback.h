/* Sets a replay up: the command line over what the recording says of its run. */
#pragma once

#include "src/store/read/replay.h"
#include "ui/cli/setup.h"

struct playback {
	struct recording recording;
	struct recorded_events recorded;
	struct config_section usual; /* The run's own choices, where a live run has the config's. */
	struct replay_setup replay;
};

/* Completes the options and the setup. The playback must not move. Close it even after a failure. */
bool playback_open(struct playback *playback, struct options *options, struct setup *setup, bool on_screen,
                   struct error *err);
/* False once it has met damage. */
bool playback_is_sound(const struct playback *playback, struct error *err);
void playback_close(struct playback *playback);
