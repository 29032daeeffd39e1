#include "src/symbols/runtimes/hotspot/hotspot_attach.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/os/pidfd.h"
#include "src/os/procfs.h"
#include "src/symbols/runtimes/hotspot/hotspot_options.h"
#include "src/symbols/safe_file.h"

#define NO_ATTACH "+DisableAttachMechanism"

enum {
	PATIENCE_MS = 5000, /* For the socket, and again for the answer. */
	POLL_MS = 10,
};

struct attach_target {
	pid_t pid, inner_pid;
	uint64_t start_ticks;
	uid_t uid;
	int root_fd, tmp_fd;
	char *maps;
};

static bool has_thread(pid_t pid, const char *wanted)
{
	struct id_list threads = { 0 };
	bool is_found = false;
	char name[32];

	procfs_list_threads(pid, &threads);
	for (size_t i = 0; i < threads.count && !is_found; i++)
		is_found = procfs_read_name(threads.ids[i], name, sizeof name) && text_after(name, wanted);
	id_list_free(&threads);
	return is_found;
}

static bool may_signal(const struct attach_target *target, struct error *err)
{
	char status[4096];
	const char *caught =
		procfs_read(status, sizeof status, "%d/status", target->pid) ? procfs_field(status, "SigCgt") : NULL;
	const char *state = caught ? procfs_field(status, "State") : NULL;

	if (!state)
		return error_set(err, "it has exited; choose another");
	if (*state == 'T' || *state == 't')
		return error_set(err, "it is stopped; let it go on first");
	if (hotspot_options_have(target->pid, target->root_fd, NO_ATTACH))
		return error_set(err, "it runs with -XX:" NO_ATTACH "; start it without that, or with pfmtop's --jit");
	if (!strstr(target->maps, "/libjli.so"))
		return error_set(err, "its JVM is part of another program, which SIGQUIT might end; start it with "
		                      "-XX:+StartAttachListener");
	if (has_thread(target->pid, "Attach Listener"))
		return error_set(err, "its socket /tmp/.java_pid%d was deleted; restart it, or run pfmtop as root",
		                 target->inner_pid);
	return ((strtoull(caught, NULL, 16) >> (SIGQUIT - 1) & 1) && has_thread(target->pid, "Signal Dispatch")) ||
	       error_set(err, "it is still starting, or is older than Java 9, and SIGQUIT might end it; ask again "
	                      "later, or run pfmtop as root");
}

