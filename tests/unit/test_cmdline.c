#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/cmdline.h"
#include "tests/unit/unit.h"

static char *read_one(struct cmdline_reader *reader, pid_t pid)
{
	char *line = NULL;

	cmdline_read(reader, &pid, 1, &line);
	return line;
}

static void end(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static void a_long_line_is_whole_and_clean(void **state)
{
	struct cmdline_reader reader = { 0 };
	char *name = alloc_format("%100000s\033\n\xc3\xa9\xff", "x");
	char *expected = alloc_format("%100000s? \xc3\xa9? -c read line last", "x");
	int input[2];

	assert_int_equal(pipe(input), 0);
	pid_t pid = fork();

	if (pid == 0) {
		dup2(input[0], STDIN_FILENO);
		close(input[1]);
		execl("/bin/sh", name, "-c", "read line", "last", NULL);
		_exit(1);
	}
	char *line = NULL;

	for (; !line || *line != ' '; usleep(1000)) { /* Until it has called exec. */
		free(line);
		line = read_one(&reader, pid);
	}
	assert_string_equal(line, expected);
	end(pid);
	assert_null(read_one(&reader, pid));
	cmdline_close(&reader);
	free(line);
	free(expected);
	free(name);
}

static void *map_again_and_again(void *bytes)
{
	const size_t size = *(size_t *)bytes;

	for (;; usleep(1000))
		munmap(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
		       size);
	return NULL;
}

/*
 * One thread holds the lock to fill a mapping, and the other queues for it as a writer, which stops every new reader.
 */
static void a_held_memory_lock_holds_up_neither_the_reader_nor_other_processes(void **state)
{
	struct cmdline_reader reader = { 0 };
	pid_t pid = fork();

	if (pid == 0) {
		pthread_t thread;

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
		pthread_create(&thread, NULL, map_again_and_again, &(size_t){ 4096 });
		map_again_and_again(&(size_t){ 256 << 20 });
	}
	for (char *line; (line = read_one(&reader, pid)); usleep(1000))
		free(line);
	assert_int_equal(reader.workers.blocked.count, 1);
	char *lines[2];

	cmdline_read(&reader, (pid_t[]){ pid, getpid() }, 2, lines);
	free(lines[0]);
	char *own = lines[1];
	char *later = NULL;

	assert_non_null(own);
	kill(pid, SIGSTOP);
	while (!(later = read_one(&reader, pid)))
		usleep(1000);
	assert_string_equal(later, own);
	for (; reader.workers.blocked.count > 0; usleep(1000)) /* The batch may have blocked a second worker. */
		worker_is_blocked_on(&reader.workers, 0);
	end(pid);
	cmdline_close(&reader);
	free(later);
	free(own);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_line_is_whole_and_clean),
		cmocka_unit_test(a_held_memory_lock_holds_up_neither_the_reader_nor_other_processes),
	};

	alarm(60);
	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
