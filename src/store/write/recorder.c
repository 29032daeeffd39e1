#include "src/store/write/recorder.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/store/write/update_queue.h"

enum {
	MAX_UNWRITTEN_BYTES = 64 << 20
};

/* At most this much of the run is lost if pfmtop is killed. */
static const uint64_t commit_period_ns = 500 * NS_PER_MS;
static const uint64_t close_timeout_ns = 30 * NS_PER_SECOND;

/* Something for the recorder's thread to write: an update, a metric or a finding. UPDATE_END is the last job. */
struct write_job {
	struct update *update;
	struct metric_definition *definition;
	struct logged_finding *finding;
	uint64_t received_ns;
	size_t bytes;
};

struct recorder {
	struct source source; /* First, so that one pointer is both. */
	struct source *live;
	struct mailbox_listener listener;
	struct mailbox *jobs;
	pthread_t thread;
	bool has_thread;
	struct update_queue *queue; /* For the front end. */
	atomic_size_t unwritten_bytes;
	atomic_uint_least64_t dropped, unreported; /* Updates lost to a slow disk: all, and since the last notice. */
	atomic_bool has_failed; /* The sink is closed, and its failure no longer changes. */
	struct sink *sink;
};

static void post_job(struct recorder *recorder, struct write_job job)
{
	job.received_ns = clock_now();
	recorder->unwritten_bytes += job.bytes;
	mailbox_post(recorder->jobs, alloc_copy(&job, sizeof job));
}

void recorder_add_notice(struct recorder *recorder, const char *notice)
{
	post_job(recorder, (struct write_job){ .update = source_new_message(UPDATE_NOTICE, notice) });
}

void recorder_add_metric(struct recorder *recorder, const struct metric_definition *definition)
{
	post_job(recorder, (struct write_job){ .definition = alloc_copy(definition, sizeof *definition) });
}

void recorder_add_finding(struct recorder *recorder, const struct logged_finding *finding)
{
	if (!recorder->has_failed)
		post_job(recorder, (struct write_job){ .finding = alloc_copy(finding, sizeof *finding) });
}

unsigned recorder_segments(const struct recorder *recorder)
{
	return recorder->sink->segments;
}

static void record_gap(struct recorder *recorder)
{
	uint64_t count = atomic_exchange(&recorder->unreported, 0);
	struct error notice;

	if (count == 0)
		return;
	error_set(&notice,
	          "the recording lacks %" PRIu64
	          " intervals, profiles or batches of calls here, as the disk was too slow; "
	          "record on a faster one, or measure less",
	          count);
	recorder_add_notice(recorder, notice.message);
}

static void record(struct recorder *recorder, const struct update *update)
{
	enum update_kind kind = update->kind;

	if (kind == UPDATE_INSPECTION || kind == UPDATE_REPLY || kind == UPDATE_EVENTS_REFUSED || kind == UPDATE_END ||
	    recorder->has_failed)
		return;
	/* The other updates are few, and the meaning of later ones depends on them. */
	bool may_drop = update->snapshot || update->calls || (update->profile && update->profile->status.is_running) ||
	                (update->call_stats && update->call_stats->is_running);

	if (may_drop && recorder->unwritten_bytes > MAX_UNWRITTEN_BYTES) {
		recorder->unreported++;
		recorder->dropped++;
		return;
	}
	record_gap(recorder);
	post_job(recorder, (struct write_job){ source_copy_update(update), .bytes = source_update_bytes(update) });
}

static void receive_update(struct mailbox_listener *listener, void *update)
{
	struct recorder *recorder = (struct recorder *)((char *)listener - offsetof(struct recorder, listener));

	record(recorder, update);
	const struct annotation *code = ((struct update *)update)->code;

	if (code && code->is_unasked)
		source_free_update(update);
	else
		update_queue_post(recorder->queue, update);
}

struct mailbox_listener *recorder_listener(struct recorder *recorder)
{
	return &recorder->listener;
}

static void free_job(struct write_job *job)
{
	if (job->update)
		source_free_update(job->update);
	free(job->definition);
	free(job->finding);
	free(job);
}

/* Frees the job. False if it was the last. */
static bool run_job(struct recorder *recorder, struct write_job *job)
{
	bool is_last = job->update && job->update->kind == UPDATE_END;

	recorder->sink->write(recorder->sink,
	                      &(struct write_item){ job->update, job->definition, job->finding, job->received_ns });
	recorder->unwritten_bytes -= job->bytes;
	free_job(job);
	return !is_last;
}

/* Returns when it is due again. */
static uint64_t maintain_sink(struct recorder *recorder)
{
	struct error notice = { 0 };
	uint64_t due_ns = recorder->sink->maintain(recorder->sink, &notice);

	if (*notice.message)
		update_queue_post(recorder->queue, source_new_message(UPDATE_NOTICE, notice.message));
	return due_ns;
}

/* Closes the file at once, since the screen may stay open for a long time. */
static void fail(struct recorder *recorder)
{
	recorder->has_failed = true;
	recorder->sink->close(recorder->sink, false);
	update_queue_post(recorder->queue, source_new_message(UPDATE_FAILURE, recorder->sink->failure.message));
}

