#include "src/collect/command/trial_start.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/wait.h>

#include "src/os/procfs.h"
#include "src/os/ptrace.h"

enum {
	MAX_STOPS = 20000
};

/* Waits for the trial's next stop. False if it has exited, and it is then reaped. */
static bool await_stop(struct launch *trial, struct tracee_event *event)
{
	siginfo_t info;

	do {
		if (waitid(P_PID, (id_t)trial->pid, &info, WEXITED | WNOWAIT | __WALL) < 0 && errno != EINTR)
			return false;
	} while (!ptrace_peek_event(event) || !ptrace_take_event(event) || event->tid != trial->pid);
	if (event->kind == TRACEE_EXITED)
		launch_record_exit(trial, event->wait_status);
	return event->kind != TRACEE_EXITED;
}

static bool run_until_loaded(struct launch *trial, struct error *why)
{
	struct tracee_event event;
	bool has_begun = false;

	for (int stops = 0; stops < MAX_STOPS && await_stop(trial, &event); stops++) {
		if (event.kind == TRACEE_BEFORE_EXEC && ptrace_exec_may_gain_privileges(trial->pid))
			return error_set(why,
			                 "%s may gain privileges, so its addresses cannot be known beforehand; start "
			                 "it first, and attach with -p",
			                 trial->name);
		has_begun |= event.kind == TRACEE_AFTER_EXEC;
		if (has_begun && (event.kind == TRACEE_LIBRARIES_LOADED ||
		                  (event.kind == TRACEE_AFTER_EXEC && !ptrace_has_dynamic_linker(trial->pid))))
			return true;
		ptrace_resume(&event, true);
	}
	return (trial->exit_status < 0 || launch_confirm(trial, why)) &&
	       error_set(why, "the libraries of %s could not be loaded; check that it runs", trial->name);
}

bool trial_start_begin(struct launch *trial, char **command, struct error *why)
{
	struct launch_setup setup = { command, .output_fd = -1, .fixes_addresses = true };

	sigprocmask(SIG_SETMASK, NULL, &setup.signal_mask);
	if (!launch_fork(trial, &setup, why))
		return false;
	if (!ptrace_seize_processes(trial->pid)) {
		ptrace_explain_refusal(errno, why);
		error_prefix(why, "finding it in a command takes ptrace");
	} else {
		launch_release(trial);
		if (run_until_loaded(trial, why))
			return true;
	}
	trial_start_end(trial);
	return false;
}

bool trial_start_has_fixed_addresses(const struct launch *trial)
{
	char text[32];

	return procfs_setting("randomize_va_space", 1) == 0 ||
	       (procfs_read(text, sizeof text, "%d/personality", trial->pid) &&
	        (strtoul(text, NULL, 16) & ADDR_NO_RANDOMIZE));
}

void trial_start_end(struct launch *trial)
{
	if (trial->exit_status < 0)
		kill(trial->pid, SIGKILL);
	launch_abandon(trial);
}
