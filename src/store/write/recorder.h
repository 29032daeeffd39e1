/*
 * --record: stands between a live source and the front end, and keeps every update in a file. It writes on a thread of
 * its own and queues the updates for the front end, so that neither a slow disk nor a stalled terminal holds up the
 * other, or the measuring. The collector thread calls the listener; all else is for the main thread.
 */
#pragma once

#include "src/base/mailbox.h"
#include "src/model/recorded_settings.h"
#include "src/model/source.h"

struct recorder;

/* Creates the file, but starts no thread yet. NULL on failure. */
struct recorder *recorder_create(const char *path, const struct recorded_settings *run, struct error *err);
/* Deletes the file and frees the recorder, for a run that did not begin. Accepts NULL. */
void recorder_abandon(struct recorder *recorder);

/* The live source must post each of its updates to this listener. */
struct mailbox_listener *recorder_listener(struct recorder *recorder);
/* Starts to write. Returns a source that delivers the live source's updates, and any trouble with the file. */
struct source *recorder_start(struct recorder *recorder, struct source *source);

/* These record what only the front end knows. */
void recorder_add_notice(struct recorder *recorder, const char *notice);
void recorder_add_metric(struct recorder *recorder, const struct metric_definition *definition);

/*
 * Records how the run ended and frees the recorder; close the source first. Fails if the recording is incomplete.
 * After a success, `err` is empty or has a remark for the user.
 */
bool recorder_close(struct recorder *recorder, const struct outcome *outcome, struct error *err);
