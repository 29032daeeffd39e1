#include "src/store/write/recorder.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/store/write/db_file.h"
#include "src/store/write/update_queue.h"
#include "src/store/write/writer.h"

enum {
	MOST_UNWRITTEN_BYTES = 64 << 20
};

/* At most this much is lost if pfmtop is killed. */
static const uint64_t commit_period_ns = 500 * NS_PER_MS;
static const uint64_t patience_ns = 30 * NS_PER_SECOND;

/* One of the three. The outcome is the last. */
struct write_job {
	struct update *update;
	struct metric_definition *definition;
	struct outcome *outcome;
	uint64_t heard_ns;
	size_t bytes;
};

struct recorder {
	struct source source; /* First, so that a source is its `struct recorder`. */
	struct source *live;
	struct mailbox_listener listener;
	struct mailbox *letters;
	pthread_t thread;
	bool has_thread;
	struct update_queue *backlog; /* For the front end. */
	atomic_size_t unwritten_bytes;
	atomic_uint_least64_t unnoted, dropped; /* Updates that found no room: since the last notice, and in all. */
	atomic_bool has_failed; /* From then on the database's failure may be read. */
	struct writer scribe;
	struct db_file upkeep;
};

static void post(struct recorder *recorder, struct write_job letter)
{
	letter.heard_ns = clock_now();
	recorder->unwritten_bytes += letter.bytes;
	mailbox_post(recorder->letters, alloc_copy(&letter, sizeof letter));
}

void recorder_add_notice(struct recorder *recorder, const char *notice)
{
	struct update update = { UPDATE_NOTICE, .message = alloc_string(notice) };

	post(recorder, (struct write_job){ .update = alloc_copy(&update, sizeof update) });
}

void recorder_add_metric(struct recorder *recorder, const struct metric_definition *definition)
{
	post(recorder, (struct write_job){ .definition = alloc_copy(definition, sizeof *definition) });
}

static void note_gap(struct recorder *recorder)
{
	uint64_t count = atomic_exchange(&recorder->unnoted, 0);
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
	/* The others are few, and later ones rest on them. */
	bool can_go = update->snapshot || update->calls || (update->profile && update->profile->status.is_running) ||
	              (update->call_stats && update->call_stats->is_running);

	if (can_go && recorder->unwritten_bytes > MOST_UNWRITTEN_BYTES) {
		recorder->unnoted++;
		recorder->dropped++;
		return;
	}
	note_gap(recorder);
	post(recorder, (struct write_job){ source_copy_update(update), .bytes = source_update_bytes(update) });
}

static void hear(struct mailbox_listener *listener, void *update)
{
	struct recorder *recorder = (struct recorder *)((char *)listener - offsetof(struct recorder, listener));

	record(recorder, update);
	update_queue_post(recorder->backlog, update);
}

static void tell(struct recorder *recorder, enum update_kind kind, const char *message)
{
	struct update update = { kind, .message = alloc_string(message) };

	update_queue_post(recorder->backlog, alloc_copy(&update, sizeof update));
}

struct mailbox_listener *recorder_listener(struct recorder *recorder)
{
	return &recorder->listener;
}

static void free_letter(struct write_job *letter)
{
	if (letter->update)
		source_free_update(letter->update);
	free(letter->definition);
	free(letter->outcome);
	free(letter);
}

/* False after the last. */
static bool write_letter(struct recorder *recorder, struct write_job *letter)
{
	bool is_last = letter->outcome != NULL;

	if (letter->update)
		writer_add_update(&recorder->scribe, letter->update, letter->heard_ns);
	else if (letter->definition)
		writer_add_definition(&recorder->scribe, letter->definition);
	else
		writer_add_ending(&recorder->scribe, letter->outcome);
	recorder->unwritten_bytes -= letter->bytes;
	free_letter(letter);
	return !is_last;
}

static void keep_up(struct recorder *recorder)
{
	struct error notice = { 0 };

	db_file_run(&recorder->upkeep, &recorder->scribe.database, &notice);
	if (*notice.message)
		tell(recorder, UPDATE_NOTICE, notice.message);
}

/* Closes the file at once, since the screen may go on for long. */
static void fail(struct recorder *recorder)
{
	recorder->has_failed = true;
	writer_close(&recorder->scribe);
	tell(recorder, UPDATE_FAILURE, recorder->scribe.database.failure.message);
}

/* NULL if none has come by then. */
static struct write_job *await_letter(struct recorder *recorder, uint64_t deadline_ns)
{
	struct pollfd wait = { .fd = mailbox_fd(recorder->letters), .events = POLLIN };
	int timeout_ms = (int)(delta_u64(clock_now(), deadline_ns) / NS_PER_MS) + 1;

