/* The report of `pfmtop profile`: the hot spots, and with --function that function's callers, callees and code. */
#pragma once

#include "src/model/annotation.h"
#include "ui/report/printer.h"

struct report;
struct source;

/* Prints one profile. `function` is a symbol or 0, and `code` is its annotation or NULL. */
void profile_report_print(struct printer *printer, const struct profile *profile, const struct profile_query *query,
                          uint32_t function, const struct annotation *code);
/* Prints the two lines on what was sampled and how the buffers fared. */
void profile_report_summarise(struct printer *printer, const struct profile *profile, const char *prefix);
/* Gives a notice for each thing that the profile lacks. */
void profile_report_advise(struct report *report, const struct profile *profile);
/* Asks the source for the code of the function that --function names. False if there is no such function. */
bool profile_report_ask_for_code(const struct report *report, struct source *source, const struct profile *profile);
