/* The machine's figures in a report: the `system` record for programs, and a line for people. */
#pragma once

#include "src/model/snapshot.h"
#include "ui/table/table.h"

/* Its row is a `struct snapshot`. */
extern const struct table machine_record;

/* The short labels of the parts of a CPU's time, and of the pressures. Those that are NULL are not shown. */
extern const char *const machine_record_part_labels[CPU_PART_COUNT];
extern const char *const machine_record_pressure_labels[PRESSURE_COUNT];

/* These format a number, and give "-" for NAN. A share becomes a whole percentage, without the % sign. */
void machine_record_format(char text[NUMBER_SIZE], double number, enum unit unit);
void machine_record_format_share(char text[NUMBER_SIZE], double share);
/* Formats memory in use and in all, as in 9.10G/15.6G. */
void machine_record_format_use(char text[NUMBER_SIZE], double used_bytes, double bytes);

/* Appends the figures as people read them, as in "CPU 71% of 4  usr 52 sys 17 ...". */
void machine_record_describe(const struct snapshot *snapshot, char *text, size_t size);
