#include "src/profile/analysis/analyser.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/perf/record_pool.h"
#include "src/profile/analysis/annotate.h"
#include "src/profile/analysis/hot_code.h"
#include "src/profile/analysis/late_names.h"
#include "src/profile/analysis/profile_builder.h"
#include "src/profile/analysis/stack_deltas.h"

enum {
	/* With more unread updates, the front end is stalled, and gets no more copies of the profile. */
	UNREAD_UPDATES = 4,
	/* With more intervals in its queue, the analyser is stuck, and further ones are dropped. */
	MAX_INTERVALS_DUE = 100,
	/* With more bytes of records in its queue, the analyser is behind, and further samples are packed. */
	PACKING_BYTES = 4 << 20,
	PREFETCHED_BYTES = 2 << 10,
	LATE_NAMES_POLL_MS = 100,
};

static const uint64_t join_timeout_ns = 2 * NS_PER_SECOND;

struct analyser_request {
	void (*run)(struct analyser *analyser, struct analyser_request *request); /* NULL ends the thread. */
	struct sampling sampling;
	struct vector records;
	struct snapshot *snapshot;
	struct wall_bounds bounds;
	struct call_spans spans;
	struct sampling_status status;
	struct update update;
	uint32_t symbol;
	struct task process;
	struct analyser_job *job;
};

struct analyser {
	struct mailbox *requests, *finished_jobs, *updates;
	struct analyser_setup setup;
	struct file_keeper *keeper;
	pthread_t thread;
	bool has_thread;
	atomic_bool is_quitting, stops_waiting;
	atomic_size_t backlog;
	atomic_uint publications_due, intervals_due, intervals_dropped;
	_Atomic uint64_t late_callers_ns;
	struct stack_bounds stack_bounds;
	struct stack_deltas packer; /* Only the collector thread touches it. */

	/* Only the analyser thread touches these. */
	struct dso_cache dso_cache;
	struct kallsyms kallsyms;
	struct profile_builder *builder;
	struct stack_deltas unpacker;
	struct late_names late_names;
	struct hot_code hot_code;
};

static void post(struct analyser *analyser, struct update update)
{
	mailbox_post(analyser->updates, alloc_copy(&update, sizeof update));
}

/* Another CPU may have written the records, and unwinding reads one word after another all over them. */
static void prefetch_after(const struct vector *records, size_t index)
{
	if (index + 2 >= records->count)
		return;
	const struct perf_record *next = records->items[index + 1];

	__builtin_prefetch(records->items[index + 2]);
	for (size_t at = 0; at < min_u64(next->bytes, PREFETCHED_BYTES); at += CACHE_LINE_BYTES)
		__builtin_prefetch((const char *)next + at);
}

static void add_records(struct analyser *analyser, struct analyser_request *request)
{
	size_t bytes = 0;

	VECTOR_EACH (struct perf_record, record, &request->records) {
		prefetch_after(&request->records, record_index);
		stack_deltas_unpack(&analyser->unpacker, record);
		if (!analyser->is_quitting)
			profile_builder_add(analyser->builder, record);
		bytes += record->bytes;
		record_pool_free(record);
	}
	analyser->backlog -= bytes;
	analyser->late_callers_ns = analyser->builder->late_callers.used_ns;
	vector_free(&request->records);
}

static void add_calls(struct analyser *analyser, struct analyser_request *request)
{
	call_filter_take_spans(&analyser->builder->calls, &analyser->builder->tree, &request->spans);
}

static void add_interval(struct analyser *analyser, struct analyser_request *request)
{
	analyser->intervals_due--;
	analyser->builder->tree.dropped += atomic_exchange(&analyser->intervals_dropped, 0);
	if (analyser->is_quitting)
		snapshot_release(request->snapshot);
	else
		wall_weights_add_interval(&analyser->builder->wall, request->snapshot, request->bounds);
}

static void post_profile(struct analyser *analyser, const struct sampling_status *status)
{
	struct vector due = { 0 };

	post(analyser,
	     (struct update){ UPDATE_PROFILE, .profile = profile_builder_publish(analyser->builder, status) });
	if (analyser->setup.posts_hot_code)
		hot_code_take_due(&analyser->hot_code, &analyser->builder->symbolizer, &due);
	VECTOR_EACH (struct annotation, annotation, &due)
		post(analyser, (struct update){ UPDATE_CODE, .code = annotation });
	vector_free(&due);
}

/* A profile whose sampling has ended is published again if it has got more names. */
static void publish_late_names(struct analyser *analyser)
{
	struct profile_builder *builder = analyser->builder;

	if (!builder || analyser->is_quitting || !late_names_have_come(&builder->tree))
		return;
	struct sampling_status status = builder->tree.profile->status;

	status.dropped -= builder->tree.dropped;
	if (status.end_ns && !status.is_running)
		post_profile(analyser, &status);
}

