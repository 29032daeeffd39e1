#include "ui/cli/output_notes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ui/cli/command_words.h"

static bool prints_as_it_goes(const struct options *options)
{
	return options->format->row && !options->format->document && !options->summary && options->view != RUN_WHY &&
	       options->view != RUN_WAITS && (options->view != RUN_PROFILE || options->query.recent);
}

void output_notes_begin(const struct setup *setup, int fd)
{
	const struct options *options = setup->options;
	struct stat status = { 0 };

	fstat(fd, &status);
	bool is_pipe = S_ISFIFO(status.st_mode);

	if (!isatty(STDERR_FILENO) || setup->replay || options->target.command || options->timing.duration_ns ||
	    options->timing.intervals || ((is_pipe || isatty(fd)) && prints_as_it_goes(options)))
		return;
	fprintf(stderr, "pfmtop: measuring until %s%s; give --duration 10s for a fixed time\n",
	        options->target.ids.count && !options->target.names.count ? "the target exits or Ctrl-C" : "Ctrl-C",
	        is_pipe ? ", which may end the pipe's reader before the report comes" : "");
}

void output_notes_end(const struct setup *setup)
{
	const struct options *options = setup->options;
	struct stat status;
	struct error note;

	if (!isatty(STDERR_FILENO) || setup->on_screen)
		return;
	if (options->output && strcmp(options->output, "-") != 0 && stat(options->output, &status) == 0 &&
	    S_ISREG(status.st_mode)) {
		error_set(&note, "wrote %s as %s", options->output, options->format->name);
		fprintf(stderr, "pfmtop: %s\n", note.message);
	}
	if (options->record && !setup->replay_path) {
		char *path = command_words_quote(options->record);

		error_set(&note, "wrote a recording; see it with pfmtop replay %s", path);
		fprintf(stderr, "pfmtop: %s\n", note.message);
		free(path);
	}
}
