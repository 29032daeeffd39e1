/* A line as the record that JSON prints and CSV flattens. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "ui/table/column.h"

/* An interval's record, or with MODE_TOTAL that of the totals. The caller owns the reference. */
json_t *record_for_line(const struct line *line, enum mode mode);

/* A number rounded to `decimals`. */
json_t *record_real(double number, int decimals);
/* Writes any JSON value, without a newline. */
void record_write(FILE *out, const json_t *value);
/* Writes a record on a line of its own, and drops the reference. */
void record_print(FILE *out, json_t *record);
