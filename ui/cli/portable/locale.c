/* The locale C.UTF-8 in the portable build, for machines that lack it or keep it in a form that our C library rejects.
 */
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "ui/cli/portable/portable.h"

locale_t open_locale(int mask, const char *name, locale_t base) REPLACES(newlocale);
locale_t open_machine_locale(int mask, const char *name, locale_t base) ORIGINAL(newlocale);

static bool user_names_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *name = getenv(variables[i]);

		if (name && *name)
			return strcasestr(name, ".UTF-8") || strcasestr(name, ".utf8");
	}
	return false;
}

/* The screen opens the user's locale to learn its encoding. Ours stands in if that has the same and cannot be read. */
locale_t open_locale(int mask, const char *name, locale_t base)
{
	locale_t locale = open_machine_locale(mask, name, base);

	return !locale && mask == LC_CTYPE_MASK && !*name && user_names_utf8() ? duplocale(LC_GLOBAL_LOCALE) : locale;
}

/* Sets the locale from a folder of locales. A started command must find LOCPATH as the user has set it. */
static bool set_from(const char *folder)
{
	char *users = getenv("LOCPATH") ? alloc_string(getenv("LOCPATH")) : NULL;

	setenv("LOCPATH", folder, true);
	bool is_set = setlocale(LC_CTYPE, "C.UTF-8");

	if (users)
		setenv("LOCPATH", users, true);
	else
		unsetenv("LOCPATH");
	free(users);
	return is_set;
}

/* The C library takes a locale only from a file, which it maps. So the file exists just for that moment. */
static bool set_through(const char *parent)
{
	char *top = alloc_format("%s/pfmtop-XXXXXX", parent);

	if (!mkdtemp(top)) {
		free(top);
		return false;
	}
	char *folder = alloc_format("%s/C.UTF-8", top);
	char *path = alloc_format("%s/LC_CTYPE", folder);
	FILE *file = mkdir(folder, 0700) == 0 ? fopen(path, "wxe") : NULL;
	bool is_written = file && fwrite(portable_ctype, (size_t)(portable_ctype_end - portable_ctype), 1, file) == 1;
	bool is_set = file && fclose(file) == 0 && is_written && set_from(top);

	unlink(path);
	rmdir(folder);
	rmdir(top);
	free(path);
	free(folder);
	free(top);
	return is_set;
}

void portable_locale_init(void)
{
	if (!setlocale(LC_CTYPE, "C.UTF-8") && !set_through("/dev/shm"))
		set_through("/tmp");
}
