/*
 * Fits a very long C++ or Rust name into a buffer. Cutting off its end would lose the function's own name, so its lists
 * of template arguments and parameters are shortened instead: Box<First, Second, ...>::crunch().
 */
#pragma once

#include <stddef.h>

/* A name that fits is copied. One that is too long even with empty lists is cut. */
void name_elision_fit(const char *name, char *fitted, size_t size);
