/* The report of waits: one table of each thread's wall time, at the end of the run. */
#pragma once

#include "src/model/source.h"
#include "ui/report/printer.h"
#include "ui/table/waits/wait_list.h"

/* The waits of a run so far. Zeroed means empty. */
struct run_waits {
	struct wait_sums sums;
	struct profile_history profiles; /* Only the newest, whose new samples have been added. */
	unsigned request_id; /* The last request that the sums are of; 0 if they are of mere glances. */
};

/* Adds a snapshot or a profile. Glances count only until the first waits that were read closely. */
void wait_report_add(struct run_waits *state, const struct update *update);
void wait_report_free(struct run_waits *state);

/* Prints the table, and for people its first rows in full. */
void wait_report_print(struct printer *printer, const struct wait_sums *sums, const struct wait_query *query);
