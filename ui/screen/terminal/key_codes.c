#include "ui/screen/terminal/key_codes.h"

#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "src/base/alloc.h"
#include "ui/screen/widgets/canvas.h"

bool key_codes_read(int *key)
{
	wint_t code = 0;
	int kind = get_wch(&code);

	*key = kind == KEY_CODE_YES ? SPECIAL((int)code) : (int)code;
	if (*key == '\n' || *key == SPECIAL(KEY_ENTER))
		*key = KEY_RETURN;
	return kind != ERR;
}

bool key_codes_is_printable(int key)
{
	return key < SPECIAL(0) && iswprint((wint_t)key);
}

int key_codes_parse(const char *names)
{
	static const struct {
		const char *name;
		int key;
	} named[] = {
		{ "Enter", KEY_RETURN },
		{ "Esc", KEY_ESCAPE },
		{ "Space", ' ' },
		{ "Tab", '\t' },
		{ "Shift-Tab", SPECIAL(KEY_BTAB) },
		{ "Up", SPECIAL(KEY_UP) },
		{ "Down", SPECIAL(KEY_DOWN) },
		{ "Left", SPECIAL(KEY_LEFT) },
		{ "Right", SPECIAL(KEY_RIGHT) },
		{ "PgUp", SPECIAL(KEY_PPAGE) },
		{ "PgDn", SPECIAL(KEY_NPAGE) },
		{ "Home", SPECIAL(KEY_HOME) },
		{ "End", SPECIAL(KEY_END) },
		{ "Ctrl-L", CONTROL('L') },
	};
	size_t length = strcspn(names, " ");

	if (length == 1)
		return *names;
	if (*names == 'F')
		return SPECIAL(KEY_F((int)strtol(names + 1, NULL, 10)));
	for (size_t i = 0; i < COUNT_OF(named); i++)
		if (strlen(named[i].name) == length && strncmp(named[i].name, names, length) == 0)
			return named[i].key;
	return 0;
}

const char *key_codes_rest(const char *names)
{
	names += strcspn(names, " ");
	return names + (*names == ' ');
}
