/* Demangles the symbol names of C++ and Rust, with libiberty. Any thread may call it. */
#pragma once

#include "src/base/string_pool.h"

/*
 * A name that is not mangled is copied. The symbol version (@...) is dropped, but @plt stays. A name that is too long
 * loses arguments, as name_elision.h says.
 */
void demangle(const char *mangled, char name[NAME_SIZE]);
