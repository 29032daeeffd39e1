/*
 * A recording, printed as a report and then jumped about in as the screen does. The input has a byte for the report, a
 * byte for its part, three for the jumps, and then edits of sample.db.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "tests/fuzz/recording_edits.h"
#include "tests/fuzz/replay_seeks.h"
#include "ui/cli/command_line.h"
#include "ui/cli/subcommand.h"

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

/* Takes back the descriptors and the signals that a run leaves to the end of its process. */
static bool run_command(struct options *options, struct error *err)
{
	int first_fd = dup(STDERR_FILENO);
	int status = 0;
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	bool succeeded = subcommand_run(options, &status, err);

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
	REQUIRE_OF(err->message, command_line_parse(&options, count, words, err));
	fuzz_write_file("report", "w", "", 0);
	stderr = alloc_check(open_memstream(&text, &size));
	bool printed = run_command(&options, err);

	fclose(stderr);
	stderr = usual_errors;
	fuzz_require_lines(text, size, false);
	text = fuzz_read_file("report", &size);
	fuzz_require_lines(text, size, options.format->audience == AUDIENCE_JSON);
	options_free(&options);
	free(command);
	return printed;
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	const char *report = reports[fuzz_take(&input, 1) % COUNT_OF(reports)];
	const char *part = parts[fuzz_take(&input, 1) % COUNT_OF(parts)];
	uint64_t jumps = fuzz_take(&input, 3);
	bool is_edited = input.size > 0;
	struct error err;

	recording_edits_upgrade("sample.db");
	recording_edits_apply("sample.db", &input, "edited.db");
	if (!print_report(report, part, &err)) {
		fuzz_require_error(&err);
		REQUIRE_OF(err.message, is_edited || !strstr(err.message, "damaged"));
	}
	if (jumps)
		replay_seeks_run("edited.db", jumps);
}
