#include "ui/screen/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t write_all(int fd, const char *bytes, size_t size)
{
	size_t done = 0;

	for (ssize_t written; done < size && (written = write(fd, bytes + done, size - done)) > 0;)
		done += (size_t)written;
	return done;
}

static _Noreturn void pass_on(int from, int listener)
{
	char bytes[4096];

	setsid();
	prctl(PR_SET_NAME, "pfmtop-relay");
	/* It can outlive pfmtop, so it keeps nothing else open, such as a recording with its lock. */
	from = dup2(from, STDIN_FILENO);
	listener = dup2(listener, STDERR_FILENO);
	closefrom(STDERR_FILENO + 1);
	for (ssize_t length; (length = read(from, bytes, sizeof bytes)) > 0;) {
		size_t heard = write_all(listener, bytes, (size_t)length);

		write_all(STDOUT_FILENO, bytes + heard, (size_t)length - heard);
	}
	_exit(0);
}

bool relay_open(struct relay *relay, struct error *err)
{
	struct winsize size = { 0 };
	struct termios modes;
	int master = -1;
	int ends[2];
	int wait_status = 0;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	if (openpty(&master, &relay->command_fd, NULL, NULL, &size) < 0 || tcgetattr(relay->command_fd, &modes) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, "cannot make a terminal for the command (%s); mount /dev/pts, or print with -b",
		                 strerror(errno));
	modes.c_oflag &= ~(tcflag_t)OPOST;
	tcsetattr(relay->command_fd, TCSANOW, &modes);
	fcntl(relay->command_fd, F_SETFD, FD_CLOEXEC);

	pid_t parent = fork();

	if (parent == 0) { /* Through a parent that exits at once, so that the command is our only child. */
		pid_t child = fork();

		if (child != 0)
			_exit(child < 0);
		close(relay->command_fd);
		close(ends[0]);
		pass_on(master, ends[1]);
	}
	close(master);
	close(ends[1]);
	relay->fd = ends[0];
	fcntl(relay->fd, F_SETFL, O_NONBLOCK);
	if (parent > 0)
		waitpid(parent, &wait_status, 0);
	return (parent > 0 && wait_status == 0) ||
	       error_set(err, "cannot fork for the command's output; raise ulimit -u");
}
