/* The records of a verdict, for JSON and CSV. People get sentences instead. */
#pragma once

#include "ui/table/table.h"

/* Their rows are `struct finding` and `struct finding_check`. */
extern const struct table finding_table, check_table;
