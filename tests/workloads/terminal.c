/* terminal COMMAND...: runs a command on an 80x24 terminal of its own, with our input as its keys. For the guest. */
#include <poll.h>
#include <pty.h>
#include <stdbool.h>
#include <unistd.h>

static bool pass_on(int from, int to)
{
	char bytes[4096];
	ssize_t length = read(from, bytes, sizeof bytes);

	return length > 0 && write(to, bytes, (size_t)length) == length;
}

int main(int argc, char **argv)
{
	int terminal = -1;
	pid_t child = argc > 1 ? forkpty(&terminal, NULL, NULL, &(struct winsize){ .ws_row = 24, .ws_col = 80 }) : -1;

	if (child == 0)
		execvp(argv[1], argv + 1);
	if (child <= 0)
		return 127;
	struct pollfd waits[] = { { .fd = STDIN_FILENO, .events = POLLIN }, { .fd = terminal, .events = POLLIN } };

	while (poll(waits, 2, -1) > 0 && (!waits[1].revents || pass_on(terminal, STDOUT_FILENO)))
		if (waits[0].revents && !pass_on(STDIN_FILENO, terminal))
			waits[0].fd = -1;
	return 0;
}