	return poll(&wait, 1, timeout_ms) > 0 ? mailbox_take(recorder->letters) : NULL;
}

static void *write_letters(void *argument)
{
	struct recorder *recorder = argument;
	struct database *database = &recorder->scribe.database;
	uint64_t commit_ns = 0;
	bool is_in_transaction = false;

	pthread_setname_np(pthread_self(), "pfmtop-record");
	for (bool goes_on = true; goes_on && database_ok(database);) {
		uint64_t upkeep_ns = recorder->upkeep.due_ns;
		struct write_job *letter =
			await_letter(recorder, is_in_transaction ? min_u64(commit_ns, upkeep_ns) : upkeep_ns);

		if (letter && !is_in_transaction)
			database_begin(database);
		is_in_transaction |= letter != NULL;
		goes_on = !letter || write_letter(recorder, letter);
		if (is_in_transaction && goes_on && database_ok(database) &&
		    clock_now() < min_u64(commit_ns, upkeep_ns))
			continue;
		if (is_in_transaction) {
			commit_ns = clock_now() + commit_period_ns;
			database_commit(database);
			is_in_transaction = false;
		}
		keep_up(recorder);
	}
	if (database_ok(database))
		writer_close(&recorder->scribe);
	else
		fail(recorder);
	return NULL;
}

static void free_recorder(struct recorder *recorder)
{
	for (struct write_job *letter; recorder->letters && (letter = mailbox_take(recorder->letters));)
		free_letter(letter);
	mailbox_destroy(recorder->letters);
	update_queue_destroy(recorder->backlog);
	free(recorder);
}

void recorder_abandon(struct recorder *recorder)
{
	if (!recorder)
		return;
	char *path = recorder->scribe.database.path ? alloc_string(recorder->scribe.database.path) : NULL;

	if (path)
		database_remove_sidecars(&recorder->scribe.database);
	writer_close(&recorder->scribe);
	if (path)
		unlink(path);
	free(path);
	free_recorder(recorder);
}

struct recorder *recorder_create(const char *path, const struct run_info *run, struct error *err)
{
	struct recorder *recorder = alloc_zeroed(1, sizeof *recorder);

	recorder->listener.receive = hear;
	if (writer_open(&recorder->scribe, path, run) && (recorder->letters = mailbox_create()) &&
	    (recorder->backlog = update_queue_create()))
		return recorder;
	*err = recorder->scribe.database.failure;
	if (!*err->message)
		error_set(err, "no descriptor is left for recording; raise ulimit -n");
	recorder_abandon(recorder);
	return NULL;
}

static struct update *take_update(struct source *source)
{
	return update_queue_take(((struct recorder *)source)->backlog);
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
	int failure = pthread_create(&recorder->thread, NULL, write_letters, recorder);

	recorder->has_thread = !failure;
	if (failure) {
		error_set(&recorder->scribe.database.failure,
		          "cannot start the thread that records (%s); raise ulimit -u", strerror(failure));
		fail(recorder);
	}
	recorder->live = source;
	recorder->source = (struct source){ update_queue_fd(recorder->backlog), take_update, send_command, close_source,
		                            .suspend = suspend_source };
	return &recorder->source;
}

bool recorder_close(struct recorder *recorder, const struct outcome *outcome, struct error *err)
{
	struct timespec deadline = clock_to_timespec(clock_read(CLOCK_REALTIME) + patience_ns);
	const struct database *database = &recorder->scribe.database;

	note_gap(recorder);
	post(recorder, (struct write_job){ .outcome = alloc_copy(outcome, sizeof *outcome) });
	if (recorder->has_thread && pthread_timedjoin_np(recorder->thread, NULL, &deadline) != 0)
		return error_set(err,
		                 "the end of the run is not in %s, as its disk does not answer; record on another one",
		                 database->name);
	bool is_whole = database_ok(database) && recorder->dropped == 0;

	*err = (struct error){ 0 };
	if (database->keeps_log)
		error_set(err,
		          "a query has kept the end of the recording in %s-wal; copy both files, or once it is done "
		          "run: sqlite3 FILE 'PRAGMA journal_mode = DELETE'",
		          database->name);
	if (!database_ok(database))
		*err = database->failure;
	else if (!is_whole)
		error_set(err, "%s has gaps, as its disk was too slow; record on a faster one, or measure less",
		          database->name);
	free_recorder(recorder);
	return is_whole;
}
