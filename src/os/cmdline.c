#include "src/os/cmdline.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"

static const uint64_t patience_ns = 10 * NS_PER_MS;

enum {
	BATCH_SIZE = 64
};

struct cmdline_job {
	size_t count;
	pid_t pids[BATCH_SIZE];
	char *lines[BATCH_SIZE];
	char *buffer;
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

	for (size_t i = 0; i < job->count; i++)
		job->lines[i] = read_into(job->buffer, job->pids[i]);
}

static void discard_job(void *data)
{
	struct cmdline_job *job = data;

	free(job->buffer);
	for (size_t i = 0; i < job->count; i++)
		free(job->lines[i]);
}

/* False, with every line NULL, if the worker has blocked. A batch of several processes counts as a job for pid 0. */
static bool read_batch(struct cmdline_reader *reader, const pid_t *pids, size_t count, char **lines)
{
	/* Only the pages of the buffer that are written take memory. */
	struct cmdline_job job = { count, .buffer = reader->buffer ? reader->buffer
		                                                   : alloc_resize(NULL, CMDLINE_LIMIT + 1, 1) };

	memcpy(job.pids, pids, count * sizeof *pids);
	bool was_read = worker_run(&reader->workers, &(struct worker_job){ count == 1 ? *pids : 0, patience_ns, run_job,
	                                                                   discard_job, &job, sizeof job });

	reader->buffer = was_read ? job.buffer : NULL; /* A job that was given up on frees its buffer. */
	for (size_t i = 0; i < count; i++)
		lines[i] = was_read ? job.lines[i] : NULL;
	return was_read;
}

void cmdline_read(struct cmdline_reader *reader, const pid_t *pids, size_t count, char **lines)
{
	for (size_t first = 0; first < count; first += BATCH_SIZE) {
		size_t size = min_u64(count - first, BATCH_SIZE);

		/* One process that holds its lock must not hide the others' command lines. */
		if (!read_batch(reader, pids + first, size, lines + first) && size > 1)
			for (size_t i = first; i < first + size; i++)
				read_batch(reader, pids + i, 1, lines + i);
	}
}

void cmdline_close(struct cmdline_reader *reader)
{
	free(reader->buffer);
	worker_close_pool(&reader->workers);
}
