/* A line as the record that JSON prints and CSV flattens. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "ui/table/task_list.h"

/* An interval's record, or with MODE_TOTAL that of the totals. The caller owns the reference. */
json_t *record_for_line(const struct task_line *line, const struct event_list *events,
                        const struct task_settings *settings, enum count_mode mode);

/* A number rounded to `decimals`. */
json_t *record_real(double number, int decimals);
/* Likewise, or null if it is not known. */
json_t *record_count(struct count count, int decimals);
/* Of text from outside, made clean. */
json_t *record_string(const char *text);
/* Writes any JSON value, without a newline. */
void record_write(FILE *out, const json_t *value);
/* Writes a record on a line of its own, and drops the reference. */
void record_print(FILE *out, json_t *record);
