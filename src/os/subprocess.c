#include "src/os/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"

enum {
	LARGEST_OUTPUT = 64 << 20,
	CHUNK_SIZE = 64 << 10,
	POLL_MS = 2,
	POLLS_AFTER_KILL = 100,
};

char *subprocess_find(const char *name)
{
	const char *folder = getenv("PATH");

	for (folder = folder ? folder : "/usr/bin"; *folder; folder += strspn(folder, ":")) {
		size_t length = strcspn(folder, ":");
		char *path = alloc_format("%.*s/%s", (int)length, folder, name);
		struct stat status;

		if (*folder == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
			return path;
		free(path);
		folder += length;
	}
	return NULL;
}

/* Whether only root can change the file and the folders above it. It cuts the path short on its way up. */
static bool belongs_to_root(char *path)
{
	for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
		struct stat status;

		if (stat(path, &status) < 0 || status.st_uid != 0)
			return false;
		bool is_shared = status.st_mode & (status.st_gid == 0 ? S_IWOTH : S_IWOTH | S_IWGRP);

		if (is_shared && !(S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX)))
			return false;
	}
	return true;
}

bool subprocess_is_trusted(const char *path)
{
	char *named = alloc_string(path);
	char *real = realpath(path, NULL);
	bool is_trusted = geteuid() != 0 || (real && belongs_to_root(named) && belongs_to_root(real));

	free(named);
	free(real);
	return is_trusted;
}

/* Runs after fork() in a program with threads, so it may only make system calls. */
static _Noreturn void execute(const char *const *arguments, const char *const *environment, int output, int errors)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* perf mounts tracefs if it may. Whoever may not have a mount namespace may not mount either. */
	if (unshare(CLONE_NEWNS) == 0)
		mount(NULL, "/sys", NULL, MS_REC | MS_SLAVE, NULL);
	if (setsid() >= 0 && dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0 &&
	    close(STDIN_FILENO) == 0 && open("/dev/null", O_RDONLY) == STDIN_FILENO)
		execve(arguments[0], (char *const *)arguments, (char *const *)environment);
	_exit(STATUS_CANNOT_EXECUTE);
}

bool subprocess_start(struct subprocess *process, const char *const *arguments, const char *const *environment,
                      struct error *err)
{
	int output[2] = { -1, -1 };
	int errors[2] = { -1, -1 };
	pid_t pid = pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1;
	int cause = errno;

	if (pid == 0)
		execute(arguments, environment, output[1], errors[1]);
	close(output[1]);
	close(errors[1]);
	*process = (struct subprocess){ pid > 0 ? pid : 0, .output = { output[0], .text = alloc_string("") },
		                        .errors = { errors[0], .text = alloc_string("") } };
	return pid > 0 || error_set(err, "cannot start %s (%s); raise ulimit -%c", arguments[0], strerror(cause),
	                            errors[0] < 0 ? 'n' : 'u');
}

static void close_stream(struct subprocess_stream *stream)
{
	if (stream->fd >= 0)
		close(stream->fd);
	stream->fd = -1;
}

static void read_stream(struct subprocess_stream *stream)
{
	stream->text = alloc_resize(stream->text, stream->length + CHUNK_SIZE + 1, 1);
	ssize_t count = read(stream->fd, stream->text + stream->length, CHUNK_SIZE);

	stream->length += count > 0 ? (size_t)count : 0;
	stream->text[stream->length] = '\0';
	if (count == 0 || (count < 0 && errno != EINTR))
		close_stream(stream);
}

/* The collector reaps every child of a run that has started a command, and the status is then lost. */
static void try_to_reap(struct subprocess *process)
{
	int wait_status = 0;

	if (waitpid(process->pid, &wait_status, WNOHANG) == 0)
		return;
	process->pid = 0;
	process->has_failed |= wait_status != 0;
}

/* A program that is stuck in the kernel is left behind. */
static void kill_group(struct subprocess *process)
{
	/* Right after fork(), it has no group of its own yet. */
	if (kill(-process->pid, SIGKILL) < 0 && waitpid(process->pid, NULL, WNOHANG) == 0)
		kill(process->pid, SIGKILL);
	for (int i = 0; i < POLLS_AFTER_KILL && process->pid; i++) {
		poll(NULL, 0, POLL_MS);
		try_to_reap(process);
	}
	process->pid = 0;
	process->has_failed = true;
}

bool subprocess_wait(struct subprocess *process, uint64_t timeout_ns)
{
	uint64_t start_ns = clock_now();

	while (process->pid && clock_now() - start_ns < timeout_ns) {
		struct pollfd fds[] = { { process->output.fd, .events = POLLIN },
			                { process->errors.fd, .events = POLLIN } };

		poll(fds, COUNT_OF(fds), POLL_MS);
		if (fds[0].revents)
			read_stream(&process->output);
		if (fds[1].revents)
			read_stream(&process->errors);
		if (process->output.length + process->errors.length > LARGEST_OUTPUT)
			kill_group(process);
		else if (process->output.fd < 0 && process->errors.fd < 0)
			try_to_reap(process);
	}
	process->waited_ns += clock_now() - start_ns;
	return !process->pid;
}

void subprocess_free(struct subprocess *process)
{
	if (!process->output.text)
		return;
	if (process->pid)
		kill_group(process);
	close_stream(&process->output);
	close_stream(&process->errors);
	free(process->output.text);
	free(process->errors.text);
	*process = (struct subprocess){ 0 };
}
