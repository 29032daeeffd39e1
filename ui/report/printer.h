/* What a report calls to print. Each function does nothing if the format has no use for that kind of output. */
#pragma once

#include "ui/report/format.h"

/* Whether the format shows prose, and selections of rows that suit a reader, as opposed to every record. */
bool printer_is_for_people(const struct printer *printer);

/* If text goes to a terminal at `fd`, fits it to the present width. Call it again to follow a change of that. */
void printer_fit(struct printer *printer, int fd);
/* Call it before the printer's output is written out, or is changed. */
void printer_flush(struct printer *printer);

void printer_start(struct printer *printer, const struct table_columns *tables, size_t count);
void printer_finish(struct printer *printer);

/* Prints one line of prose, given without its newline. */
void printer_text(struct printer *printer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Prints a line that ends in a command. It is never wrapped, so that the command can be copied. */
void printer_command(struct printer *printer, const char *prefix, const char *command);
void printer_blank_line(struct printer *printer);
/* Prints phrases that have two or more spaces between them. A narrow terminal breaks the line only there. */
void printer_phrase_line(struct printer *printer, const char *line);
/* Prints the phrases as such a line after `prefix`, and frees them. */
void printer_phrases(struct printer *printer, const char *prefix, struct vector *phrases);

/* Call it before a time of day is printed for people. It adds a line with the date and the zone, if those are new. */
void printer_date(struct printer *printer, double unix_seconds);

/* Whether the format is one to hand over, and the user has not asked for the arguments of commands and calls. */
bool printer_hides_arguments(const struct printer *printer);
/* If so, the working directory is written as "." in each text of the cell. */
void printer_hide_folder(const struct printer *printer, struct cell *cell);

void printer_titles(struct printer *printer, const struct table_columns *columns);
void printer_row(struct printer *printer, const struct table_columns *columns, const void *row);
/* Prints a row of a table that needs no options. False if the table has no columns for this format. */
bool printer_record(struct printer *printer, const struct table *table, const void *row);
