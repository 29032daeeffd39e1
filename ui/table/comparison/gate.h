/* The gates of --fail-over, by which a comparison fails a build. */
#pragma once

#include "ui/table/comparison/compared_figures.h"

enum {
	GATE_LIMIT = 32,
	STATUS_OVER_LIMIT = 3,
};

struct gate {
	char figure[EVENT_NAME_SIZE]; /* As it was typed. */
	double share; /* With a minus sign, even at 0, it limits a fall and not a growth. */
};

struct gates {
	size_t count;
	struct gate items[GATE_LIMIT];
};

enum gate_result {
	GATE_PASSED,
	GATE_DOUBTFUL, /* The change is over the limit, but not beyond the noise. That passes. */
	GATE_FAILED,
	GATE_UNJUDGED, /* The figure or its noise is not known. That must not pass. */
};

/* Parses FIGURE=PERCENT. */
bool gate_add(struct gates *gates, const char *text, struct error *err);
/* The error for a gate whose figure is not among these. Returns false. */
bool gate_refuse(const struct gate *gate, const struct compared_figures *figures, struct error *err);
/* Unless the result is GATE_PASSED, `verdict` gets a sentence that says why. */
enum gate_result gate_check(const struct gate *gate, const struct figure_comparison *comparison, struct error *verdict);
