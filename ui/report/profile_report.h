/* The report of `pfmtop profile`: the hot spots, and with --function that function's callers, callees and code. */
#pragma once

#include "src/model/annotation.h"
#include "ui/report/printer.h"

/* Prints one profile. `function` is a symbol or 0, and `code` is its annotation or NULL. */
void profile_report_print(struct printer *printer, const struct profile *profile, const struct profile_query *query,
                          uint32_t function, const struct annotation *code);
