/* The names of C++ and Rust, as their source spells them. */
#pragma once

#include "src/base/string_pool.h"

/* Any other name stays as it is, without its version. A long one is cut. */
void demangle(const char *mangled, char name[NAME_SIZE]);
