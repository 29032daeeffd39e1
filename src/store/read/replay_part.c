#include "src/store/read/replay_part.h"

#include "src/base/timestamp.h"
#include "src/model/history.h"

void replay_part_begin(struct replay_part *part, const struct replay_setup *setup, struct vector *earlier,
                       struct vector *updates)
{
	bool are_probes_running = false;

	part->recording = setup->recording;
	part->counts_anew = setup->is_range || setup->recording->is_folder || setup->recording->narrowed_to;
	part->range.is_narrowed = setup->recording->narrowed_to;
	part->profiles =
		(struct profile_joiner){ setup->recording->is_folder, .wants_steps = !setup->wants_only_last_profile };
	VECTOR_EACH (struct update, update, earlier) {
		are_probes_running |= update->call_stats && update->call_stats->is_running;
		if (update->profile)
			profile_joiner_begin(&part->profiles, update->profile);
		if (update->profile || (update->call_stats && !update->call_stats->is_running))
			source_free_update(update);
		else
			vector_push(updates, update);
	}
	vector_free(earlier);
	if (are_probes_running)
		vector_push(updates,
		            source_new_message(UPDATE_NOTICE, "the totals of calls count from when the probes "
		                                              "began; add up the listed calls for this part alone"));
}

static void tell_of_gap(const struct snapshot *before, const struct snapshot *after, struct vector *updates)
{
	double seconds = history_gap_seconds(before, after);
	char begin[TIMESTAMP_SIZE];
	struct error notice;

	if (seconds <= 0)
		return;
	timestamp_format_interval(begin, before->time - 1, before->time);
	error_set(&notice, "nothing was recorded for %.1f s from %s; the totals leave that time out", seconds, begin);
	vector_push(updates, source_new_message(UPDATE_NOTICE, notice.message));
}

void replay_part_add(struct replay_part *part, struct update *update, struct vector *updates)
{
	part->has_rows |= update->snapshot && update->snapshot->processes.count;
	if (update->snapshot)
		part->end_ns = update->snapshot->end_ns;
	if (update->calls || update->call_stats)
		part->awaits_call_totals = update->calls;
	if (update->snapshot && part->range.last && part->recording->is_folder)
		tell_of_gap(part->range.last, update->snapshot, updates);
	if (update->snapshot && part->counts_anew)
		update->snapshot = replay_range_apply(&part->range, update->snapshot);
	if (update->profile && part->counts_anew) {
		profile_joiner_add(&part->profiles, update->profile, updates);
		source_free_update(update);
	} else {
		vector_push(updates, update);
	}
}

void replay_part_add_late(struct replay_part *part, struct update *update, struct vector *updates)
{
	if (!update)
		return;
	bool is_of_calls = update->calls || update->call_stats;

	if (is_of_calls && (update->calls ? update->calls->end_ns : update->call_stats->end_ns) <= part->end_ns) {
		replay_part_add(part, update, updates);
	} else {
		part->awaits_call_totals = !is_of_calls;
		source_free_update(update);
	}
}

/* NULL if there is nothing to say. A flight recorder is meant to be replayed while it runs, and after a kill. */
static const char *describe_end(const struct recording *recording)
{
	if (recording->extent.has_end || recording->is_folder || !database_ok(&recording->database))
		return NULL;
	return recording->extent.is_finished
	               ? "the recording was cut short, as by a kill or a full disk; if it is a copy, "
	                 "a -wal file beside the original has more"
	               : "the recording is still being written; replay it again for more";
}

void replay_part_end(struct replay_part *part, struct vector *updates)
{
	const struct recording *recording = part->recording;
	struct update end = { UPDATE_END, .outcome = recording->outcome };

	profile_joiner_finish(&part->profiles, updates);
	if (describe_end(recording))
		vector_push(updates, source_new_message(UPDATE_NOTICE, describe_end(recording)));
	if (recording->narrowed_to && !part->has_rows && database_ok(&recording->database))
		vector_push(updates,
		            source_new_message(UPDATE_FAILURE,
		                               "no process in this part of the recording is of that target; replay "
		                               "it without -p, -u and --cgroup to see those that are there"));
	vector_push(updates, alloc_copy(&end, sizeof end));
}

void replay_part_free(struct replay_part *part)
{
	replay_range_free(&part->range);
	profile_joiner_free(&part->profiles);
}
