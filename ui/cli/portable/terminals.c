/* The descriptions of common terminals in the portable build, for machines that lack them. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/cli/portable/portable.h"

/* Makes ncurses look in one more place first, as $TERMINFO would, which a started command would inherit. */
const char *set_first_place(const char *place) __asm__("_nc_tic_dir");

static bool is_described_in(const char *top, const char *folder, const char *name)
{
	char *path = alloc_format("%s/%s/%c/%s", top ? top : "", folder, *name, name);
	bool exists = access(path, R_OK) == 0;

	free(path);
	return exists;
}

void portable_terminals_init(void)
{
	const char *name = getenv("TERM");

	if (!name || getenv("TERMINFO") || getenv("TERMINFO_DIRS") ||
	    is_described_in(getenv("HOME"), ".terminfo", name) || is_described_in("/etc", "terminfo", name) ||
	    is_described_in("/lib", "terminfo", name) || is_described_in("/usr/share", "terminfo", name))
		return;
	for (const char *line = portable_terminals; *line; line += strcspn(line, "\n") + 1) {
		const char *rest = text_after(line, name);

		if (rest && *rest == ' ')
			set_first_place(text_trimmed(rest, strcspn(rest, "\n"))); /* ncurses keeps the text. */
	}
}
