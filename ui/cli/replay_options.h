/* The options of recordings, of replays and of Prometheus' format, as rows of the table in options.c. */
#pragma once

#include "ui/cli/options.h"

bool replay_options_record(struct options *options, const char *argument, struct error *err);
bool replay_options_from(struct options *options, const char *argument, struct error *err);
bool replay_options_view(struct options *options, const char *argument, struct error *err);
bool replay_options_groups(struct options *options, const char *argument, struct error *err);

/* Checks them against each other and the rest. */
bool replay_options_finish(const struct options *options, struct error *err);
