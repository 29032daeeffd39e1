/* The portable build's entry point. */
#include <stdio.h>
#include <string.h>

#include "ui/cli/portable/portable.h"

int start(int argc, char **argv) REPLACES(main);
int ordinary_main(int argc, char **argv) ORIGINAL(main);
void *load_nothing(const char *file, int flags) REPLACES(dlopen);

/* The machine's libraries need the machine's C library. libproc2 would load libnuma, and does well without it. */
void *load_nothing(const char *file, int flags)
{
	return NULL;
}

int start(int argc, char **argv)
{
	if (argc == 2 && (strcmp(argv[1], "--licences") == 0 || strcmp(argv[1], "--licenses") == 0))
		return fputs(portable_licences, stdout) == EOF || fflush(stdout) == EOF;
	portable_users_init();
	portable_locale_init();
	portable_terminals_init();
	return ordinary_main(argc, argv);
}
