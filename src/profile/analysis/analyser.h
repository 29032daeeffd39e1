/* The thread that unwinds and names samples, and the only one that reads binaries. No call here waits for it. */
#pragma once

#include "src/base/mailbox.h"
#include "src/base/vector.h"
#include "src/model/source.h"

struct analyser;
struct dso_cache;

/* Other work that needs binaries. It is the first member of what it works on. */
struct analyser_job {
	void (*run)(struct analyser_job *job, struct dso_cache *dso_cache);
	void (*discard)(struct analyser_job *job);
};

/* It posts `struct update`s. The thread starts with the first request. NULL, with errno set, without a descriptor. */
struct analyser *analyser_create(struct mailbox *updates);
/*
 * Gives up what is not done. False if the thread is stuck, as on a file system that does not answer: it is then left
 * to itself, and the mailbox of updates must stay.
 */
bool analyser_destroy(struct analyser *analyser);

/* One thread makes all of these calls, and they take effect in order. */
bool analyser_begin(struct analyser *analyser, const struct sampling *sampling, struct error *err);
/* Takes over the traces, and leaves the vector empty. */
void analyser_feed(struct analyser *analyser, struct vector records);
void analyser_publish(struct analyser *analyser, const struct sampling_status *status);
/* Takes over the job, even if it fails. Once done, the job is in the mailbox of answers, for its taker to discard. */
bool analyser_run(struct analyser *analyser, struct analyser_job *job, struct error *err);
struct mailbox *analyser_finished_jobs(const struct analyser *analyser);
/* Posts an update once all before it is done. */
void analyser_forward(struct analyser *analyser, struct update update);

/* The memory of the traces that wait for it. */
const atomic_size_t *analyser_backlog(const struct analyser *analyser);
/* From any thread, once there has been a profile. */
void analyser_annotate(struct analyser *analyser, unsigned sampling_id, uint32_t symbol);
