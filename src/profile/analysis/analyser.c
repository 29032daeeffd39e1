#include "src/profile/analysis/analyser.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/profile/analysis/annotate.h"
#include "src/profile/analysis/profile_builder.h"

enum {
	UNREAD_UPDATES = 4 /* With this many, the reader is not looking, and gets no more copies of the profile. */
};

static const uint64_t patience_ns = 2 * NS_PER_SECOND;

enum errand_kind {
	ERRAND_BEGIN,
	ERRAND_FEED,
	ERRAND_PUBLISH,
	ERRAND_FORWARD,
	ERRAND_READ_CODE,
	ERRAND_JOB,
	ERRAND_QUIT,
};

struct errand {
	enum errand_kind kind;
	struct sampling sampling;
	struct vector traces;
	struct sampling_status status;
	struct update update;
	uint32_t symbol;
	struct analyser_job *job;
};

struct analyser {
	struct mailbox *errands, *answers, *updates;
	pthread_t thread;
	bool has_thread;
	atomic_bool is_quitting;
	atomic_size_t backlog;
	atomic_uint publications_due;

	/* The thread's own. */
	struct dso_cache library;
	struct kallsyms kallsyms;
	struct profile_builder *analysis;
};

static void post(struct analyser *analyser, struct update update)
{
	mailbox_post(analyser->updates, alloc_copy(&update, sizeof update));
}

static void digest(struct analyser *analyser, struct vector *traces)
{
	VECTOR_EACH (struct perf_record, trace, traces) {
		if (!analyser->is_quitting)
			profile_builder_take(analyser->analysis, trace);
		analyser->backlog -= trace->bytes;
		free(trace);
	}
	vector_free(traces);
}

static void publish(struct analyser *analyser, const struct sampling_status *status)
{
	bool can_wait = --analyser->publications_due > 1 || mailbox_backlog(analyser->updates) > UNREAD_UPDATES;

	if (!analyser->is_quitting && (!status->is_running || !can_wait))
		post(analyser,
		     (struct update){ UPDATE_PROFILE, .profile = profile_builder_publish(analyser->analysis, status) });
}

static void read_code(struct analyser *analyser, const struct errand *errand)
{
	struct call_tree *tree = &analyser->analysis->tree;

	if (!analyser->is_quitting && tree->profile->sampling.id == errand->sampling.id)
		post(analyser, (struct update){ UPDATE_CODE, .code = annotate_symbol(tree, errand->symbol) });
}

/* False after the last. */
static bool run_errand(struct analyser *analyser, struct errand *errand)
{
	switch (errand->kind) {
	case ERRAND_BEGIN:
		profile_builder_close(analyser->analysis);
		dso_cache_make_room(&analyser->library);
		analyser->analysis = profile_builder_open(&errand->sampling, &analyser->library, &analyser->kallsyms);
		break;
	case ERRAND_FEED:
		digest(analyser, &errand->traces);
		break;
	case ERRAND_PUBLISH:
		publish(analyser, &errand->status);
		break;
	case ERRAND_FORWARD:
		post(analyser, errand->update);
		break;
	case ERRAND_READ_CODE:
		read_code(analyser, errand);
		break;
	case ERRAND_JOB:
		if (!analyser->analysis && dso_cache_is_crowded(&analyser->library))
			dso_cache_make_room(&analyser->library);
		if (!analyser->is_quitting)
			errand->job->run(errand->job, &analyser->library);
		mailbox_post(analyser->answers, errand->job);
		break;
	case ERRAND_QUIT:
		return false;
	}
	return true;
}

static void *analyse(void *argument)
{
	struct analyser *analyser = argument;
	struct pollfd wait = { .fd = mailbox_fd(analyser->errands), .events = POLLIN };

	pthread_setname_np(pthread_self(), "pfmtop-analyse");
	analyser->library = dso_cache_create();
	for (bool goes_on = true; goes_on;) {
		struct errand *errand = mailbox_take(analyser->errands);

		if (errand)
			goes_on = run_errand(analyser, errand);
		else
			poll(&wait, 1, -1);
		free(errand);
	}
	profile_builder_close(analyser->analysis);
	kallsyms_free(&analyser->kallsyms);
	dso_cache_free(&analyser->library);
	return NULL;
}

static void send_errand(struct analyser *analyser, const struct errand *errand)
{
	mailbox_post(analyser->errands, alloc_copy(errand, sizeof *errand));
}

struct analyser *analyser_create(struct mailbox *updates)
{
	struct mailbox *errands = mailbox_create();
	struct mailbox *answers = errands ? mailbox_create() : NULL;

	if (answers)
		return alloc_copy(&(struct analyser){ errands, answers, .updates = updates }, sizeof(struct analyser));
	mailbox_destroy(errands);
	return NULL;
}

bool analyser_destroy(struct analyser *analyser)
{
	struct timespec deadline = clock_to_timespec(clock_read(CLOCK_REALTIME) + patience_ns);

	if (!analyser)
		return true;
	if (analyser->has_thread) {
		analyser->is_quitting = true;
		send_errand(analyser, &(struct errand){ .kind = ERRAND_QUIT });
		if (pthread_timedjoin_np(analyser->thread, NULL, &deadline) != 0)
			return false;
	}
	for (struct analyser_job *job; (job = mailbox_take(analyser->answers));)
		job->discard(job);
	mailbox_destroy(analyser->answers);
	mailbox_destroy(analyser->errands);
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
		send_errand(analyser, &(struct errand){ ERRAND_BEGIN, .sampling = *sampling });
	return analyser->has_thread;
}

bool analyser_run(struct analyser *analyser, struct analyser_job *job, struct error *err)
{
	if (start_thread(analyser, err))
		send_errand(analyser, &(struct errand){ ERRAND_JOB, .job = job });
	else
		job->discard(job);
	return analyser->has_thread;
}

struct mailbox *analyser_finished_jobs(const struct analyser *analyser)
{
	return analyser->answers;
}

void analyser_feed(struct analyser *analyser, struct vector *traces)
{
	if (traces->count == 0)
		return;
	VECTOR_EACH (const struct perf_record, trace, traces)
		analyser->backlog += trace->bytes;
	send_errand(analyser, &(struct errand){ ERRAND_FEED, .traces = *traces });
	*traces = (struct vector){ 0 };
}

void analyser_publish(struct analyser *analyser, const struct sampling_status *status)
{
	if (status->is_running && analyser->publications_due > UNREAD_UPDATES)
		return;
	analyser->publications_due++;
	send_errand(analyser, &(struct errand){ ERRAND_PUBLISH, .status = *status });
}

void analyser_forward(struct analyser *analyser, struct update update)
{
	if (analyser->has_thread)
		send_errand(analyser, &(struct errand){ ERRAND_FORWARD, .update = update });
	else
		post(analyser, update);
}

size_t analyser_backlog(struct analyser *analyser)
{
	return analyser->backlog;
}

void analyser_annotate(struct analyser *analyser, unsigned sampling_id, uint32_t symbol)
{
	send_errand(analyser, &(struct errand){ ERRAND_READ_CODE, .sampling.id = sampling_id, .symbol = symbol });
}
