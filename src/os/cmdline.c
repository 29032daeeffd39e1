#include "src/os/cmdline.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/os/procfs.h"

static const uint64_t patience_ns = 10 * NS_PER_MS;

struct cmdline_job {
	pid_t pid;
	char *buffer, *line;
};

/* `text` has room for the limit and a zero. */
static char *read_into(char *text, pid_t pid)
{
	int fd = procfs_open("%d/cmdline", pid);

	if (fd < 0)
		return NULL;
	ssize_t length = read(fd, text, CMDLINE_LIMIT);
	bool is_plain = true;

	close(fd);
	while (length > 0 && !text[length - 1])
		length--;
	if (length <= 0)
		return NULL;
	for (ssize_t i = 0; i < length; i++) {
		if (text[i] >= ' ' && text[i] <= '~')
			continue;
		if (!text[i] || text[i] == '\n')
			text[i] = ' ';
		else
			is_plain = false;
	}
	text[length] = '\0';
	char *line = alloc_string(text);

	if (!is_plain)
		text_copy_clean(line, (size_t)length + 1, text);
	return line;
}

static void run_job(void *data)
{
	struct cmdline_job *job = data;

	job->line = read_into(job->buffer, job->pid);
}

static void discard_job(void *data)
{
	struct cmdline_job *job = data;

	free(job->buffer);
	free(job->line);
}

static char *buffer_of(struct cmdline_reader *reader)
{
	if (!reader->buffer) /* Only the pages that are written take memory. */
		reader->buffer = alloc_resize(NULL, CMDLINE_LIMIT + 1, 1);
	return reader->buffer;
}

char *cmdline_read(struct cmdline_reader *reader, pid_t pid)
{
	struct cmdline_job job = { pid, .buffer = buffer_of(reader) };

	if (worker_run(&reader->workers,
	               &(struct worker_job){ pid, patience_ns, run_job, discard_job, &job, sizeof job }))
		return job.line;
	reader->buffer = NULL; /* The job has taken it along. */
	return NULL;
}

char *cmdline_read_directly(struct cmdline_reader *reader, pid_t pid)
{
	return worker_is_blocked_on(&reader->workers, pid) ? NULL : read_into(buffer_of(reader), pid);
}

void cmdline_close(struct cmdline_reader *reader)
{
	free(reader->buffer);
	worker_close_pool(&reader->workers);
}
