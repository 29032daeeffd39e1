/* Writes out the metrics that a formula uses, so that what is planned, recorded and evaluated has only events. */
#pragma once

#include "events/sets/choice.h"

#define IPC_METRIC "ipc"

struct metric_expansion {
	const struct choice *choice;
	/* An event goes before a metric of the same name. */
	bool (*is_event)(const void *context, const char *name);
	const void *context;
};

/*
 * Parses a metric's formula with the choice's other metrics written out, and gives that text too. An operand's column
 * is where the spec's own formula has it, or the metric that leads to it. An error has such a column.
 */
bool metric_expansion_parse(const struct metric_expansion *expansion, const struct spec *spec, struct formula *formula,
                            char text[FORMULA_SIZE], struct error *err);
/* Before a metric is taken out of a choice: writes it out in those of the user's own metrics that use it. */
void metric_expansion_inline(struct choice *choice, const struct spec *leaving);
