/*
 * --record: stands between a live source and the front end, and keeps every update in a sink. It writes on a thread of
 * its own and queues the updates for the front end, so that neither a slow disk nor a stalled terminal holds up the
 * other, or the measuring. The collector thread calls the listener; all else is for the main thread.
 */
#pragma once

#include "src/base/mailbox.h"
#include "src/store/write/sink.h"

struct recorder;

/* Creates the file or the folder, but starts no thread yet. NULL on failure. */
struct recorder *recorder_create(const struct sink_setup *setup, struct error *err);
/* Deletes what it has created and frees the recorder, for a run that did not begin. Accepts NULL. */
void recorder_abandon(struct recorder *recorder);

/* The live source must post each of its updates to this listener. */
struct mailbox_listener *recorder_listener(struct recorder *recorder);
/* Starts to write. Returns a source that delivers the live source's updates, and any trouble with the file. */
struct source *recorder_start(struct recorder *recorder, struct source *source);

/* These record what only the front end knows. */
void recorder_add_notice(struct recorder *recorder, const char *notice);
void recorder_add_metric(struct recorder *recorder, const struct metric_definition *definition);
void recorder_add_finding(struct recorder *recorder, const struct logged_finding *finding);
/* How many segments a flight recorder has begun in this run. */
unsigned recorder_segments(const struct recorder *recorder);

/*
 * Records how the run ended and frees the recorder; close the source first. Fails if the recording is incomplete.
 * After a success, `err` is empty or has a remark for the user.
 */
bool recorder_close(struct recorder *recorder, const struct outcome *outcome, struct error *err);
