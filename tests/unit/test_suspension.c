/* The order of suspending a source and stopping, with a source that only reports what it is asked. */
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/signals.h"
#include "ui/report/blocking_write.h"

#include "tests/unit/unit.h"

struct witness {
	struct source source;
	int to_test, from_test;
};

/* Returns only when the test lets it. */
static void suspend(struct source *source, bool is_suspended)
{
	const struct witness *witness = (const struct witness *)source;
	char answer = 0;

	if (write(witness->to_test, is_suspended ? "s" : "r", 1) != 1 || read(witness->from_test, &answer, 1) != 1)
		_exit(1);
}

static _Noreturn void write_to_stalled_reader(struct witness witness)
{
	static const char bytes[1 << 20];
	sigset_t mask;
	int stalled[2];

	setpgid(0, 0); /* A group with a parent outside it is not orphaned, so it can stop. */
	signal(SIGTSTP, SIG_DFL);
	signal(SIGTTIN, SIG_DFL);
	signal(SIGTTOU, SIG_DFL);
	alarm(60);
	struct blocking_write waiter = { signals_open(false, &mask), .source = &witness.source };

	if (pipe(stalled) == 0 && write(witness.to_test, "w", 1) == 1)
		blocking_write_all(&waiter, stalled[1], bytes, sizeof bytes);
	_exit(1);
}

static void expect(int fd, char wanted)
{
	char got = 0;

	assert_int_equal(read(fd, &got, 1), 1);
	assert_int_equal(got, wanted);
}

static void the_source_is_suspended_before_a_stop_and_resumed_after_it(void **state)
{
	int up[2];
	int down[2];
	int status = 0;

	assert_int_equal(pipe(up) | pipe(down), 0);
	pid_t pid = fork();

	if (pid == 0)
		write_to_stalled_reader((struct witness){ { .suspend = suspend }, up[1], down[0] });
	close(up[1]);
	expect(up[0], 'w');
	for (const int *signal = (const int[]){ SIGTSTP, SIGTTIN, SIGTTOU, 0 }; *signal; signal++) {
		kill(pid, *signal);
		expect(up[0], 's');
		assert_int_equal(waitpid(pid, &status, WUNTRACED | WNOHANG), 0);
		assert_int_equal(write(down[1], "..", 2), 2);
		assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
		assert_int_equal(WSTOPSIG(status), *signal);
		kill(pid, SIGCONT);
		expect(up[0], 'r');
	}
	/* A SIGCONT that comes while the source is still at work cancels the stop. */
	kill(pid, SIGTSTP);
	expect(up[0], 's');
	kill(pid, SIGCONT);
	assert_int_equal(write(down[1], "..", 2), 2);
	expect(up[0], 'r');
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		the_source_is_suspended_before_a_stop_and_resumed_after_it) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
