/* JSON Lines: one object for each row. CSV writes its numbers and flags in the same way. */
#pragma once

#include <stdio.h>

#include "ui/table/cell.h"

/* Writes a cell as a JSON value, without a newline. An unknown number is null. */
void json_print_cell(FILE *out, const struct cell *cell);
