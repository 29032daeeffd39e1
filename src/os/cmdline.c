#include "src/os/cmdline.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/os/procfs.h"

enum {
	MOST_BLOCKED = 8
};

static const uint64_t patience_ns = 10 * NS_PER_MS;

/* Once it is retired, its thread frees it. */
struct cmdline_worker {
	sem_t asked, answered;
	atomic_bool is_retired;
	atomic_int tid; /* 0 until it has started. */
	pid_t pid;
	char *answer;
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

static void *work(void *argument)
{
	struct cmdline_worker *worker = argument;
	char *text = alloc_resize(NULL, CMDLINE_LIMIT + 1, 1); /* Only the pages that are written take memory. */

	pthread_setname_np(pthread_self(), "pfmtop-cmdline");
	worker->tid = gettid();
	for (;;) {
		while (sem_wait(&worker->asked) < 0)
			;
		if (worker->is_retired)
			break;
		worker->answer = read_into(text, worker->pid);
		sem_post(&worker->answered);
	}
	free(text);
	free(worker->answer);
	free(worker);
	return NULL;
}

static struct cmdline_worker *start_worker(void)
{
	struct cmdline_worker *worker = alloc_zeroed(1, sizeof *worker);
	pthread_t thread;

	sem_init(&worker->asked, 0, 0);
	sem_init(&worker->answered, 0, 0);
	if (pthread_create(&thread, NULL, work, worker) != 0) {
		free(worker);
		return NULL;
	}
	pthread_detach(thread);
	return worker;
}

static void retire(struct cmdline_worker *worker)
{
	worker->is_retired = true;
	sem_post(&worker->asked);
}

/* Retires the workers that have come free. */
static bool is_blocked_on(struct cmdline_reader *reader, pid_t pid)
{
	bool is_blocked = false;

	for (size_t i = reader->blocked.count; i-- > 0;) {
		struct cmdline_worker *worker = reader->blocked.items[i];

		if (sem_trywait(&worker->answered) == 0) {
			vector_remove_at(&reader->blocked, i);
			retire(worker);
		} else {
			is_blocked |= worker->pid == pid;
		}
	}
	return is_blocked;
}

/* Rather than waiting for a CPU, which is no reason to give up. */
static bool waits_for_lock(const struct cmdline_worker *worker)
{
	char stat[512];
	const char *name_end =
		procfs_read(stat, sizeof stat, "self/task/%d/stat", worker->tid) ? strrchr(stat, ')') : NULL;

	return name_end && name_end[2] == 'D';
}

static bool await_answer(struct cmdline_worker *worker)
{
	for (;;) {
		struct timespec deadline = clock_to_timespec(clock_read(CLOCK_REALTIME) + patience_ns);

		if (sem_timedwait(&worker->answered, &deadline) == 0)
			return true;
		if (waits_for_lock(worker))
			return false;
	}
}

char *cmdline_read(struct cmdline_reader *reader, pid_t pid)
{
	if (is_blocked_on(reader, pid) || reader->blocked.count == MOST_BLOCKED)
		return NULL;
	struct cmdline_worker *worker = reader->worker ? reader->worker : start_worker();

	reader->worker = NULL;
	if (!worker)
		return NULL;
	worker->pid = pid;
	sem_post(&worker->asked);
	if (!await_answer(worker)) {
		vector_push(&reader->blocked, worker);
		return NULL;
	}
	char *line = worker->answer;

	worker->answer = NULL;
	reader->worker = worker;
	return line;
}

char *cmdline_read_directly(struct cmdline_reader *reader, pid_t pid)
{
	if (!reader->text)
		reader->text = alloc_resize(NULL, CMDLINE_LIMIT + 1, 1);
	return is_blocked_on(reader, pid) ? NULL : read_into(reader->text, pid);
}

void cmdline_close(struct cmdline_reader *reader)
{
	free(reader->text);
	if (reader->worker)
		retire(reader->worker);
	VECTOR_EACH (struct cmdline_worker, worker, &reader->blocked)
		retire(worker);
	vector_free(&reader->blocked);
}
