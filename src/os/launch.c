#include "src/os/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/clock.h"

static void leave_terminal(int output_fd)
{
	/* In a session of its own, the command cannot draw on the screen through /dev/tty either. */
	setsid();
	if (isatty(STDIN_FILENO))
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(output_fd, fd);
}

static void send_start(int gate_fd)
{
	struct launch_start start = { 0 };

	getrusage(RUSAGE_SELF, &start.usage);
	start.ns = clock_now();
	send(gate_fd, &start, sizeof start, MSG_NOSIGNAL);
}

/*
 * A forked process has yet to fault in the code that it runs. This runs all that follows send_start() once in vain, so
 * that the command is not charged with those pages. No folder can be executed.
 */
static void rehearse_start(void)
{
	send_start(-1);
	execvp(".", (char *[]){ ".", NULL });
}

/* `standard_fds` is NULL unless the command is timed. */
static _Noreturn void run_child(const struct launch_setup *setup, const int *standard_fds, int gate_fd)
{
	char go = 0;

	for (int fd = STDIN_FILENO; standard_fds && fd <= STDERR_FILENO; fd++)
		if (standard_fds[fd] >= 0)
			dup2(standard_fds[fd], fd);
	if (standard_fds)
		rehearse_start();
	if (setup->output_fd >= 0)
		leave_terminal(setup->output_fd);
	if (setup->fixes_addresses) /* This argument only asks for the present setting. */
		personality((unsigned)personality(UINT_MAX) | ADDR_NO_RANDOMIZE);
	sigprocmask(SIG_SETMASK, &setup->signal_mask, NULL);
	if (read(gate_fd, &go, 1) == 1) {
		if (standard_fds)
			send_start(gate_fd);
		execvp(setup->command[0], setup->command);
		int failure = errno;

		send(gate_fd, &failure, sizeof failure, MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_FOUND);
}

bool launch_fork_timed(struct launch *launch, const struct launch_setup *setup, const int standard_fds[3],
                       struct error *err)
{
	int gate[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) < 0)
		return error_set_status(err, STATUS_CANNOT_EXECUTE, "cannot start %s (%s); raise ulimit -n",
		                        setup->command[0], strerror(errno));
	*launch = (struct launch){ .name = setup->command[0], .pid = fork(), .gate_fd = gate[0], .exit_status = -1 };
	if (launch->pid == 0) {
		close(gate[0]);
		run_child(setup, standard_fds, gate[1]);
	}
	close(gate[1]);
	if (launch->pid < 0) {
		close(gate[0]);
		return error_set_status(err, STATUS_CANNOT_EXECUTE,
		                        "cannot start %s (%s); raise ulimit -u or free memory", launch->name,
		                        strerror(errno));
	}
	/* If pfmtop was started with SIGCHLD ignored, the kernel would throw the command's status away. */
	signal(SIGCHLD, SIG_DFL);
	return true;
}

bool launch_fork(struct launch *launch, const struct launch_setup *setup, struct error *err)
{
	return launch_fork_timed(launch, setup, NULL, err);
}

bool launch_read_start(const struct launch *launch, struct launch_start *start)
{
	return recv(launch->gate_fd, start, sizeof *start, MSG_WAITALL) == sizeof *start;
}

void launch_release(struct launch *launch)
{
	/*
	 * An orphaned descendant then comes to pfmtop and not to init, so it can still be told from unrelated
	 * processes.
	 */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	send(launch->gate_fd, "", 1, MSG_NOSIGNAL);
}

bool launch_confirm(struct launch *launch, struct error *err)
{
	int failure = 0;
	bool started = read(launch->gate_fd, &failure, sizeof failure) != sizeof failure;

	close(launch->gate_fd);
	launch->gate_fd = -1;
	if (started)
		return true;
	if (failure == ENOENT)
		return error_set_status(err, STATUS_NOT_FOUND, "cannot start %s: not found; check its name and PATH",
		                        launch->name);
	if (failure == EACCES && !strchr(launch->name, '/'))
		return error_set_status(err, STATUS_CANNOT_EXECUTE,
		                        "cannot start %s: PATH has none that you may execute, or a folder that you may "
		                        "not search; check its name and PATH",
		                        launch->name);
	return error_set_status(err, STATUS_CANNOT_EXECUTE, "cannot start %s (%s); name a program that you may execute",
	                        launch->name, strerror(failure));
}

void launch_abandon(struct launch *launch)
{
	if (launch->gate_fd >= 0)
		close(launch->gate_fd);
	if (launch->exit_status < 0)
		waitpid(launch->pid, NULL, 0);
}

void launch_record_exit(struct launch *launch, int wait_status)
{
	launch->exit_status =
		WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
}

bool launch_has_exited(struct launch *launch)
{
	struct rusage usage;
	int wait_status = 0;
	pid_t pid = 0;

	while ((pid = wait4(-1, &wait_status, WNOHANG, &usage)) > 0) {
		launch->has_other_children |= pid != launch->pid;
		if (pid == launch->pid && !WIFSTOPPED(wait_status)) {
			launch_record_exit(launch, wait_status);
			launch->usage = usage;
		}
	}
	launch->has_other_children |= pid == 0 && launch->exit_status >= 0;
	return launch->exit_status >= 0;
}
