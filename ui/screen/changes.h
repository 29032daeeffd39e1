/* Changes what is counted and shown, while the run goes on. Each says how it went, and on failure changes nothing. */
#pragma once

#include "ui/screen/state.h"

/* `list` is as for -e. */
bool changes_add_events(struct screen *screen, const char *list);
/* NAME=FORMULA. On failure `*fault` is the column at fault, or 0. */
bool changes_add_metric(struct screen *screen, const char *definition, size_t *fault);
bool changes_use_set(struct screen *screen, const struct set *set);

/* Actions. */
void changes_drop_column(struct screen *screen, int key);
void changes_save(struct screen *screen, int key);

/* Tell it of each snapshot, and of each switch that the source refuses. */
void changes_confirm(struct screen *screen, const struct snapshot *snapshot);
void changes_undo(struct screen *screen, const struct update *refusal);
