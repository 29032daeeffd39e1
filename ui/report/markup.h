/* What HTML and SVG share: outside text that stays text, and the scripts and styles that the build embeds. */
#pragma once

#include <stdio.h>

/* Writes any bytes as the text of an element, or of an attribute in double quotes. Unprintable ones become '?'. */
void markup_print_text(FILE *out, const char *text);
/* Writes the file of this name from ui/report/assets. */
void markup_print_asset(FILE *out, const char *name);