/* A connection to the JVM's socket; -1 if there is none, or another process listens there. */
static int connect_to(const struct attach_target *target)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct ucred peer = { 0 };
	socklen_t size = sizeof peer;
	struct stat status;
	char name[32];

	snprintf(name, sizeof name, ".java_pid%d", target->inner_pid);
	int path_fd = openat(target->tmp_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (path_fd < 0)
		return -1;
	bool is_its_own = fstat(path_fd, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_uid == target->uid;
	int fd = is_its_own ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;

	snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", path_fd);
	if (fd >= 0 && (connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
	                getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.pid != target->pid)) {
		close(fd);
		fd = -1;
	}
	close(path_fd);
	return fd;
}

static bool make_trigger(const struct attach_target *target, const char *name, struct error *err)
{
	int fd = openat(target->tmp_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0 && errno != EEXIST)
		return error_set(err, "its /tmp cannot be written (%s); give it one that can", strerror(errno));
	if (fd >= 0 && fchown(fd, target->uid, (gid_t)-1) < 0)
		unlinkat(target->tmp_fd, name, 0);
	if (fd >= 0)
		close(fd);
	return (fstatat(target->tmp_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) &&
	        status.st_uid == target->uid) ||
	       error_set(err, "/tmp/%s is not its user's own file; remove that", name);
}

/* Has the JVM open its socket, and connects to that. Returns -1 on failure. */
static int wake_and_connect(const struct attach_target *target, struct error *err)
{
	char trigger[32];
	int fd = -1;

	snprintf(trigger, sizeof trigger, ".attach_pid%d", target->inner_pid);
	if (!may_signal(target, err) || !make_trigger(target, trigger, err))
		return -1;
	bool is_signalled = pidfd_signal(target->pid, target->start_ticks, SIGQUIT, err);

	for (int waited = 0; is_signalled && waited < PATIENCE_MS && (fd = connect_to(target)) < 0; waited += POLL_MS)
		poll(NULL, 0, POLL_MS);
	/* A JVM that takes the signal late must still find the trigger. */
	if (is_signalled && fd < 0)
		error_set(err, "it has not answered within 5 s; ask again once it is less busy");
	else
		unlinkat(target->tmp_fd, trigger, 0);
	return fd;
}

static bool request_map(int fd, struct error *err)
{
	/* The protocol's version, the operation and its three arguments. */
	static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
	struct pollfd wait = { .fd = fd, .events = POLLIN };
	char answer[256] = "";
	char clean[sizeof answer];
	size_t length = 0;
	ssize_t got = send(fd, request, sizeof request, MSG_NOSIGNAL);

	while (got > 0 && length < sizeof answer - 1) {
		if (poll(&wait, 1, PATIENCE_MS) <= 0)
			return error_set(err,
			                 "it has not finished its map within 5 s; the names will come once it has");
		got = read(fd, answer + length, sizeof answer - 1 - length);
		length += got > 0 ? (size_t)got : 0;
	}
	if (length == 0)
		return error_set(err, "it has hung up; run pfmtop with the JVM's user and group");
	if (strstr(answer, "Unknown diagnostic command"))
		return error_set(err, "it is older than Java 16, and writes no map; run pfmtop as root, which reads "
		                      "its names without one");
	/* The first line is a status. Any text after a 0 is a warning that the file could not be written. */
	const char *text = answer + strcspn(answer, "\n");

	text_copy_clean(clean, sizeof clean, text + strspn(text, "\n"));
	return (text_after(answer, "0\n") && !strstr(text, "ailed")) ||
	       error_set(err, "it has answered '%s'; see that it can write to its /tmp", clean);
}

static bool open_target(struct attach_target *target, struct error *err)
{
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };

	if (!procfs_owner(target->pid, &target->uid))
		return error_set(err, "it has exited; choose another");
	if (geteuid() != 0 && geteuid() != target->uid)
		return error_set(err, "it belongs to another user; run as that user or as root");
	target->maps = procfs_read_maps(target->pid, target->pid);
	if (!target->maps)
		return error_set(err, "its maps cannot be read (%s); run as root", strerror(errno));
	if (!strstr(target->maps, "/libjvm.so") || strstr(target->maps, "/libj9vm"))
		return error_set(err, "it is no HotSpot JVM; start other runtimes with pfmtop's --jit");
	target->inner_pid = procfs_inner_id(target->pid, procfs_namespace_depth(target->pid));
	target->root_fd = safe_file_open_root(target->pid);
	target->tmp_fd = target->root_fd == HOST_ROOT
	                         ? open("/tmp", (int)how.flags)
	                         : (int)syscall(SYS_openat2, target->root_fd, "/tmp", &how, sizeof how);
	return target->tmp_fd >= 0 || error_set(err, "its /tmp cannot be opened (%s); give it one", strerror(errno));
}

bool hotspot_attach_ask_for_map(pid_t pid, uint64_t start_ticks, struct error *err)
{
	struct attach_target target = { pid, .start_ticks = start_ticks, .root_fd = HOST_ROOT, .tmp_fd = -1 };
	int fd = -1;

	if (open_target(&target, err) && (fd = connect_to(&target)) < 0)
		fd = wake_and_connect(&target, err);
	bool is_written = fd >= 0 && request_map(fd, err);

	if (fd >= 0)
		close(fd);
	if (target.tmp_fd >= 0)
		close(target.tmp_fd);
	safe_file_close_root(target.root_fd);
	free(target.maps);
	return is_written;
}
