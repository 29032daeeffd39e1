/* pfmtop doctor: runs the trials and prints what they show. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

void doctor_print(FILE *out, bool as_json);
