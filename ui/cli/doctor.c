#include "ui/cli/doctor.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "src/perf/feature_checks.h"
#include "ui/report/record.h"

static void print_trial(FILE *out, const struct feature_check *trial, bool as_json)
{
	struct error result = { 0 };
	bool works = trial->run(&result);
	char *remedy = works ? NULL : strstr(result.message, "; ");

	if (remedy) {
		*remedy = '\0';
		remedy += strlen("; ");
	}
	if (as_json) {
		record_print(out, json_pack("{ss ss ss sb ss? ss?}", "type", "capability", "name", trial->name,
		                            "description", trial->purpose, "available", works, "cause",
		                            works ? NULL : result.message, "remedy", remedy));
		return;
	}
	fprintf(out, "%-3s  %-13s  %s", works ? "yes" : "NO", trial->name, trial->purpose);
	if (works)
		fprintf(out, "%s%s\n", *result.message ? ": " : "", result.message);
	else
		fprintf(out, "\n     cause:  %s\n     remedy: %s\n", result.message, remedy ? remedy : "");
}

void doctor_print(FILE *out, bool as_json)
{
	struct utsname system = { 0 };

	uname(&system);
	if (!as_json)
		fprintf(out, "pfmtop %s on Linux %s (%s), as user id %u\n\n", PACKAGE_VERSION, system.release,
		        system.machine, geteuid());
	for (const struct feature_check *trial = feature_checks; trial->name; trial++)
		print_trial(out, trial, as_json);
}