static void publish(struct analyser *analyser, struct analyser_request *request)
{
	const struct sampling_status *status = &request->status;
	bool can_wait = --analyser->publications_due > 1 || mailbox_backlog(analyser->updates) > UNREAD_UPDATES;

	if (!analyser->is_quitting && (!status->is_running || !can_wait))
		post_profile(analyser, status);
	if (!status->is_running && analyser->setup.awaits_names) {
		late_names_await(&analyser->late_names);
		publish_late_names(analyser);
	}
}

static void annotate(struct analyser *analyser, struct analyser_request *request)
{
	struct call_tree *tree = &analyser->builder->tree;

	if (analyser->is_quitting || tree->profile->sampling.id != request->sampling.id)
		return;
	struct annotation *annotation = annotate_symbol(&analyser->builder->symbolizer, request->symbol);

	if (analyser->setup.posts_hot_code)
		hot_code_note(&analyser->hot_code, annotation);
	post(analyser, (struct update){ UPDATE_CODE, .code = annotation });
}

static void ask_for_names(struct analyser *analyser, struct analyser_request *request)
{
	const struct task *process = &request->process;
	struct error err;

	if (analyser->is_quitting)
		return;
	char *message = runtime_ask_for_names(process->pid, process->start_ticks, &err)
	                        ? alloc_format("%s (%d) has written its perf map", process->name, process->pid)
	                        : alloc_format("%s (%d): %s", process->name, process->pid, err.message);

	post(analyser, (struct update){ UPDATE_REPLY, .message = message });
}

static void begin(struct analyser *analyser, struct analyser_request *request)
{
	hot_code_end_profile(&analyser->hot_code);
	profile_builder_close(analyser->builder);
	dso_cache_trim(&analyser->dso_cache);
	analyser->builder = profile_builder_open(&request->sampling, &analyser->dso_cache, &analyser->kallsyms);
	analyser->builder->stack_bounds = &analyser->stack_bounds;
}

static void forward(struct analyser *analyser, struct analyser_request *request)
{
	post(analyser, request->update);
}

static void run_job(struct analyser *analyser, struct analyser_request *request)
{
	if (!analyser->builder && dso_cache_is_crowded(&analyser->dso_cache))
		dso_cache_trim(&analyser->dso_cache);
	late_names_make_loads_wait(&analyser->late_names, true);
	if (!analyser->is_quitting)
		request->job->run(request->job, &analyser->dso_cache);
	late_names_make_loads_wait(&analyser->late_names, false);
	mailbox_post(analyser->finished_jobs, request->job);
}

static void allow_downloads(struct analyser *analyser, struct analyser_request *request)
{
	late_names_fetch(&analyser->late_names, true);
}

static void prepare_symbols(struct analyser *analyser)
{
	analyser->dso_cache = dso_cache_create();
	analyser->dso_cache.keeper = analyser->keeper;
	analyser->dso_cache.loading.reads_in_background = true;
	analyser->late_names =
		(struct late_names){ .dso_cache = &analyser->dso_cache,
		                     .updates = analyser->updates,
		                     .stops_waiting = &analyser->stops_waiting,
		                     .period_ns = (analyser->setup.awaits_names ? 5 : 1) * NS_PER_SECOND };
	if (analyser->setup.may_fetch)
		late_names_fetch(&analyser->late_names, false);
}

static void *analyse(void *argument)
{
	struct analyser *analyser = argument;
	struct pollfd wait = { .fd = mailbox_fd(analyser->requests), .events = POLLIN };

	pthread_setname_np(pthread_self(), "pfmtop-analyse");
	prepare_symbols(analyser);
	for (bool is_running = true; is_running;) {
		bool has_work = !analyser->is_quitting && late_names_follow(&analyser->late_names);

		publish_late_names(analyser);
		struct analyser_request *request = mailbox_take(analyser->requests);

		if (!request)
			poll(&wait, 1, has_work ? LATE_NAMES_POLL_MS : -1);
		else if (request->run)
			request->run(analyser, request);
		else
			is_running = false;
		free(request);
	}
	hot_code_end_profile(&analyser->hot_code);
	profile_builder_close(analyser->builder);
	kallsyms_free(&analyser->kallsyms);
	dso_cache_free(&analyser->dso_cache);
	return NULL;
}

static void send_request(struct analyser *analyser, const struct analyser_request *request)
{
	mailbox_post(analyser->requests, alloc_copy(request, sizeof *request));
}

struct analyser *analyser_create(struct mailbox *updates, struct analyser_setup setup)
{
	struct mailbox *requests = mailbox_create();
	struct mailbox *finished_jobs = requests ? mailbox_create() : NULL;

	if (!finished_jobs) {
		mailbox_destroy(requests);
		return NULL;
	}
	struct analyser *analyser = alloc_zeroed(1, sizeof *analyser);

