/*
 * HTML: one file that needs no other, with prose, tables and flame graphs. It can be read without its script, which
 * adds sorting, zooming and searching. ui/report/page composes the page of a whole run from these parts.
 */
#pragma once

#include "ui/report/printer.h"

enum {
	HTML_TABLE_ROWS = 200, /* A longer table says how many rows it leaves out. */
};

/* Ends an open table, and returns the stream for more markup. */
FILE *html_markup(struct printer *printer);
/* Writes outside text, without the working directory unless arguments are wanted. */
void html_print_text(struct printer *printer, const char *text);
/* Writes an element with nothing but such text in it. `tag` may have attributes, as in `p class="note"`. */
void html_print_element(struct printer *printer, const char *tag, const char *text);
/* Gives the next row of the open table an id, for links. */
void html_name_row(struct printer *printer, const char *id);
