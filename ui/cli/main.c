#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "src/base/text.h"
#include "ui/cli/doctor.h"
#include "ui/cli/help.h"
#include "ui/cli/monitor.h"
#include "ui/report/destination.h"

static bool print_answer(const struct options *options, struct error *err)
{
	int fd = destination_open_file(options->job == JOB_DOCTOR ? options->output : NULL, err);
	struct destination sink;

	if (fd < 0)
		return false;
	destination_open(&sink, fd, fd == STDOUT_FILENO ? "standard output" : options->output, NULL);
	if (options->job == JOB_DOCTOR)
		doctor_print(sink.text, options->format == &json_format);
	else if (options->job == JOB_HELP)
		help_print(sink.text);
	else
		fputs("pfmtop " PACKAGE_VERSION "\n", sink.text);
	return destination_close(&sink, err);
}

/* A closed standard descriptor would be handed out again, and our output would go to a counter. */
static void hold_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && errno == EBADF)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	struct options options;
	struct error err;
	int exit_status = 0;

	hold_standard_descriptors();
	text_init();
	if (!options_parse(&options, argc, argv, &err) ||
	    !(options.job == JOB_MONITOR ? monitor_run(&options, &exit_status, &err) : print_answer(&options, &err))) {
		fprintf(stderr, "pfmtop: %s\n", err.message);
		exit_status = err.status;
	}
	options_free(&options);
	return exit_status;
}