/* NULL if no job has come by the deadline. */
static struct write_job *await_job(struct recorder *recorder, uint64_t deadline_ns)
{
	struct pollfd wait = { .fd = mailbox_fd(recorder->jobs), .events = POLLIN };
	int timeout_ms = (int)(delta_u64(clock_now(), deadline_ns) / NS_PER_MS) + 1;

	return poll(&wait, 1, timeout_ms) > 0 ? mailbox_take(recorder->jobs) : NULL;
}

static bool is_sound(const struct sink *sink)
{
	return !*sink->failure.message;
}

static void *run_jobs(void *argument)
{
	struct recorder *recorder = argument;
	struct sink *sink = recorder->sink;
	uint64_t commit_ns = 0;
	uint64_t maintenance_ns = 0;
	bool is_in_transaction = false;

	pthread_setname_np(pthread_self(), "pfmtop-record");
	for (bool is_running = true; is_running && is_sound(sink);) {
		struct write_job *job =
			await_job(recorder, is_in_transaction ? min_u64(commit_ns, maintenance_ns) : maintenance_ns);

		is_in_transaction |= job != NULL;
		is_running = !job || run_job(recorder, job);
		if (is_in_transaction && is_running && is_sound(sink) &&
		    clock_now() < min_u64(commit_ns, maintenance_ns))
			continue;
		if (is_in_transaction) {
			commit_ns = clock_now() + commit_period_ns;
			sink->commit(sink);
			is_in_transaction = false;
		}
		maintenance_ns = maintain_sink(recorder);
	}
	if (is_sound(sink))
		sink->close(sink, false);
	else
		fail(recorder);
	return NULL;
}

static void free_recorder(struct recorder *recorder)
{
	for (struct write_job *job; recorder->jobs && (job = mailbox_take(recorder->jobs));)
		free_job(job);
	mailbox_destroy(recorder->jobs);
	update_queue_destroy(recorder->queue);
	free(recorder->sink);
	free(recorder);
}

void recorder_abandon(struct recorder *recorder)
{
	if (!recorder)
		return;
	recorder->sink->close(recorder->sink, true);
	free_recorder(recorder);
}

struct recorder *recorder_create(const struct sink_setup *setup, struct error *err)
{
	struct sink *sink = (retention_is_bounded(&setup->retention) ? folder_sink_open : file_sink_open)(setup, err);

	if (!sink)
		return NULL;
	struct recorder *recorder = alloc_zeroed(1, sizeof *recorder);

	recorder->sink = sink;
	recorder->listener.receive = receive_update;
	if ((recorder->jobs = mailbox_create()) && (recorder->queue = update_queue_create()))
		return recorder;
	error_set(err, "no descriptor is left for recording; raise ulimit -n");
	recorder_abandon(recorder);
	return NULL;
}

static struct update *take_update(struct source *source)
{
	return update_queue_take(((struct recorder *)source)->queue);
}

static void send_command(struct source *source, const struct command *command)
{
	struct source *live = ((struct recorder *)source)->live;

	live->send(live, command);
}

static void close_source(struct source *source)
{
	struct source *live = ((struct recorder *)source)->live;

	live->close(live);
}

static void suspend_source(struct source *source, bool is_suspended)
{
	struct source *live = ((struct recorder *)source)->live;

	live->suspend(live, is_suspended);
}

struct source *recorder_start(struct recorder *recorder, struct source *source)
{
	int failure = pthread_create(&recorder->thread, NULL, run_jobs, recorder);

	recorder->has_thread = !failure;
	if (failure) {
		error_set(&recorder->sink->failure, "cannot start the thread that records (%s); raise ulimit -u",
		          strerror(failure));
		fail(recorder);
	}
	recorder->live = source;
	recorder->source = (struct source){
		update_queue_fd(recorder->queue), take_update, send_command, close_source, .suspend = suspend_source,
		.abilities = source->abilities
	};
	return &recorder->source;
}

bool recorder_close(struct recorder *recorder, const struct outcome *outcome, struct error *err)
{
	struct timespec deadline = clock_to_timespec(clock_read(CLOCK_REALTIME) + close_timeout_ns);
	const struct sink *sink = recorder->sink;
	struct update end = { UPDATE_END, .outcome = *outcome };

	record_gap(recorder);
	post_job(recorder, (struct write_job){ .update = alloc_copy(&end, sizeof end) });
	if (recorder->has_thread && pthread_timedjoin_np(recorder->thread, NULL, &deadline) != 0)
		return error_set(err,
		                 "the end of the run is not in %s, as its disk does not answer; record on another one",
		                 sink->name);
	bool is_complete = is_sound(sink) && !sink->has_gaps && recorder->dropped == 0;

	*err = is_sound(sink) ? sink->remark : sink->failure;
	if (is_sound(sink) && recorder->dropped)
		error_set(err, "%s has gaps, as its disk was too slow; record on a faster one, or measure less",
		          sink->name);
	free_recorder(recorder);
	return is_complete;
}
