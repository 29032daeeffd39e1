/* pfmtop doctor: tries each capability, and prints the cause and the remedy of those that fail. */
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/collect/engine_choice.h"
#include "src/collect/waiting.h"
#include "src/perf/doctor_checks.h"
#include "src/symbols/code/decoder.h"
#include "ui/cli/doctor_names.h"
#include "ui/cli/subcommand.h"
#include "ui/report/printer.h"

struct check_result {
	struct doctor_check check;
	bool works;
	const char *cause, *remedy; /* NULL if it works. */
	const char *detail; /* What was found or measured; or NULL. */
};

static const struct column_spec result_specs[] = {
	{ "type", .constant = "capability" },
	{ "name", COLUMN_MEMBER(struct check_result, check.name) },
	{ "description", COLUMN_MEMBER(struct check_result, check.purpose) },
	{ "available", COLUMN_MEMBER(struct check_result, works) },
	{ "cause", COLUMN_MEMBER(struct check_result, cause) },
	{ "remedy", COLUMN_MEMBER(struct check_result, remedy) },
	{ "detail", COLUMN_MEMBER(struct check_result, detail) },
};

/* These belong to the collector and to the symbols, which the other checks know nothing of. */
static const struct doctor_check bpf_check = { "bpf", "the whole machine is counted by the BPF engine, not by sessions",
	                                       engine_choice_try_bpf };
static const struct doctor_check timing_check = { "timed-waits",
	                                          "waits are timed exactly and have wakers, instead of being polled",
	                                          waiting_try_timing };
static const struct doctor_check decoder_check = { "disassembler",
	                                           "annotated code, and the exits of functions for calls",
	                                           decoder_try };

static void print_result(struct printer *printer, const struct doctor_check *check, bool works, struct error result)
{
	char *remedy = works ? NULL : strstr(result.message, "; ");

	if (remedy) {
		*remedy = '\0';
		remedy += strlen("; ");
	}
	printer_record(printer, &(struct table){ result_specs, .count = COUNT_OF(result_specs) },
	               &(struct check_result){ *check, works, works ? NULL : result.message, remedy,
	                                       works && *result.message ? result.message : NULL });
	printer_text(printer, "%-3s  %-13s  %s%s%s", works ? "yes" : "NO", check->name, check->purpose,
	             works && *result.message ? ": " : "", works ? result.message : "");
	if (!works) {
		printer_text(printer, "     cause:  %s", result.message);
		printer_text(printer, "     remedy: %s", remedy ? remedy : "");
	}
}

static void print_check(struct printer *printer, const struct doctor_check *check)
{
	struct error result = { 0 };
	bool works = check->run(&result);

	print_result(printer, check, works, result);
}

/* A source that cannot have names here, such as files that the config does not name, gets no line. */
static void print_name_sources(struct printer *printer, struct setup *setup)
{
	static const struct doctor_check cpu = { "processor", "the CPU", doctor_names_check_cpu };
	static const struct doctor_check libpfm = { "libpfm-names", "its events by libpfm4's names",
		                                    doctor_names_check_libpfm };
	static const struct doctor_check sources[VENDOR_SOURCE_COUNT] = {
		[VENDOR_SOURCE_FILES] = { "event-files", .purpose = "its events by the vendor's names" },
		[VENDOR_SOURCE_PERF] = { "perf-names", .purpose = "its events by perf's names" },
	};
	struct vector pmus = { 0 };
	struct error result = { 0 };
	bool has_config = setup_load_config(setup, &result);
	struct vendor_names names = { &pmus, .folder = has_config ? setup->config.event_files : NULL };

	sysfs_list_pmus(&pmus);
	print_check(printer, &cpu);
	print_check(printer, &libpfm);
	if (!has_config)
		print_result(printer, &(struct doctor_check){ "config", .purpose = "your settings" }, false, result);
	for (enum vendor_source source = 0; source < VENDOR_SOURCE_COUNT; source++) {
		if (!vendor_names_may_have(&names, source))
			continue;
		bool works = doctor_names_check_source(&names, source, &result);

		print_result(printer, &sources[source], works, result);
	}
	vendor_names_free(&names);
	vector_free_items(&pmus);
}

static const struct option_type doctor_options[] = {
	{ 0, "format", "text|json", 0, "print for people, or for programs", .apply = options_set_format },
	{ 0 },
};

static bool check_doctor(struct options *options, struct error *err)
{
	if (options->target.kind != TARGET_ALL || options->format->audience == AUDIENCE_CSV)
		return error_usage(err, "doctor takes no target and prints text or json; run pfmtop doctor");
	return !options->record || error_usage(err, "doctor measures nothing; leave out --record");
}

static bool run_doctor(struct setup *setup, int *exit_status, struct error *err)
{
	struct utsname system = { 0 };
	struct destination output;

	if (!subcommand_open_output(&output, setup->options->output, err))
		return false;
	struct printer printer = { setup->options->format, .out = output.text };

	uname(&system);
	printer_fit(&printer, output.fd);
	printer_start(&printer, NULL, 0);
	printer_text(&printer, "pfmtop %s on Linux %s (%s), as user id %u", PACKAGE_VERSION, system.release,
	             system.machine, geteuid());
	printer_blank_line(&printer);
	for (const struct doctor_check *check = doctor_checks; check->name; check++)
		print_check(&printer, check);
	print_check(&printer, &decoder_check);
	print_check(&printer, &bpf_check);
	print_check(&printer, &timing_check);
	print_name_sources(&printer, setup);
	printer_finish(&printer);
	return destination_close(&output, err);
}

const struct subcommand cmd_doctor = {
	.name = "doctor",
	.summary = "say what works here, and how to mend what does not",
	.examples = { { "Find out why a counter is missing", "pfmtop doctor" },
	              { "Give the same answers to a script", "pfmtop doctor --format json" } },
	.accepts_all_shared = true,
	.options = doctor_options,
	.check = check_doctor,
	.run = run_doctor,
};
