#include "ui/screen/terminal/crash_handler.h"

#include <curses.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

/* This header comes last, because it defines macros with names such as `lines`. */
#include <term.h>

/* A global, because a signal handler can reach nothing else. */
static struct {
	volatile sig_atomic_t is_on;
	struct termios modes;
	char controls[512];
	char errors[BUFSIZ];
	char stack[64 << 10]; /* The handler's, in case the main thread's stack has overflowed. */
} guard;

static void restore_and_die(int signal)
{
	if (guard.is_on && write(STDOUT_FILENO, guard.controls, strlen(guard.controls)) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &guard.modes);
	fflush_unlocked(stderr);
	raise(signal);
}

static int add_control(int byte)
{
	text_append(guard.controls, sizeof guard.controls, "%c", byte);
	return byte;
}

static void prepare_controls(void)
{
	const char *mouse_off = "\033[?1006;1000l";
	const char *controls[] = { key_mouse ? mouse_off : NULL, exit_attribute_mode, cursor_normal, keypad_local,
		                   exit_ca_mode };

	*guard.controls = '\0';
	for (size_t i = 0; i < COUNT_OF(controls); i++)
		if (controls[i])
			tputs(controls[i], 1, add_control);
}

static bool kills_by_default(int signal)
{
	return signal != SIGCHLD && signal != SIGCONT && signal != SIGURG && signal != SIGWINCH && signal != SIGTSTP &&
	       signal != SIGTTIN && signal != SIGTTOU;
}

void crash_handler_install(void)
{
	struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK) };
	struct sigaction old;
	stack_t stack;

	prepare_controls();
	guard.is_on = tcgetattr(STDOUT_FILENO, &guard.modes) == 0;
	/* A last message such as "out of memory" would vanish with the screen, so it is buffered until then. */
	setvbuf(stderr, guard.errors, _IOFBF, sizeof guard.errors);
	if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
		sigaltstack(&(stack_t){ .ss_sp = guard.stack, .ss_size = sizeof guard.stack }, NULL);
	for (int signal = 1; signal <= SIGRTMAX; signal++)
		if (kills_by_default(signal) && sigaction(signal, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(signal, &action, NULL);
}

void crash_handler_disarm(void)
{
	guard.is_on = false;
	fflush(stderr);
	setvbuf(stderr, NULL, _IONBF, 0);
}
