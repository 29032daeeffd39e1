#include "tests/fuzz/replay_seeks.h"

#include "src/base/alloc.h"
#include "src/store/read/replay.h"
#include "tests/fuzz/fuzz.h"
#include "ui/report/profile_report.h"
#include "ui/table/profile/hotspots.h"

static void check_profile(const struct profile *profile)
{
	const struct frame *frames[MAX_STACK_FRAMES];
	char *text = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&text, &size));

	for (size_t i = 1; i < profile->stacks.count; i++) {
		size_t depth = profile_stack_frames(profile, &profile->stacks.items[i], frames);

		REQUIRE(depth >= 1 && depth <= MAX_STACK_FRAMES && frames[depth - 1]->symbol < profile->symbols.count);
	}
	profile_report_print(&(struct printer){ format_find("text"), .out = out }, profile,
	                     &(struct profile_query){ 0 },
	                     hotspots_find_function(profile, "handle_request", &(struct error){ 0 }), NULL);
	fclose(out);
	fuzz_require_lines(text, size, false);
}

/* `*last` is the number of the interval before it, or 0 after a jump. */
static void check_snapshot(const struct snapshot *snapshot, uint64_t *last)
{
	REQUIRE((!*last || snapshot->number == *last + 1) && snapshot->begin_ns < snapshot->end_ns);
	*last = snapshot->number;
	VECTOR_EACH (const struct row, process, &snapshot->processes) {
		fuzz_require_clean(process->task.name);
		REQUIRE(snapshot_find(snapshot, (struct row_key){ process->task.serial, process->task.serial }));
	}
}

/* Takes updates until the replay pauses. False if it has failed. */
static bool follow(struct source *source, uint64_t *last)
{
	struct profile *profile = NULL;
	bool is_sound = true;

	for (bool has_paused = false; !has_paused;) {
		struct update *update = source->take(source);

		if (!update)
			continue;
		has_paused = update->kind == UPDATE_PAUSE;
		is_sound &= update->kind != UPDATE_FAILURE;
		*last = update->kind == UPDATE_JUMP ? 0 : *last;
		if (update->message)
			fuzz_require_clean(update->message);
		if (update->snapshot)
			check_snapshot(update->snapshot, last);
		if (update->profile) {
			profile_release(profile);
			profile = profile_retain(update->profile);
		}
		source_free_update(update);
	}
	if (profile)
		check_profile(profile);
	profile_release(profile);
	return is_sound;
}

void replay_seeks_run(const char *path, uint64_t jumps)
{
	struct recording recording;
	struct error err;
	uint64_t last = 0;

	if (recording_open(&recording, path, &err)) {
		struct source *source = replay_open(&(struct replay_setup){ &recording, true, .first = 1 }, &err);

		for (; follow(source, &last) && jumps; jumps >>= 8)
			source->send(source,
			             &(struct command){ COMMAND_SEEK, .position.interval = 1 + jumps % 256 % 20 });
		source->close(source);
	} else {
		fuzz_require_error(&err);
	}
	recording_close(&recording);
}
