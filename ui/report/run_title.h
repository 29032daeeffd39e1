/* How an exported file names its run. None of these texts has a command's arguments. */
#pragma once

#include "src/model/run_header.h"
#include "ui/table/number.h"

/* Such as "xz", "-p 4211" or "the whole machine". Borrows from the header. */
const char *run_title_target(const struct run_header *header);
/* Such as "2026-12-26 14:02:11 CET to 14:02:41 (30.0s)", for the caller to free. */
char *run_title_span(double begin_time, double end_time);
/* The local date with the zone, as in "2026-12-26 CET". */
void run_title_date(char date[2 * NUMBER_SIZE], double unix_seconds);
