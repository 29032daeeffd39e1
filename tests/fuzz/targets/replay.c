/*
 * A recording, printed as a report and then jumped about in as the screen does. The input has a byte for the report, a
 * byte for its part, three for the jumps, and then edits of sample.db.
 */
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/store/replay.h"
#include "tests/fuzz/edits.h"
#include "ui/cli/monitor.h"

/* seeds.py has their positions. */
static const char *const reports[] = {
	"--format json --view tasks -H",
	"--format text --view tasks -H",
	"--format json --view profile --function handle_request",
	"--format text --view profile --function handle_request",
	"--format json --view calls",
	"--format text --view calls",
	"--format csv --view tasks -H",
	"--format csv --view profile --by line",
	"--format csv --view calls",
	"--format folded",
	"--format prometheus",
	"--format text",
	"--format json -e faults -m x=faults/interval",
	"--format text --view profile --by thread --recent",
	"--format json --view profile --by module --inlined",
	"--format text --view profile --by data",
};
static const char *const parts[] = {
	"", "--from 1s", "--from 3.2s", "--from 3.9s -n 2", "--from end", "--duration 3.5s"
};

static void check_json(const char *line)
{
	/* As reals, because a count may be beyond the integers that jansson reads. */
	json_t *record = json_loads(line, JSON_DECODE_INT_AS_REAL, NULL);

	REQUIRE_OF(line, json_is_string(json_object_get(record, "type")));
	json_decref(record);
}

/* Frees the text. */
static void check_lines(char *text, size_t size, bool is_json)
{
	char *rest = NULL;

	REQUIRE_OF(text, strlen(text) == size && (size == 0 || text[size - 1] == '\n'));
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		fuzz_require_clean(line);
		if (is_json)
			check_json(line);
	}
	free(text);
}

/* Takes back the descriptors and the signals that a run leaves to the end of its process. */
static bool run_monitor(struct options *options, struct error *err)
{
	int first_fd = dup(STDERR_FILENO);
	int status = 0;
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	bool succeeded = monitor_run(options, &status, err);

	sigprocmask(SIG_SETMASK, &mask, NULL);
	closefrom(first_fd);
	return succeeded;
}

static bool print_report(const char *report, const char *part, struct error *err)
{
	char *command = alloc_format("pfmtop replay edited.db --config /dev/null -o report %s %s", report, part);
	char *words[32] = { 0 };
	int count = 0;
	struct options options;
	FILE *usual_errors = stderr;
	char *text = NULL;
	size_t size = 0;

	for (char *rest = command; (words[count] = strtok_r(rest, " ", &rest));)
		count++;
	REQUIRE_OF(err->message, options_parse(&options, count, words, err));
	fuzz_write_file("report", "w", "", 0);
	stderr = alloc_check(open_memstream(&text, &size));
	bool printed = run_monitor(&options, err);

	fclose(stderr);
	stderr = usual_errors;
	check_lines(text, size, false);
	text = fuzz_read_file("report", &size);
	check_lines(text, size, options.format == &json_format);
	options_free(&options);
	free(command);
	return printed;
}

static void check_profile(const struct profile *profile)
{
	const struct frame *frames[MOST_FRAMES];
	struct findings findings;
	char *text = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&text, &size));

	for (size_t i = 1; i < profile->stacks.count; i++) {
		size_t depth = profile_unfold(profile, &profile->stacks.items[i], frames);

		REQUIRE(depth >= 1 && depth <= MOST_FRAMES && frames[depth - 1]->symbol < profile->symbols.count);
	}
	findings_make(&findings, profile, &(struct lens){ 0 }, findings_find_function(profile, "handle_request"), NULL);
	findings_write_text(out, &findings);
	findings_free(&findings);
	fclose(out);
	check_lines(text, size, false);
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

static void jump_about(uint64_t jumps)
{
	struct recording recording;
	struct error err;
	uint64_t last = 0;

	if (recording_open(&recording, "edited.db", &err)) {
		struct source *source = replay_open(&(struct replay_setup){ &recording, true, .first = 1 }, &err);

		for (; follow(source, &last) && jumps; jumps >>= 8)
			source->send(source,
			             &(struct command){ COMMAND_GO, .position.interval = 1 + jumps % 256 % 20 });
		source->close(source);
	} else {
		fuzz_require_error(&err);
	}
	recording_close(&recording);
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	const char *report = reports[fuzz_take(&input, 1) % COUNT_OF(reports)];
	const char *part = parts[fuzz_take(&input, 1) % COUNT_OF(parts)];
	uint64_t jumps = fuzz_take(&input, 3);
	bool is_edited = input.size > 0;
	struct error err;

	edits_apply("sample.db", &input, "edited.db");
	if (!print_report(report, part, &err)) {
		fuzz_require_error(&err);
		REQUIRE_OF(err.message, is_edited || !strstr(err.message, "damaged"));
	}
	if (jumps)
		jump_about(jumps);
}
