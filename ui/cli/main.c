/* The entry point, and the one place that prints an error and ends the program. */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "src/base/text.h"
#include "ui/cli/command_line.h"
#include "ui/cli/help.h"
#include "ui/cli/subcommand.h"
#include "ui/report/prose.h"

static bool print_help_or_version(const struct options *options, struct error *err)
{
	/* The whole help would scroll off a terminal, but a pager, grep or a script needs it. */
	enum help_topic topic = !options->help_topic && isatty(STDOUT_FILENO) ? HELP_START : options->help_topic;
	struct destination output;

	if (!subcommand_open_output(&output, NULL, err))
		return false;
	if (options->wants_help)
		help_print(output.text, options->command, topic);
	else
		fputs("pfmtop " PACKAGE_VERSION "\n", output.text);
	return destination_close(&output, err);
}

/* A closed standard descriptor would be handed out again, and pfmtop's output could go to a perf event. */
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

	/* A heap for each thread would waste memory, and grow by a system call for each page. */
	mallopt(M_ARENA_MAX, 1);
	hold_standard_descriptors();
	text_init();
	if (!command_line_parse(&options, argc, argv, &err) ||
	    !(options.wants_help || options.wants_version ? print_help_or_version(&options, &err)
	                                                  : subcommand_run(&options, &exit_status, &err))) {
		prose_tell(err.message);
		exit_status = err.status;
	}
	options_free(&options);
	return exit_status;
}
