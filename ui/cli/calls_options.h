/* The options of pfmtop calls, and --every. */
#pragma once

#include "ui/cli/options.h"

bool calls_options_function(struct options *options, const char *argument, struct error *err);
bool calls_options_until(struct options *options, const char *argument, struct error *err);
bool calls_options_skip(struct options *options, const char *argument, struct error *err);
bool calls_options_limit(struct options *options, const char *argument, struct error *err);
bool calls_options_slower_than(struct options *options, const char *argument, struct error *err);
bool calls_options_summary(struct options *options, const char *argument, struct error *err);
bool calls_options_probe(struct options *options, const char *argument, struct error *err);
bool calls_options_every(struct options *options, const char *argument, struct error *err);

/* After the last option: checks how they go together. */
bool calls_options_finish(struct options *options, struct error *err);
