/* One cell of CSV, without the comma after it. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void cell_write_text(FILE *out, const char *text);
/* Nothing for null or NULL, and for an array of strings, those with spaces between them. */
void cell_write(FILE *out, const json_t *value);
