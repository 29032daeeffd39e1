#include "ui/screen/terminal/terminal.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ui/screen/terminal/crash_handler.h"

/* This header comes last, because it defines macros with names such as `lines`. */
#include <term.h>

enum {
	ESCAPE_DELAY_MS = 25
};

/* Standard input may be a pipe that is meant for the started command. */
static FILE *open_input(struct error *err)
{
	FILE *input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");

	if (!input)
		error_set(err, "cannot read keys from the terminal (%s); %s", strerror(errno),
		          errno == EMFILE ? "raise ulimit -n" : "print instead with -b");
	return input;
}

static void close_input(FILE *input)
{
	if (input != stdin)
		fclose(input);
}

static bool refuse_terminal_type(struct error *err)
{
	const char *name = getenv("TERM");

	if (errno == EMFILE)
		return error_set(err, "cannot read the terminal's description (%s); raise ulimit -n", strerror(errno));
	return error_set(err, "the terminal type '%s' cannot show the screen; set TERM (try xterm), or print with -b",
	                 name ? name : "");
}

bool terminal_check(struct error *err)
{
	int found = 0;

	if (setupterm(NULL, STDOUT_FILENO, &found) != OK)
		return refuse_terminal_type(err);
	bool can_move = cursor_address != NULL;

	del_curterm(cur_term);
	FILE *input = can_move ? open_input(err) : NULL;

	if (!input)
		return !can_move && refuse_terminal_type(err);
	close_input(input);
	return true;
}

static bool user_wants_utf8(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);

	if (!locale)
		return false;
	bool utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;

	freelocale(locale);
	return utf8 && MB_CUR_MAX > 1;
}

static void ignore_signal(int signal)
{
}

bool terminal_open(struct terminal *terminal, struct canvas *canvas, struct error *err)
{
	const char *no_colour = getenv("NO_COLOR");

	terminal->input = open_input(err);
	if (!terminal->input)
		return false;
	/* Curses would otherwise handle SIGTSTP itself, and drop one that arrives while it draws. */
	sighandler_t on_stop = signal(SIGTSTP, ignore_signal);

	terminal->curses = newterm(NULL, stdout, terminal->input);
	signal(SIGTSTP, on_stop);
	if (!terminal->curses) {
		close_input(terminal->input);
		return refuse_terminal_type(err);
	}
	reset_shell_mode();
	crash_handler_install();
	terminal->is_taken = true;
	/* Until it has resumed once from endwin(), ncurses makes a write() for each move of the cursor. */
	endwin();
	refresh();
	cbreak();
	noecho();
	nonl();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	mouseinterval(0);
	canvas_init(canvas, user_wants_utf8(), !no_colour || !*no_colour);
	return true;
}

void terminal_close(struct terminal *terminal)
{
	terminal_give_back(terminal, false);
	delscreen(terminal->curses);
	close_input(terminal->input);
}

void terminal_resize(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

void terminal_give_back(struct terminal *terminal, bool keeps_modes)
{
	if (!terminal->is_taken)
		return;
	if (keeps_modes)
		def_shell_mode();
	endwin();
	crash_handler_disarm();
	terminal->is_taken = false;
}

void terminal_take_back(struct terminal *terminal)
{
	def_shell_mode();
	crash_handler_install();
	terminal->is_taken = true;
	terminal_resize();
	refresh();
	keypad(stdscr, true); /* Curses would turn keypad mode on only after the next key, and misread that key. */
}
