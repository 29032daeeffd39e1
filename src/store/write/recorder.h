/* Keeps all that a live source delivers in a file, on a thread of its own, so that a slow disk holds nothing up. */
#pragma once

#include "src/base/mailbox.h"
#include "src/model/run_info.h"
#include "src/model/source.h"

struct recorder;

/* Creates the file, but starts no thread yet. NULL on failure. */
struct recorder *recorder_create(const char *path, const struct run_info *run, struct error *err);
/* Removes the file again, for a run that did not begin. Takes NULL. */
void recorder_abandon(struct recorder *recorder);

/* To be given each `struct update` that the source posts. The source then never sees its reader stall. */
struct mailbox_listener *recorder_listener(struct recorder *recorder);
/* Starts to write. The source that it returns delivers the same, and also tells of trouble with the file. */
struct source *recorder_start(struct recorder *recorder, struct source *source);

/* What the front end knows and the source does not. */
void recorder_add_notice(struct recorder *recorder, const char *notice);
void recorder_add_metric(struct recorder *recorder, const struct metric_definition *definition);

/* After the source is closed, with how the run ended. False if not everything is kept. Otherwise `err` is empty, or has
 * a remark. */
bool recorder_close(struct recorder *recorder, const struct outcome *outcome, struct error *err);
