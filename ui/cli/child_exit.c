#include "ui/cli/child_exit.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/model/source.h"

static bool is_running(struct launch *launch)
{
	return launch->pid && !launch_has_exited(launch);
}

static void tell(const struct launch *launch, const char *state)
{
	char name[TASK_NAME_SIZE];

	text_copy_clean(name, sizeof name, basename(launch->name));
	fprintf(stderr, "pfmtop: %s (%d) %s\n", name, launch->pid, state);
}

int child_exit_wait(struct launch *launch, int signal_fd)
{
	struct pollfd waits[] = { { .fd = signal_fd, .events = POLLIN },
		                  { .fd = signals_open_children(), .events = POLLIN } };
	int timeout_ms = -1;
	int stop_signal = 0;

	if (is_running(launch))
		tell(launch, "is no longer measured; waiting for it to exit");
	while (is_running(launch) && poll(waits, COUNT_OF(waits), timeout_ms) != 0) {
		signals_stop();
		int signal = signals_take(waits[0].fd);

		signals_take(waits[1].fd);
		if (signal) { /* A signal from the terminal has reached the command too, so give it a moment. */
			stop_signal = signal;
			timeout_ms = INTERRUPT_GRACE_NS / NS_PER_MS;
		}
	}
	close(waits[1].fd);
	return stop_signal;
}

int child_exit_status(struct launch *launch, int stop_signal)
{
	if (!is_running(launch))
		return launch->pid ? launch->exit_status : 0;
	return stop_signal ? STATUS_SIGNAL_BASE + stop_signal : 0;
}

void child_exit_tell(const struct launch *launch)
{
	if (launch->pid && launch->exit_status < 0)
		tell(launch, "is still running; end it with kill if you no longer need it");
}
