/* Shortens demangled C++, Rust and Java function names, and matches them against what a user has typed. */
#pragma once

#include <stddef.h>

/* Empties the brackets of template arguments and parameters: f<int>(char) becomes f<>(). */
void function_name_strip_arguments(const char *name, char *shortened, size_t size);
/*
 * Strips the arguments of a name that is wider than `width`, and then drops scopes from its front. The result may still
 * be too wide.
 */
void function_name_shorten(const char *name, int width, char *shortened, size_t size);
/*
 * How well typed text names a function: 3 if exactly, 2 if it only leaves out template arguments or parameters, 1 if it
 * also leaves out scopes, and 0 if not at all.
 */
int function_name_match_rank(const char *name, const char *typed);
