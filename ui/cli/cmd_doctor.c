/* pfmtop doctor: tries each capability, and prints the cause and the remedy of those that fail. */
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "src/perf/feature_checks.h"
#include "ui/cli/subcommand.h"
#include "ui/report/record.h"

static void print_check(FILE *out, const struct feature_check *check, bool as_json)
{
	struct error result = { 0 };
	bool works = check->run(&result);
	char *remedy = works ? NULL : strstr(result.message, "; ");

	if (remedy) {
		*remedy = '\0';
		remedy += strlen("; ");
	}
	if (as_json) {
		record_print(out, json_pack("{ss ss ss sb ss? ss?}", "type", "capability", "name", check->name,
		                            "description", check->purpose, "available", works, "cause",
		                            works ? NULL : result.message, "remedy", remedy));
		return;
	}
	fprintf(out, "%-3s  %-13s  %s", works ? "yes" : "NO", check->name, check->purpose);
	if (works)
		fprintf(out, "%s%s\n", *result.message ? ": " : "", result.message);
	else
		fprintf(out, "\n     cause:  %s\n     remedy: %s\n", result.message, remedy ? remedy : "");
}

static bool check_doctor(struct options *options, struct error *err)
{
	if (options->target.kind != TARGET_ALL || options->format == &csv_format)
		return error_usage(err, "doctor takes no target and prints text or json; run pfmtop doctor");
	return !options->record || error_usage(err, "doctor measures nothing; leave out --record");
}

static bool run_doctor(struct setup *setup, int *exit_status, struct error *err)
{
	bool as_json = setup->options->format == &json_format;
	struct utsname system = { 0 };
	struct destination output;

	if (!subcommand_open_output(&output, setup->options->output, err))
		return false;
	uname(&system);
	if (!as_json)
		fprintf(output.text, "pfmtop %s on Linux %s (%s), as user id %u\n\n", PACKAGE_VERSION, system.release,
		        system.machine, geteuid());
	for (const struct feature_check *check = feature_checks; check->name; check++)
		print_check(output.text, check, as_json);
	return destination_close(&output, err);
}

const struct subcommand cmd_doctor = {
	.name = "doctor",
	.summary = "say what works here, and how to mend what does not",
	.examples = { { "Find out why a counter is missing", "pfmtop doctor" },
	              { "Give the same answers to a script", "pfmtop doctor --format json" } },
	.accepts_all_shared = true,
	.check = check_doctor,
	.run = run_doctor,
};
