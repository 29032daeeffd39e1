/* Joins a trigger to the tasks of a roster. The prober is then the watch's. */
#pragma once

#include "src/collect/tasks/process_table.h"

/* In place of the present one. Of the setup, the analyser, the mailbox and the wake must be given. */
bool probing_begin(struct process_table *roster, const struct call_request *request, struct prober_setup setup,
                   struct error *err);
void probing_end(struct context *watch);
/* Publishes the statistics and books the probes' cost. Call it before the budget's own interval ends. */
void probing_end_interval(struct process_table *roster);
/*
 * For while pfmtop is stopped. When the first returns, the target has no probes and is not held by them; that can take
 * tenths of a second with uprobes. The time until the second counts as not covered.
 */
void probing_suspend(struct context *watch);
void probing_resume(struct context *watch);
/* Takes the analyser's answers. False, with the reason, if the trigger has failed; it has then ended. */
bool probing_follow(struct context *watch, struct analyser *analyser, struct error *err);
