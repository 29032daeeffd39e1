/* Joins a trigger to the tasks of a roster. The prober is then the watch's. */
#pragma once

#include "src/live/roster.h"

/* In place of the present one. Of the setup, the analyser, the mailbox and the wake must be given. */
bool triggering_begin(struct roster *roster, const struct trigger *trigger, struct prober_setup setup,
                      struct error *err);
void triggering_end(struct watch *watch);
/* Publishes the statistics and books the probes' cost. Call it before the budget's own interval ends. */
void triggering_end_interval(struct roster *roster);
/*
 * For while pfmtop is stopped. When the first returns, the target has no probes and is not held by them; that can take
 * tenths of a second with uprobes. The time until the second counts as not covered.
 */
void triggering_suspend(struct watch *watch);
void triggering_resume(struct watch *watch);
/* Takes the analyser's answers. False, with the reason, if the trigger has failed; it has then ended. */
bool triggering_follow(struct watch *watch, struct analyser *analyser, struct error *err);
