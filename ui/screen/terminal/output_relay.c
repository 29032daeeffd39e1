#include "ui/screen/terminal/output_relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	PACKET_BYTES = 32 << 10,
	/* More than the scrollback holds, which would therefore have dropped whatever is dropped here. */
	RING_BYTES = 16 << 20,
	REST_TIMEOUT_MS = 5000,
	COMMAND_FD = STDIN_FILENO,
	SCREEN_FD = STDERR_FILENO,
};

/* A packet without bytes is the last one, in answer to the screen's request for all the output so far. */
struct output_packet {
	uint64_t dropped_lines; /* Lines that were lost since the packet before. */
	char bytes[PACKET_BYTES];
};

/* Output that has not been passed on. The positions count from the command's first byte. */
struct pending_output {
	char *bytes;
	uint64_t start, end;
	uint64_t origin; /* A position that lies at the front of `bytes`. */
	uint64_t dropped_lines;
};

/* Returns where a position is kept, and cuts `*size` to the bytes that follow it before the buffer wraps. */
static char *locate(const struct pending_output *ring, uint64_t position, size_t *size)
{
	size_t offset = (position - ring->origin) % RING_BYTES;

	*size = min_u64(*size, RING_BYTES - offset);
	return ring->bytes + offset;
}

/* Reads from the command, over the oldest output if need be. Returns false once all writers have gone. */
static bool fill(struct pending_output *ring)
{
	size_t size = PACKET_BYTES;

	if (ring->start == ring->end) /* Begin at the front, so that usually only the first pages take memory. */
		ring->origin = ring->end;
	for (; ring->end + size - ring->start > RING_BYTES; ring->start++)
		ring->dropped_lines += *locate(ring, ring->start, &(size_t){ 1 }) == '\n';
	char *room = locate(ring, ring->end, &size);
	ssize_t length = read(COMMAND_FD, room, size);

	ring->end += length > 0 ? (size_t)length : 0;
	return length > 0;
}

/* Sends some of the output before the position `limit`. Returns false if the screen took nothing. */
static bool send_packet(struct pending_output *ring, uint64_t limit)
{
	size_t size = min_u64(delta_u64(ring->start, limit), PACKET_BYTES);
	const char *bytes = locate(ring, ring->start, &size);
	struct output_packet packet;

	packet.dropped_lines = ring->dropped_lines;
	memcpy(packet.bytes, bytes, size);
	if (send(SCREEN_FD, &packet, offsetof(struct output_packet, bytes) + size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return false;
	ring->start += size;
	ring->dropped_lines = 0;
	return true;
}

/* Relays to the screen until that has closed its socket, or has all the output. */
static void serve_screen(struct pending_output *ring)
{
	struct pollfd waits[] = { { .fd = COMMAND_FD, .events = POLLIN }, { .fd = SCREEN_FD } };
	uint64_t limit = UINT64_MAX; /* Where the output stood when the screen asked for the rest. */
	bool has_answered = false;

	while (waits[0].fd >= 0 || ring->start < ring->end) {
		bool has_packet = limit == UINT64_MAX ? ring->start < ring->end : !has_answered;

		waits[1].events = (short)((limit == UINT64_MAX ? POLLIN : 0) | (has_packet ? POLLOUT : 0));
		poll(waits, COUNT_OF(waits), -1);
		if (waits[1].revents & (POLLHUP | POLLERR))
			return;
		if (waits[0].revents && !fill(ring))
			waits[0].fd = -1;
		bool is_last = ring->start >= limit;

		if (waits[1].revents & POLLOUT)
			has_answered = send_packet(ring, min_u64(limit, ring->end)) && is_last;
		if (waits[1].revents & POLLIN)
			limit = ring->end;
	}
}

static _Noreturn void pass_on(int from, int screen_fd)
{
	struct pending_output ring = { .bytes = alloc_zeroed(RING_BYTES, 1) };

	setsid();
	prctl(PR_SET_NAME, "pfmtop-relay");
	/* The relay can outlive pfmtop, so it keeps nothing else open, such as a recording with its lock. */
	dup2(from, COMMAND_FD);
	dup2(screen_fd, SCREEN_FD);
	closefrom(STDERR_FILENO + 1);
	serve_screen(&ring);
	while (ring.start < ring.end || fill(&ring)) {
		size_t size = ring.end - ring.start;
		const char *bytes = locate(&ring, ring.start, &size);
		ssize_t written = write(STDOUT_FILENO, bytes, size);

		ring.start += written > 0 ? (size_t)written : size;
	}
	_exit(0);
}

bool output_relay_read(int fd, struct scrollback *scrollback)
{
	struct output_packet packet;
	ssize_t length = recv(fd, &packet, sizeof packet, MSG_DONTWAIT);

	/* ECONNRESET comes before the last packets of a relay that has ended with the screen's request unread. */
	if (length < (ssize_t)offsetof(struct output_packet, bytes))
		return length < 0 && (errno == EAGAIN || errno == ECONNRESET);
	size_t size = (size_t)length - offsetof(struct output_packet, bytes);

	if (packet.dropped_lines)
		scrollback_skip(scrollback, packet.dropped_lines);
	scrollback_add(scrollback, packet.bytes, size);
	return size > 0;
}

void output_relay_read_rest(int fd, struct scrollback *scrollback)
{
	send(fd, "", 1, MSG_NOSIGNAL);
	while (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, REST_TIMEOUT_MS) > 0 &&
	       output_relay_read(fd, scrollback))
		;
}

bool output_relay_open(struct output_relay *relay, struct error *err)
{
	struct winsize size = { 0 };
	struct termios modes;
	int master = -1;
	int ends[2];
	int wait_status = 0;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	if (openpty(&master, &relay->command_fd, NULL, NULL, &size) < 0 || tcgetattr(relay->command_fd, &modes) < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, "cannot make a terminal for the command (%s); %s", strerror(errno),
		                 errno == EMFILE ? "raise ulimit -n" : "mount /dev/pts, or print with -b");
	modes.c_oflag &= ~(tcflag_t)OPOST;
	tcsetattr(relay->command_fd, TCSANOW, &modes);
	fcntl(relay->command_fd, F_SETFD, FD_CLOEXEC);

	pid_t parent = fork();

	if (parent == 0) { /* A double fork, so that the command is pfmtop's only child. */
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
	if (parent > 0)
		waitpid(parent, &wait_status, 0);
	return (parent > 0 && wait_status == 0) ||
	       error_set(err, "cannot fork for the command's output; raise ulimit -u");
}
