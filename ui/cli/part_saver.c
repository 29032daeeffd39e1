#include "ui/cli/part_saver.h"

#include <stdlib.h>
#include <string.h>

#include "src/store/write/sink.h"
#include "ui/table/findings/finding_log.h"
#include "ui/table/profile/hotspots.h"

enum {
	ITEMS_PER_COMMIT = 1000,
	ANNOTATED_FUNCTIONS = 10,
};

struct part_saver {
	struct recording *recording;
	struct sink *sink;
	struct finding_log *findings; /* Those of the whole recording may be of other processes, or of other times. */
	struct profile *profile; /* Retained: the latest; or NULL. */
	uint64_t items, intervals, end_ns;
	double begin_time, end_time;
	struct error failure;
};

bool part_saver_check(const struct options *options, struct error *err)
{
	static const char *const accepted[] = { "record",   "pid",   "user", "cgroup",         "from",  "start-after",
		                                "duration", "count", "view", "with-arguments", "config" };

	VECTOR_EACH (const struct given_option, given, &options->given) {
		size_t i = 0;

		while (i < COUNT_OF(accepted) && strcmp(accepted[i], given->type->name) != 0)
			i++;
		if (i == COUNT_OF(accepted))
			return error_usage(err,
			                   "--record saves a part and shows nothing; leave out %s, and give it when "
			                   "you replay the new file",
			                   given->spelling);
	}
	return true;
}

static void write_item(struct part_saver *saver, struct write_item item)
{
	item.received_ns = saver->end_ns;
	saver->sink->write(saver->sink, &item);
	if (++saver->items % ITEMS_PER_COMMIT)
		return;
	saver->sink->commit(saver->sink);
	saver->sink->maintain(saver->sink, &(struct error){ 0 });
}

static void write_finding(void *saver, const struct logged_finding *finding)
{
	write_item(saver, (struct write_item){ .finding = finding });
}

/* Whoever gets the part is unlikely to have the binaries. */
static void write_hot_code(struct part_saver *saver)
{
	struct recording *recording = saver->recording;
	struct hotspots list = { 0 };

	hotspots_build(&list, saver->profile, &(struct profile_query){ BY_FUNCTION, .by_self = true });
	for (size_t i = 0; i < list.rows.count && i < ANNOTATED_FUNCTIONS; i++) {
		struct annotation *code =
			recording->reader->annotation(recording, saver->profile, (uint32_t)list.rows.items[i].key);

		if (code && (code->instructions.count || (code->lines.count && code->lines.items->text)))
			write_item(saver,
			           (struct write_item){ .update = &(struct update){ UPDATE_CODE, .code = code } });
		annotation_release(code);
	}
	hotspots_free(&list);
}

static void take_profile(struct part_saver *saver, struct profile *profile)
{
	if (saver->profile && (!profile || profile->sampling.id != saver->profile->sampling.id))
		write_hot_code(saver);
	profile_release(saver->profile);
	saver->profile = profile_retain(profile);
}

static void take_update(struct part_saver *saver, const struct update *update)
{
	const struct snapshot *snapshot = update->snapshot;

	if (snapshot) {
		saver->begin_time =
			saver->intervals++ ? saver->begin_time : snapshot->time - snapshot_seconds(snapshot);
		saver->end_time = snapshot->time;
		saver->end_ns = snapshot->end_ns;
	}
	if (update->profile || update->kind == UPDATE_END)
		take_profile(saver, update->profile);
	if (update->kind == UPDATE_FAILURE)
		error_set(&saver->failure, "%s", update->message);
	if (update->kind != UPDATE_END)
		write_item(saver, (struct write_item){ .update = update });
	finding_log_take_update(saver->findings, update);
}

static void copy_part(struct part_saver *saver, const struct setup *setup, struct source *source)
{
	const struct recording *recording = saver->recording;
	const struct replay_setup *replay = setup->replay;
	struct update end = { UPDATE_END, .outcome = recording->outcome };

	VECTOR_EACH (const struct metric_definition, definition, &recording->metrics)
		write_item(saver, (struct write_item){ .definition = definition });
	VECTOR_EACH (char, notice, &setup->resolver.notices)
		take_update(saver, &(struct update){ UPDATE_NOTICE, .message = notice });
	for (bool is_running = true; is_running && !*saver->sink->failure.message;) {
		struct update *update = source->take(source);

		take_update(saver, update);
		is_running = update->kind != UPDATE_END;
		source_free_update(update);
	}
	finding_log_close(saver->findings);
	/* How the run ended, and what it cost, is of all of it. */
	if (replay->first > 1 || replay->last < recording->extent.intervals || recording->narrowed_to)
		end.outcome = (struct outcome){ ENDED_BY_LIMIT, -1, .is_unknown = true };
	write_item(saver, (struct write_item){ .update = &end });
	saver->sink->commit(saver->sink);
	profile_release(saver->profile);
}

static void tell_of_part(const struct part_saver *saver, const struct options *options)
{
	char begin[NUMBER_SIZE];
	char length[NUMBER_SIZE];

	number_format_moment(begin, saver->begin_time);
	number_format_duration(length, saver->end_time - saver->begin_time);
	fprintf(stderr, "pfmtop: saved %s from %s on in %s%s\n", length, begin, saver->sink->name,
	        options->with_arguments ? "" : ", without the arguments of commands and calls");
}

bool part_saver_run(struct setup *setup, int *exit_status, struct error *err)
{
	const struct options *options = setup->options;
	struct part_saver saver = { .recording = setup->replay->recording };
	struct sink_setup sink = { options->record, saver.recording->run, .omits_arguments = !options->with_arguments };

	sink.run.origin = setup->header;
	sink.run.target_kind = options->target.kind;
	sink.run.view = options->view;
	if (!(saver.sink = file_sink_open(&sink, err)))
		return false;
	struct source *source = replay_open(setup->replay, &saver.failure);

	if (source) {
		saver.findings = finding_log_open(write_finding, &saver);
		copy_part(&saver, setup, source);
		source->close(source);
	}
	if (*saver.sink->failure.message)
		saver.failure = saver.sink->failure;
	bool is_saved = setup_check_replay(setup, &saver.failure) && !*saver.failure.message;

	saver.sink->close(saver.sink, !is_saved);
	if (is_saved)
		tell_of_part(&saver, options);
	free(saver.sink);
	*err = saver.failure;
	*exit_status = 0;
	return is_saved;
}
