/* The JSON records that frame every report, for printer_record(). The other formats have no place for them. */
#pragma once

#include "src/model/source.h"
#include "ui/table/table.h"

struct run_end {
	struct outcome outcome;
	int exit_status; /* -1 while a started command is still running. */
};

/* Their rows are a `struct run_header`, a `struct event_list`, a string, and a `struct run_end`. */
extern const struct table run_records_start, run_records_events, run_records_notice, run_records_end;
