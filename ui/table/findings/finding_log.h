/*
 * Judges a run as it goes, and tells of each finding from when it begins until it ends: for recordings, the timeline
 * and the HTML page. It keeps only the last seconds, and costs next to no CPU time while nothing is found.
 */
#pragma once

#include "src/model/source.h"
#include "src/model/strip.h"

struct finding_log;

/*
 * `tell` is called when a finding begins, when it gets clearly worse, once a minute while it lasts, and when it ends.
 * Each call has all that is known of the finding so far.
 */
struct finding_log *finding_log_open(void (*tell)(void *context, const struct logged_finding *finding), void *context);
/* Takes the snapshots and the profiles, and ignores other updates. A gap in time ends all findings. */
void finding_log_take_update(struct finding_log *log, const struct update *update);
/* Judges what is left, and ends the findings that still last. Accepts NULL. */
void finding_log_close(struct finding_log *log);
