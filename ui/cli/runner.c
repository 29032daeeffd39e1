#include "ui/cli/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/model/source.h"
#include "ui/cli/child_exit.h"

static mode_t kind_of_input(void)
{
	struct stat status = { 0 };

	fstat(STDIN_FILENO, &status);
	return status.st_mode;
}

bool runner_open(struct runner *runner, struct error *err)
{
	runner->signal_fd = signals_open(false, &runner->original_mask);
	runner->children_fd = signals_open_children();
	runner->null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	int cause = errno;

	runner->input_start = S_ISREG(kind_of_input()) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
	runner->had_children = waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT) == 0;
	return (runner->signal_fd >= 0 && runner->children_fd >= 0 && runner->null_fd >= 0) ||
	       error_set(err, "cannot set up the runs (%s); raise ulimit -n", strerror(cause));
}

void runner_close(struct runner *runner)
{
	close(runner->signal_fd);
	close(runner->children_fd);
	close(runner->null_fd);
}

bool runner_ignores_input(void)
{
	struct pollfd input = { STDIN_FILENO, .events = POLLIN };

	return S_ISFIFO(kind_of_input()) && poll(&input, 1, 0) > 0 && (input.revents & POLLIN);
}

static void keep_last_words(struct runner *runner, FILE *errors)
{
	off_t size = lseek(fileno(errors), 0, SEEK_END);
	off_t start = size < RUNNER_TAIL_SIZE ? 0 : size - (RUNNER_TAIL_SIZE - 1);
	ssize_t length = pread(fileno(errors), runner->last_words, RUNNER_TAIL_SIZE - 1, start);

	runner->last_words[length > 0 ? length : 0] = '\0';
	fclose(errors);
}

static void take_signals(struct runner *runner)
{
	int signal = signals_take(runner->signal_fd);

	runner->stop_signal = signal ? signal : runner->stop_signal;
	runner->was_suspended |= signals_stop();
}

/* Returns the moment at which the command was seen to have exited. */
static uint64_t await_exit(struct runner *runner, struct launch *launch)
{
	struct pollfd waits[] = { { runner->children_fd, .events = POLLIN }, { runner->signal_fd, .events = POLLIN } };
	uint64_t give_up_ns = UINT64_MAX;

	for (;;) {
		poll(waits, COUNT_OF(waits), runner->stop_signal ? (int)(INTERRUPT_GRACE_NS / NS_PER_MS) : -1);
		signals_take(runner->children_fd);
		bool has_exited = launch_has_exited(launch);
		uint64_t now_ns = clock_now();

		take_signals(runner);
		if (has_exited || now_ns >= give_up_ns)
			return now_ns;
		/* A signal from the terminal has reached the command too, so give it a moment. */
		if (runner->stop_signal && give_up_ns == UINT64_MAX)
			give_up_ns = now_ns + INTERRUPT_GRACE_NS;
	}
}

bool runner_run(struct runner *runner, char **words, const struct event_list *events, struct run_totals *totals,
                struct error *err)
{
	struct launch_setup setup = { words, runner->original_mask, -1, runner->fixes_addresses };
	int hidden = runner->shows_output ? -1 : runner->null_fd;
	struct counted_run run;

	*runner->last_words = '\0';
	take_signals(runner);
	if (runner->stop_signal)
		return true;
	/* A file and not a pipe, which would kill or block a process that outlives the run. */
	FILE *errors = runner->keeps_errors && !runner->shows_output ? tmpfile() : NULL;
	int fds[] = { runner->input_start < 0 ? runner->null_fd : -1, hidden, errors ? fileno(errors) : hidden };

	if (errors)
		fcntl(fileno(errors), F_SETFD, FD_CLOEXEC);
	bool has_started = counted_run_start(&run, &setup, fds, events, err);
	uint64_t end_ns = has_started ? await_exit(runner, &run.launch) : 0;

	if (errors)
		keep_last_words(runner, errors);
	if (!has_started)
		return false;
	bool succeeded = runner->stop_signal || counted_run_finish(&run, end_ns, totals, err);

	if (runner->input_start >= 0)
		lseek(STDIN_FILENO, runner->input_start, SEEK_SET);
	runner->exit_status = run.launch.exit_status;
	runner->switches = run.switches;
	runner->has_seen_orphans |= run.launch.has_other_children && !runner->had_children;
	child_exit_tell(&run.launch);
	counted_run_close(&run);
	return succeeded;
}
