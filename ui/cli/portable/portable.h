/*
 * What the portable build adds to the ordinary objects. It is linked statically, so it cannot use the machine's
 * libraries, and must do without the machine's locales and terminal descriptions if there are none. rules.mk has the
 * linker send some calls here with --wrap.
 */
#pragma once

#include <stddef.h>

/* Ends the declaration of a function that gets the calls of `name`, or of one that leads to the original. */
#define REPLACES(name) __asm__("__wrap_" #name)
#define ORIGINAL(name) __asm__("__real_" #name)

/* The data that embedded.sh takes from the building machine. The texts end with a zero byte. */
extern const char portable_licences[];
extern const char portable_terminals[]; /* A line for each: its name, a space, and "b64:" with its compiled entry. */
extern const char portable_ctype[], portable_ctype_end[]; /* The file LC_CTYPE of the locale C.UTF-8. */

/* These are called once, before there are threads. */
void portable_users_init(void);
void portable_locale_init(void);
void portable_terminals_init(void);