	analyser->requests = requests;
	analyser->finished_jobs = finished_jobs;
	analyser->updates = updates;
	analyser->setup = setup;
	analyser->keeper = file_keeper_create();
	return analyser;
}

bool analyser_destroy(struct analyser *analyser)
{
	struct timespec deadline = clock_to_timespec(clock_read(CLOCK_REALTIME) + join_timeout_ns);

	if (!analyser)
		return true;
	if (analyser->has_thread) {
		analyser->is_quitting = analyser->stops_waiting = true;
		send_request(analyser, &(struct analyser_request){ .run = NULL });
		if (pthread_timedjoin_np(analyser->thread, NULL, &deadline) != 0)
			return false;
	}
	for (struct analyser_job *job; (job = mailbox_take(analyser->finished_jobs));)
		job->discard(job);
	file_keeper_destroy(analyser->keeper);
	mailbox_destroy(analyser->finished_jobs);
	mailbox_destroy(analyser->requests);
	stack_deltas_free(&analyser->packer);
	stack_deltas_free(&analyser->unpacker);
	free(analyser);
	return true;
}

static bool start_thread(struct analyser *analyser, struct error *err)
{
	int failure = analyser->has_thread ? 0 : pthread_create(&analyser->thread, NULL, analyse, analyser);

	analyser->has_thread = !failure;
	return !failure ||
	       error_set(err, "cannot start the thread that reads binaries (%s); raise ulimit -u", strerror(failure));
}

bool analyser_begin(struct analyser *analyser, const struct sampling *sampling, struct error *err)
{
	if (start_thread(analyser, err))
		send_request(analyser, &(struct analyser_request){ begin, .sampling = *sampling });
	return analyser->has_thread;
}

bool analyser_run(struct analyser *analyser, struct analyser_job *job, struct error *err)
{
	if (start_thread(analyser, err))
		send_request(analyser, &(struct analyser_request){ run_job, .job = job });
	else
		job->discard(job);
	return analyser->has_thread;
}

struct mailbox *analyser_finished_jobs(const struct analyser *analyser)
{
	return analyser->finished_jobs;
}

void analyser_feed(struct analyser *analyser, struct vector records)
{
	bool packs = analyser->backlog > PACKING_BYTES;
	size_t bytes = 0;

	VECTOR_EACH (struct perf_record, record, &records) {
		if (packs)
			records.items[record_index] = record = stack_deltas_pack(&analyser->packer, record);
		bytes += record->bytes;
	}
	analyser->backlog += bytes;
	if (records.count)
		send_request(analyser, &(struct analyser_request){ add_records, .records = records });
}

void analyser_feed_calls(struct analyser *analyser, const struct call_spans *spans)
{
	send_request(analyser, &(struct analyser_request){ add_calls, .spans = *spans });
}

void analyser_feed_interval(struct analyser *analyser, struct snapshot *snapshot, const struct wall_bounds *bounds)
{
	if (analyser->intervals_due >= MAX_INTERVALS_DUE) {
		analyser->intervals_dropped++;
		return;
	}
	analyser->intervals_due++;
	send_request(analyser, &(struct analyser_request){ add_interval, .snapshot = snapshot_retain(snapshot),
	                                                   .bounds = *bounds });
}

void analyser_publish(struct analyser *analyser, const struct sampling_status *status)
{
	if (status->is_running && analyser->publications_due > UNREAD_UPDATES)
		return;
	analyser->publications_due++;
	send_request(analyser, &(struct analyser_request){ publish, .status = *status });
}

void analyser_forward(struct analyser *analyser, struct update update)
{
	if (analyser->has_thread)
		send_request(analyser, &(struct analyser_request){ forward, .update = update });
	else
		post(analyser, update);
}

void analyser_ask_for_names(struct analyser *analyser, const struct task *process)
{
	send_request(analyser, &(struct analyser_request){ ask_for_names, .process = *process });
}

struct file_keeper *analyser_file_keeper(const struct analyser *analyser)
{
	return analyser->keeper;
}

void analyser_allow_downloads(struct analyser *analyser)
{
	send_request(analyser, &(struct analyser_request){ .run = allow_downloads });
}

void analyser_stop_waiting(struct analyser *analyser)
{
	analyser->stops_waiting = true;
}

const atomic_size_t *analyser_backlog(const struct analyser *analyser)
{
	return &analyser->backlog;
}

const struct stack_bounds *analyser_stack_bounds(const struct analyser *analyser)
{
	return &analyser->stack_bounds;
}

uint64_t analyser_late_callers_ns(const struct analyser *analyser)
{
	return analyser->late_callers_ns;
}

void analyser_annotate(struct analyser *analyser, unsigned sampling_id, uint32_t symbol)
{
	send_request(analyser, &(struct analyser_request){ annotate, .sampling.id = sampling_id, .symbol = symbol });
}
