/* The tables of many calls together, for call_columns_make(). */
#pragma once

#include "ui/table/table.h"

extern const struct table call_total_columns_percentiles; /* CALLS_PERCENTILES */
extern const struct table call_total_columns_totals; /* CALLS_THREAD_TOTALS and CALLS_FUNCTION_TOTAL */
