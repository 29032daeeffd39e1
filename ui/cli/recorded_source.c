#include "ui/cli/recorded_source.h"

#include <stdlib.h>

#include "events/plan/sample_plan.h"
#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "ui/table/findings/finding_log.h"

enum {
	/* Names the function of a thread that is busy for a second or two. A prime, like the usual rate. */
	BACKGROUND_FREQUENCY = 19,
	FIRST_BACKGROUND_ID = 1 << 29, /* Above any of a front end. */
	/* A profile only grows, and is copied at each interval, so the background one begins anew now and then. */
	MAX_BACKGROUND_BYTES = 4 << 20,
};

/* It also does so with a new segment, which then gets the code of its own hottest functions, unless those are short. */
static const uint64_t shortest_background_ns = 600 * NS_PER_SECOND;
/* A refusal may pass, as when a user's first process starts. */
static const uint64_t first_retry_pause_ns = NS_PER_SECOND / 4, longest_retry_pause_ns = 60 * NS_PER_SECOND;

struct recorded_source {
	struct source source; /* First, so that one pointer is both. */
	struct source *inner;
	struct recorder *recorder;
	struct finding_log *findings;
	struct sampling background;
	bool is_in_background; /* The latest request was for that profile. */
	bool was_in_background; /* The one before the front end's latest was. */
	uint64_t retry_ns, retry_pause_ns; /* The pause is 0 unless the last background request was refused. */
	unsigned segments; /* How many there were when it began. */
};

struct sampling recorded_source_choose_sampling(struct setup *setup, bool is_quiet)
{
	struct sampling sampling = { .frequency = BACKGROUND_FREQUENCY };
	struct vector notices = { 0 };
	struct error why;
	bool works = true;

	if (is_quiet && setup->sampling.id)
		sampling = setup->sampling;
	else if (!(works = sample_plan_resolve(&setup->resolver, NULL, &sampling, &notices, &why)))
		vector_push(&setup->resolver.notices, alloc_format("the recording has no profile: %s", why.message));
	vector_free_items(&notices);
	sampling.id = works ? FIRST_BACKGROUND_ID : 0;
	return sampling;
}

static void begin_background(struct recorded_source *recorded)
{
	if (!recorded->background.id)
		return;
	recorded->background.id++;
	recorded->is_in_background = true;
	recorded->retry_ns = 0;
	recorded->segments = recorder_segments(recorded->recorder);
	recorded->inner->send(recorded->inner, &(struct command){ COMMAND_SAMPLE, .sampling = recorded->background });
}

static bool is_due_anew(const struct recorded_source *recorded, const struct profile *profile)
{
	return recorded->is_in_background && profile->sampling.id == recorded->background.id &&
	       profile->status.is_running &&
	       (profile_bytes(profile) > MAX_BACKGROUND_BYTES ||
	        (recorder_segments(recorded->recorder) != recorded->segments &&
	         profile->status.end_ns > profile->status.begin_ns + shortest_background_ns));
}

/* Turns the first of a row of refusals into a notice. False for the others. */
static bool take_refusal(struct recorded_source *recorded, struct update *update)
{
	bool is_first = !recorded->retry_pause_ns;
	char *message = alloc_format("the recording has no profile for now: %s", update->message);

	recorded->retry_pause_ns =
		is_first ? first_retry_pause_ns : min_u64(2 * recorded->retry_pause_ns, longest_retry_pause_ns);
	recorded->retry_ns = clock_now() + recorded->retry_pause_ns;
	free(update->message);
	*update = (struct update){ UPDATE_NOTICE, .message = message };
	return is_first;
}

/* False if the update is not for the front end. */
static bool pass_update(struct recorded_source *recorded, struct update *update)
{
	bool is_refusal = update->kind == UPDATE_SAMPLING_REFUSED;

	finding_log_take_update(recorded->findings, update);
	if (is_refusal && update->request_id >= FIRST_BACKGROUND_ID)
		return take_refusal(recorded, update);
	if (update->profile && update->profile->status.is_running)
		recorded->retry_pause_ns = 0;
	if ((is_refusal && recorded->was_in_background) ||
	    (update->profile && is_due_anew(recorded, update->profile)) ||
	    (update->snapshot && recorded->is_in_background && recorded->retry_ns && clock_now() >= recorded->retry_ns))
		begin_background(recorded);
	return !update->profile || update->profile->sampling.id < FIRST_BACKGROUND_ID;
}

static struct update *take_update(struct source *source)
{
	struct recorded_source *recorded = (struct recorded_source *)source;
	struct update *update = NULL;

	while ((update = recorded->inner->take(recorded->inner)) && !pass_update(recorded, update))
		source_free_update(update);
	return update;
}

static void send_command(struct source *source, const struct command *command)
{
	struct recorded_source *recorded = (struct recorded_source *)source;

	recorded->inner->send(recorded->inner, command);
	if (command->kind == COMMAND_SAMPLE) {
		recorded->was_in_background = recorded->is_in_background;
		recorded->is_in_background = false;
	} else if (command->kind == COMMAND_END_SAMPLING) {
		begin_background(recorded);
	}
}

static void suspend_source(struct source *source, bool is_suspended)
{
	struct source *inner = ((struct recorded_source *)source)->inner;

	inner->suspend(inner, is_suspended);
}

static void close_source(struct source *source)
{
	struct recorded_source *recorded = (struct recorded_source *)source;

	recorded->inner->close(recorded->inner);
	finding_log_close(recorded->findings);
	free(recorded);
}

static void record_finding(void *recorder, const struct logged_finding *finding)
{
	recorder_add_finding(recorder, finding);
}

struct source *recorded_source_open(struct recorder *recorder, struct source *live, const struct sampling *background,
                                    bool is_in_background)
{
	struct recorded_source *recorded = alloc_zeroed(1, sizeof *recorded);
	struct source *inner = recorder_start(recorder, live);

	*recorded = (struct recorded_source){ { inner->fd, take_update, send_command, close_source,
		                                .suspend = suspend_source, .abilities = inner->abilities },
		                              inner,
		                              recorder,
		                              finding_log_open(record_finding, recorder),
		                              *background,
		                              is_in_background && background->id,
		                              .segments = recorder_segments(recorder) };
	return &recorded->source;
}
