/*
 * The analyser thread, which unwinds and symbolizes samples and publishes profiles. It reads the target's binaries for
 * them, so a slow file system holds up nothing else. The functions here queue a request for it, and none but
 * analyser_destroy() waits. It lives as long as the live source.
 */
#pragma once

#include "src/base/mailbox.h"
#include "src/base/vector.h"
#include "src/model/source.h"

struct analyser;
struct call_spans;
struct dso_cache;
struct file_keeper;
struct stack_bounds;
struct wall_bounds;

/* Other work that needs binaries, such as finding where to put probes. Embed it as the first member of its data. */
struct analyser_job {
	void (*run)(struct analyser_job *job, struct dso_cache *dso_cache);
	void (*discard)(struct analyser_job *job);
};

/* What the analyser does besides publishing profiles. */
struct analyser_setup {
	bool may_fetch; /* It downloads missing debug files from the start. */
	/* The front end prints a profile once, so the end of a profile waits for names that are still to come. */
	bool awaits_names;
	bool posts_hot_code; /* The run is recorded, so the hottest functions get an UPDATE_CODE unasked. */
};

/*
 * The analyser posts `struct update`s to `updates`. Its thread starts with the first request. NULL, with errno set, if
 * no descriptor is left.
 */
struct analyser *analyser_create(struct mailbox *updates, struct analyser_setup setup);
/*
 * Drops the requests that are not done. False if the thread is stuck, as on a file system that does not answer: it is
 * then abandoned, and the mailbox of updates must not be freed.
 */
bool analyser_destroy(struct analyser *analyser);

/* Begins a new profile. Only the collector thread may make this call and the next seven; they take effect in order. */
bool analyser_begin(struct analyser *analyser, const struct sampling *sampling, struct error *err);
/* Takes over the vector and its records, which must be in the order of time. */
void analyser_feed(struct analyser *analyser, struct vector records);
/* Tells a profile with `during` of the calls, and takes over the arrays. */
void analyser_feed_calls(struct analyser *analyser, const struct call_spans *spans);
/*
 * Adds an interval's wall time to a profile that polls waits, and retains the snapshot. The rest of
 * the interval's samples may follow, up to the next analyser_publish().
 */
void analyser_feed_interval(struct analyser *analyser, struct snapshot *snapshot, const struct wall_bounds *bounds);
/* Asks for an UPDATE_PROFILE. It is skipped if the analyser or the front end is behind, unless it is the final one. */
void analyser_publish(struct analyser *analyser, const struct sampling_status *status);
/*
 * Queues a job and takes it over, even on failure. The finished job is posted to analyser_finished_jobs(), whose reader
 * must discard it.
 */
bool analyser_run(struct analyser *analyser, struct analyser_job *job, struct error *err);
struct mailbox *analyser_finished_jobs(const struct analyser *analyser);
/* Posts an update once all earlier requests are done. */
void analyser_forward(struct analyser *analyser, struct update update);

/* Has the runtime of a process write its perf map, and posts an UPDATE_REPLY. Call it once there has been a profile. */
void analyser_ask_for_names(struct analyser *analyser, const struct task *process);
/* The keeper whose files the analyser uses. Only the collector thread may add to it. */
struct file_keeper *analyser_file_keeper(const struct analyser *analyser);
/* Downloads the missing debug files from now on. Any thread may call it, once there has been a profile. */
void analyser_allow_downloads(struct analyser *analyser);
/* From now on no request waits for a download, or for DWARF that is being read. Any thread may call it. */
void analyser_stop_waiting(struct analyser *analyser);

/* The bytes of the records that wait to be analysed. */
const atomic_size_t *analyser_backlog(const struct analyser *analyser);
/* What the analyser has learnt about the threads' stacks. */
const struct stack_bounds *analyser_stack_bounds(const struct analyser *analyser);
/* The time of the last sample whose callers had to be read from the target, and so should have come sooner; or 0. */
uint64_t analyser_late_callers_ns(const struct analyser *analyser);
/* Asks for an UPDATE_CODE with a symbol's annotation. Any thread may call it, once there has been a profile. */
void analyser_annotate(struct analyser *analyser, unsigned sampling_id, uint32_t symbol);
