/*
 * Judges a run as it goes, and tells of each finding from when it begins until it ends: for recordings, the timeline
 * and the HTML page. It keeps only the last seconds, and costs next to no CPU time while nothing is found.
 *
 * A finding that returns soon after its end is told again under its old id, with a later end. The more often it has
 * returned, the longer the pause that is bridged in this way.
 */
#pragma once

#include "src/model/history.h"
#include "src/model/source.h"
#include "src/model/strip.h"

struct finding_log;
struct verdict;

/*
 * `tell` is called when a finding begins, when it gets clearly worse, once a minute while it lasts, and when it ends.
 * Each call has all that is known of the finding so far.
 */
struct finding_log *finding_log_open(void (*tell)(void *context, const struct logged_finding *finding), void *context);
/*
 * Takes the snapshots and the profiles, and ignores other updates. An interval is judged when the next one comes,
 * because its samples follow it. A gap in time ends all findings.
 */
void finding_log_take_update(struct finding_log *log, const struct update *update);
/*
 * In place of finding_log_take_update(), for a caller that keeps a history anyway. Call it after each snapshot has been
 * pushed. The history must outlive the log. If `ready` is not NULL and is of the right interval, it saves a verdict.
 */
void finding_log_follow(struct finding_log *log, const struct history *history, const struct verdict *ready);
/* Tells at once of each finding that has lasted longer than was last told. Accepts NULL. */
void finding_log_flush(struct finding_log *log);
/* Judges what is left, and ends the findings that still last. Accepts NULL. */
void finding_log_close(struct finding_log *log);
