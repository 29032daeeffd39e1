#include "src/base/signals.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

static sigset_t stop_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTSTP);
	sigaddset(&set, SIGTTIN);
	sigaddset(&set, SIGTTOU);
	return set;
}

static sigset_t only(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	return set;
}

static bool is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int signals_open(bool for_terminal, sigset_t *original_mask)
{
	sigset_t set = stop_signals();

	sigaddset(&set, SIGHUP);
	/* A signal that was ignored when pfmtop started stays so, as SIGHUP does under nohup. */
	for (int signal = 1; signal < SIGRTMIN; signal++)
		if (is_ignored(signal))
			sigdelset(&set, signal);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	if (for_terminal) {
		sigaddset(&set, SIGQUIT);
		sigaddset(&set, SIGWINCH);
		sigaddset(&set, SIGCONT);
	}
	int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGCONT);
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, original_mask);
	return fd;
}

int signals_open_children(void)
{
	sigset_t set = only(SIGCHLD);

	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

int signals_take(int fd)
{
	struct signalfd_siginfo info;
	sigset_t stops = stop_signals();
	int signal = read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;

	if (!signal || !sigismember(&stops, signal))
		return signal;
	kill(getpid(), signal); /* Makes the stop signal pending again. */
	return 0;
}

static bool is_pending(int signal)
{
	sigset_t pending;

	return sigpending(&pending) == 0 && sigismember(&pending, signal);
}

bool signals_end_is_pending(void)
{
	return is_pending(SIGINT) || is_pending(SIGTERM) || is_pending(SIGHUP) || is_pending(SIGQUIT);
}

bool signals_stop_is_pending(void)
{
	return is_pending(SIGTSTP) || is_pending(SIGTTIN) || is_pending(SIGTTOU);
}

static bool discard(sigset_t set)
{
	return sigtimedwait(&set, NULL, &(struct timespec){ 0 }) > 0;
}

/* The stop signal has been left pending until now, so that a SIGCONT cancels it however early that comes. */
bool signals_stop(void)
{
	sigset_t stops = stop_signals();
	sigset_t mask;

	pthread_sigmask(SIG_UNBLOCK, &stops, &mask);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return discard(only(SIGCONT));
}

void signals_discard_stop(void)
{
	discard(stop_signals());
}

static void interrupt(int signal)
{
}

/*
 * This asks the kernel with a terminal request that changes nothing, since a PID namespace hides the foreground job's
 * id.
 */
bool signals_stop_if_in_background(int fd)
{
	sigset_t set = only(SIGTTOU);
	struct sigaction action;
	sigset_t mask;

	if (is_ignored(SIGTTOU))
		return false;
	sigaction(SIGTTOU, &(struct sigaction){ .sa_handler = interrupt }, &action);
	pthread_sigmask(SIG_UNBLOCK, &set, &mask);
	bool is_in_background = tcflow(fd, TCOON) < 0 && (errno == EINTR || errno == EIO);

	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	sigaction(SIGTTOU, &action, NULL);
	if (is_in_background)
		kill(getpid(), SIGTTOU);
	return is_in_background;
}
